"""Running every kept case on two builds."""
