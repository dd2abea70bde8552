"""Where toolchains come from."""
