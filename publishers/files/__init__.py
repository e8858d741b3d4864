"""Destinations that hold files. They share one planner; a store only reads and writes."""
