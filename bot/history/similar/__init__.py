"""Finding older reports that are like a new one."""
