"""`wikic mcp` serves the public pages to agents. Only `server.py` needs the `mcp` extra."""
