"""The publication log, the planner, and one adapter per destination."""
