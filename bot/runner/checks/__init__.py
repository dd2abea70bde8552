"""Observing what a build does, and judging it. Each kind of problem has a module."""
