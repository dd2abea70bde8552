"""From a report to its topics, its labels and the decision. Nothing here does I/O."""
