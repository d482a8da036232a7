"""What embsim itself stores. Each thing carries a format version."""
