"""What the repository knows of the commits and pull requests that a report names."""
