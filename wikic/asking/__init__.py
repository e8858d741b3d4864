"""`wikic ask` answers a question from the public pages. `run.py` gives the steps."""
