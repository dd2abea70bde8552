"""Every table of the settings file, the environment variables, and their loader."""
