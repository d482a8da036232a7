"""Where files live: paths and URLs, listings, S3 and Hadoop."""
