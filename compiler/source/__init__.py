"""Finds the sources, and decides once which of them are public."""
