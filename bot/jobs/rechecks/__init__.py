"""The jobs that run an approved rerun again when a runner has a newer toolchain."""
