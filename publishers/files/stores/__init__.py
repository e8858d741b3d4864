"""One reader for each kind of place, and beside it a writer, which only `send` imports."""
