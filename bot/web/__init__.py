"""The webhook, the health routes and the dashboard."""
