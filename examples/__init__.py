"""An invented history and report, for trying the bot out."""
