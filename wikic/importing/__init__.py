"""Turns other people's documents into notes, for `wikic import`.

`sources.py` reads each file or URL. A reader for its format (`pdf.py`, `docx.py`, `notebook.py`, `text.py`) makes
HTML of what a person would see, and `markdown.py` turns any HTML into Markdown that `escaping.py` keeps as text.
`notes.py` writes the note, unless it is there already or has been edited. `run.py` takes a source through these steps.
"""
