"""What a rerun needs from a report beyond its stored facts. It is read only when a plan is made."""
