"""The parsers of the slash commands that maintainers type on GitHub."""
