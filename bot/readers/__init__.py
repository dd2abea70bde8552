"""From what arrives (files, mail, GitHub's JSON and slash commands) to the model's types."""
