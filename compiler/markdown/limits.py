"""How much structure a note may have. Past a limit the page is refused, where markdown-it would drop text unsaid."""

from compiler.problems import OverLimit

MAX_NESTING = 100  # a list takes two levels
MAX_HTML_NESTING = 250
MAX_ELEMENTS = 600_000  # each takes about 400 bytes while the page compiles


def too_deep(what: str, levels: int = MAX_NESTING) -> OverLimit:
    return OverLimit(f"{what} nest deeper than {levels} levels; flatten them")


def too_many_elements() -> OverLimit:
    return OverLimit(f"the note has more than {MAX_ELEMENTS:,} elements and marks; split it")
