"""Includes put the text of other files into a note before it is parsed.

A dialect describes its directives in `syntax`. `gathering` reads the files that a note may need, in the main process
and without the parser. `expansion` puts their text in while the note is compiled.
"""
