"""What runs on the self-hosted machine. It needs no torch, database or secrets."""
