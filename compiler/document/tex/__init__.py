"""Turn the TeX of a formula into MathML for the site, and into plain TeX for Notion and GitHub.

`parser` reads a formula into the `nodes` of a small tree, and expands its `macros` on the way. `plain` and `mathml`
write that tree out. `formulas` does all this for one note. Only a note with math imports any of them.
"""
