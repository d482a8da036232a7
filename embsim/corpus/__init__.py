"""The one table of documents that every command reads: identity, tokens, repeats, sampling and statistics."""
