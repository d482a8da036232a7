"""Tokenisers, and lines encoded as integer ids. No Spark, no files, no printing."""
