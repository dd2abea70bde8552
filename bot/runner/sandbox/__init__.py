"""Running a stranger's code, and touching its files, within limits."""
