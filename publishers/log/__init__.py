"""The publication log: what was sent where. What is live is derived from it, never stored."""
