"""From what a report shows to files and steps that can run. The runner uses these too."""
