"""A study's `watch`: `timeline` night by night, from the summaries of earlier periods in the store."""
