"""From a report's facts to the plan of a rerun. Nothing here downloads or runs anything."""
