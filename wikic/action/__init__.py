"""The GitHub Action: what its job does, and the workflow that calls it."""
