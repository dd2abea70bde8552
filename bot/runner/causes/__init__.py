"""From a verdict to its cause: the stage and the pass, a small test, and the suspect commits."""
