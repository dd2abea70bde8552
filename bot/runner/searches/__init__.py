"""Running checks over several builds: comparing two, and bisecting many."""
