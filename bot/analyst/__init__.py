"""Gathering the history and GitHub's word on commits, and handing them to triage."""
