"""The Jinja2 environment and the quoting of reports' text."""
