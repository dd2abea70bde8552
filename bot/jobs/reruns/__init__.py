"""The jobs that answer `/reproduce` and follow its run."""
