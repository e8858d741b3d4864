"""Concept pages: a model names what each page is about, and writes a page for what several pages share."""
