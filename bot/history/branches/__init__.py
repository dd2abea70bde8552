"""Following the main and release branches, to tell what became of a culprit."""
