"""Lists the addresses that one page could have, each with a rank. It looks at no other page."""

from enum import IntEnum

from msgspec import Struct

from compiler.link.addresses import address_of, written_address
from compiler.source.formats import needs_link
from compiler.source.front_matter import FrontMatter
from compiler.source.layouts.layout import Conventions


class Rank(IntEnum):
    """Why a page could have an address. The lowest rank wins."""

    PERMALINK = 0  # or the address that another tool gives it
    INDEX = 1
    EXACT_NAME = 2
    NAME = 3
    README = 4
    HOME = 5
    SPARE = 6  # by the page's name, when it would rather be elsewhere
    FORMER = 7  # that wikic would give it, had it none as written
    ALIAS = 8  # that is a path
    NICKNAME = 9  # an alias that is a plain name
    GENERATED = 10  # by the name of a page that wikic wrote, which gives way to all that people wrote


FOLDER_PAGES = {"index": Rank.INDEX, "_index": Rank.INDEX, "readme": Rank.README}
ALIASES = (Rank.ALIAS, Rank.NICKNAME)


class Candidates(Struct, array_like=True, gc=False):
    """The addresses that one page could have."""

    ranks: dict[str, Rank]  # by address in one letter case, the best first
    lines: dict[str, int]  # by those, where the front matter asks for it
    spellings: dict[str, str] = {}  # of those that are written with capitals
    index_rank: Rank | None = None  # if the page can stand for its folder
    unlisted: bool = False

    def add(self, address: str, rank: Rank, line: int = 1) -> None:
        """Add an address, unless it is there already in some letter case."""
        if (key := address.casefold()) not in self.ranks:
            self.ranks[key] = rank
            if line > 1:
                self.lines[key] = line
            if key != address:
                self.spellings[key] = address


def candidates_of(path: str, front_matter: FrontMatter, conventions: Conventions, heading: str = "") -> Candidates:
    """Return the addresses that a page could have: by another tool's rules, its permalink, its name and its aliases."""
    if needs_link(path):  # a note often has the same name, so `a.canvas` gets the address of `a-canvas.md`
        path = f"{'-'.join(path.rsplit('.', 1))}.md"
    metadata, stem, lines = front_matter.metadata, path.rpartition(".")[0], front_matter.lines
    folder, _, name = stem.rpartition("/")
    rank = Rank.HOME if stem.lower() == "home" else FOLDER_PAGES.get(name.lower())
    index_rank = None if metadata.unlisted else rank or (Rank.SPARE if conventions.is_index(path) else None)
    candidates = Candidates({}, {}, {}, index_rank, metadata.unlisted)

    by_tool = conventions.address(path, {"title": heading} | front_matter.tool_fields)
    if by_tool is not None:
        candidates.add(written_address(by_tool), Rank.PERMALINK)
    if permalink := metadata.permalink:
        line, plain = lines.get(permalink, 1), f"/{permalink}".removesuffix(".html").removesuffix("/index")
        if by_tool is None:
            candidates.add(written_address(f"/{permalink}".removesuffix("/index")), Rank.PERMALINK, line)
        candidates.add(address_of(plain), Rank.FORMER, line)
    elif rank is not None:
        candidates.add(address_of(folder), rank if by_tool is None else Rank.FORMER)
    by_name = address_of(folder if rank is Rank.INDEX else stem)
    if candidates.ranks:
        candidates.add(by_name, Rank.SPARE if permalink or rank is not None else Rank.FORMER)
    else:
        candidates.add(by_name, Rank.EXACT_NAME if by_name == f"{stem.lower()}/" else Rank.NAME)

    for alias in metadata.aliases:
        written = conventions.alias(by_tool or "", alias)
        if written is not None and (address := written_address(written.removesuffix(".md"))):
            candidates.add(address, Rank.ALIAS, lines.get(alias, 1))
        if address := address_of(alias.removesuffix(".md")):
            candidates.add(address, Rank.ALIAS if "/" in alias else Rank.NICKNAME, lines.get(alias, 1))
    return candidates
