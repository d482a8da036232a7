"""Pre-trained vectors in each format."""
