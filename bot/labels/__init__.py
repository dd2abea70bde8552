"""Topics from evidence, and labels learned from the history."""
