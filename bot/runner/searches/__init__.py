"""Short searches over `check`: comparing two builds, and bisecting many."""
