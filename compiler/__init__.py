"""Turns sources into a site. Knows no destination."""

__version__ = "0.1.0"
