"""Planning a rerun and judging its result."""
