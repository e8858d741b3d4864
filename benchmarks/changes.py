"""Makes the changes after which a build is timed. Each round makes them to another page."""

import random
import re
import time
from collections.abc import Callable
from pathlib import Path

_PARAGRAPH = re.compile(r"\n\n[^\W\d].{40,}")


def pick_page(content: Path, round_number: int, purpose: str) -> Path:
    """Return a page that has a paragraph, and the same one for the same round and purpose."""
    pages = sorted(content.rglob("*.md"))
    random.Random(f"{purpose} {round_number}").shuffle(pages)
    return next(page for page in pages if _PARAGRAPH.search(page.read_text()))


def edit(page: Path, sentence: str = "This sentence was added to see how long one edit takes.") -> None:
    """Add a sentence to a page's first paragraph."""
    page.write_text(_PARAGRAPH.sub(lambda paragraph: f"{paragraph[0]} {sentence}", page.read_text(), count=1))


def body_of(page: Path) -> str:
    """Return a page's text without its front matter."""
    return re.sub(r"\A---\n.*?\n---\n", "", page.read_text(), flags=re.DOTALL)


def _add(page: Path) -> None:
    """Add a page as long as a real one, and with as many links."""
    page.with_stem(f"{page.stem} anew").write_text(body_of(page))


CHANGES: dict[str, Callable[[Path], object]] = {
    "nothing changed": lambda _: None,
    "one paragraph changed": edit,
    "a page added": _add,
    "a page renamed": lambda page: page.rename(page.with_stem(f"{page.stem} renamed")),
    "a page deleted": Path.unlink,
}


def make(change: str, content: Path, round_number: int) -> None:
    """Make the named change to the page that the round's number picks."""
    CHANGES[change](pick_page(content, round_number, change))
    time.sleep(0.05)  # no one starts a build within the file system's tick
