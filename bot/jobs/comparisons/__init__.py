"""The jobs that run the kept cases on a newer build, or on a pull request."""
