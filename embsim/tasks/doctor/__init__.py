"""Check Java, Python and packages on the driver and the executors, and that both can read the URLs."""
