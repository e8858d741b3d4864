"""The dialect of MkDocs: Python-Markdown, with the extensions that Material for MkDocs recommends."""
