"""Text to try embsim on. The notebook imports it from here, so the path is a promise to users."""
