"""Notion as a destination: pages are lowered to blocks, compared with the log, and only the difference is sent."""
