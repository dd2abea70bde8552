"""The jobs that keep an issue, its labels and our comment up to date."""
