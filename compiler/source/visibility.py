"""The one place that decides whether a note is public. A doubtful value means private."""

from collections.abc import Callable
from datetime import datetime

from compiler.problems import Problem, Reporting
from compiler.source.dates import moment, parse_date
from compiler.source.header import Header
from compiler.source.settings import ContentSettings

_YES = ("true", "yes", "on")
_NO = ("false", "no", "off")
_PUBLIC_ANSWERS = {"draft": _NO, "private": _NO, "publish": _YES}
_WIKI_FURNITURE = ("_sidebar", "_header", "_footer")


class Visibility(Reporting, gc=False, omit_defaults=True):
    private_because: str = ""  # empty for a public note
    marked: bool = False  # it says `publish: true`
    generated: bool = False  # wikic wrote it, from public notes


def decide(
    path: str, header: Header, content: ContentSettings, now: Callable[[], datetime], *, private_today: bool
) -> Visibility:
    """Excluded files, templates and dot folders never get this far: the scan does not read them."""
    if header.withheld:
        return Visibility(header.withheld)
    objection = _switched_off(header) or _scheduled(header, now)
    verdict = objection or Visibility()
    verdict.marked = is_marked(header)
    if not objection and content.publish == "marked" and not verdict.marked:
        verdict.private_because = 'content.publish is "marked", and it does not say `publish: true`'
    if content.dialect == "github-wiki" and path.rpartition("/")[2].lower().rpartition(".")[0] in _WIKI_FURNITURE:
        verdict.private_because = "it is part of a GitHub wiki's frame, not a page"
    if private_today and not verdict.private_because:
        verdict.private_because = "it is private today"
        verdict.problems = [Problem("private-today", "withheld: it was public at that revision, but is private today")]
    return verdict


def is_marked(header: Header) -> bool:
    return any(value.lower() in _YES for value in header.switches.get("publish", ()))


def _switched_off(header: Header) -> Visibility | None:
    for key, public in _PUBLIC_ANSWERS.items():
        for value in header.switches.get(key, ()):
            if value.lower() not in public:
                said = f"`{key}: {value}`" if value else f"an empty `{key}`"
                clear = value.lower() in _YES + _NO or (key, value) == ("publish", "")  # Obsidian's unticked box
                doubt = f"{said} is neither true nor false"
                return Visibility(f"it says {said}") if clear else _doubtful(doubt, header.lines[key])
    # Jekyll's switch and Digital Garden's. In a vault the first usually holds a clipping's date, so only a no counts.
    for key in ("published", "dg_publish"):
        if any(value.lower() in _NO for value in header.switches.get(key, ())):
            return Visibility(f"it says `{key.replace('_', '-')}: false`")
    return None


def _scheduled(header: Header, now: Callable[[], datetime]) -> Visibility | None:
    for key in ("publish_at", "publish_date"):
        for value in header.switches.get(key, ()):
            try:
                if moment(parse_date(value)) > now():
                    return Visibility(f"its `{key}`, {value}, has not come")
            except ValueError as error:
                # The other key is Hugo's. In a vault it as often holds a book's year, so only a date counts.
                if key == "publish_at":
                    return _doubtful(f"publish_at: {error}" if value else "`publish_at` is empty", header.lines[key])
    return None


def _doubtful(reason: str, line: int) -> Visibility:
    return Visibility(reason, problems=[Problem("doubtful-value", f"kept private: {reason}", line)])
