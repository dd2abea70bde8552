"""The Report type and its readers."""
