"""Queries over the notes: Dataview and Bases."""
