"""Reads how another tool arranges its site: the title, the addresses, the navigation, redirects and static files.

Each tool's module is named after its dialect, and has the two functions of `choice.LayoutReader`.
"""
