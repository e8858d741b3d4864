"""What models add to a wiki: summaries, vectors and what follows from them."""
