"""The query language of the Dataview plugin for Obsidian, as of its version 0.5.70."""
