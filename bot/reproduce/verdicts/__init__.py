"""From what the two sides did to a verdict. Nothing here runs anything."""
