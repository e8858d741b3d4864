"""The publication log, the planner, and one adapter per destination.

`planning` only reads, and `publishing` then sends. Both hand each destination to its family, `files` or `notion`,
which share the `log` and the `planner`'s rules. `state` keeps the log on a git branch.
"""
