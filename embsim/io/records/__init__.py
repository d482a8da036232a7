"""Corpus files, in each format, as chunks of text."""
