"""One syntax rule per file. compiler.markdown.parser fixes their order."""
