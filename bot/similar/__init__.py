"""Finding older reports like a new one."""
