"""Compiles one note, alone: its text to a public token tree, and that to facts and to text with holes."""
