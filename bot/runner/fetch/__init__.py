"""Getting a plan's sources: downloads, archives and clones."""
