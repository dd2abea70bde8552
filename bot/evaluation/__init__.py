"""Replaying the history to see how the bot's labels compare with people's."""
