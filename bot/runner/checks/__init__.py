"""`check(case, build)`: whether a build has a report's problem. Each kind of problem has a module."""
