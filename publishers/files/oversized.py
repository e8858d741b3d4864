"""Finds the attachments that are larger than a destination takes, so that all else can be published without them."""

from collections.abc import Mapping
from contextlib import suppress

from compiler.link.addresses import file_address
from compiler.link.stage import ATTACHMENTS
from compiler.pipeline import Wiki
from compiler.problems import Problem


def oversized_files(
    wiki: Wiki, wanted: Mapping[str, str], live: Mapping[str, str], limit: int
) -> dict[str, list[Problem]]:
    """Return each wanted file that is over the limit, with an error for each line that uses it.

    `wanted` and `live` have digests by path. A file that is live already is not measured again.
    """
    users, found = wiki.links.linked.index(ATTACHMENTS), {}
    for source in sorted(users.keys()):
        file = file_address(source)
        with suppress(OSError):  # the build has reported it
            if wanted.get(file) in (None, live.get(file)) or wiki.sources.files.locate(source).stat().st_size <= limit:
                continue
            advice = "make it smaller, or put it elsewhere and link to that"
            message = f"{source} is left out, since it is over the {limit >> 20:,} MiB that a file may have; {advice}"
            places = ((page, line) for page in sorted(users[source]) for line in _lines(wiki, page, source))
            found[file] = [Problem("too-large", message, line, page, severity="error") for page, line in places]
    return found


def _lines(wiki: Wiki, page: str, source: str) -> list[int]:
    pairs = zip(wiki.pages.compiled[page].references, wiki.links.linked[page].targets, strict=True)
    return sorted({reference.line for reference, target in pairs if target.path == source})
