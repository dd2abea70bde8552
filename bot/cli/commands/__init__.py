"""One module a command, each with a `command` function. Heavy imports stay inside it."""
