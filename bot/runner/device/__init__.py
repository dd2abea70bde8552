"""Device code, compiled and read without a GPU."""
