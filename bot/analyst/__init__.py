"""Loads the history and GitHub's answers about commits, and passes them to triage."""
