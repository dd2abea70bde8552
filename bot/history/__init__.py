"""The stored reports: adding and syncing them, searching them, and learning from them."""
