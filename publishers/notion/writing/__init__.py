"""The requests that change Notion, each logged before and after. Only `send` imports this."""
