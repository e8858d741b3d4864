"""Runs steps and remembers their results. Knows no Markdown."""
