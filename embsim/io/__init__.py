"""Everything read from or written to a file, at any URL that fsspec opens."""
