"""The commands that only look. Nothing that they import can write."""
