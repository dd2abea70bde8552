"""From a report's text to its facts, without I/O."""
