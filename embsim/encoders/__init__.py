"""Sentence encoders: fetching a model, running it here or on executors, and remembering what it gave."""
