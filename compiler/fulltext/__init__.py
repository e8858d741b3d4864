"""Search by words: the index's format and the ranking. templates/assets/search/ ranks in the same way in a browser."""
