"""What is unusual in one period of a stream, judged by the periods before it."""
