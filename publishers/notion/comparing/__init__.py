"""From a wanted page, the log and what is read back, to the edits that are due. Nothing here writes."""
