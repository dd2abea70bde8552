"""Weighing the evidence for each of the four topics."""
