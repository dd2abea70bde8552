"""Every write to GitHub or by mail: sent at most once, logged, and in a dry run only logged."""
