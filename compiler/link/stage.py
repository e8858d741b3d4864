"""The link phase gives references their targets, and pages their backlinks, attachments and embeds."""

import re
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from compiler.document.page import Body, Compiled, Excerpts, Note, Syntax
from compiler.engine.database import EVERYTHING, Index, IndexSpec, Table
from compiler.engine.runner import Engine
from compiler.engine.step import Step
from compiler.errors import Incomplete, Withheld
from compiler.link.addresses import written_address
from compiler.link.catalog import Catalog
from compiler.link.drawings import count_missing
from compiler.link.embeds import ExpandedPage, Expansion, FindResult, Part, expand
from compiler.link.resolver import NOT_AVAILABLE, Resolver, Target
from compiler.markdown.stage import Pages
from compiler.problems import Problem, Reporting
from compiler.source.files import PICTURE_MARK, Files, is_static
from compiler.source.formats import needs_link
from compiler.source.stage import Sources

_OWN_FILES = r"(?i)-(/|$)|(404\.html|llms\.txt|feed\.xml|sitemap(-\d+)?\.xml)$"


class Backlink(Struct, frozen=True, array_like=True, gc=False):
    """A page that links to another, with the text around its first such link."""

    title: str
    address: str
    sentence: str


class Linked(Reporting, gc=False):
    """A page with its references resolved."""

    title: str
    address: str
    targets: list[Target]  # one for each of the page's references
    sentences: dict[str, str]  # for each other page that it leads to, the text around the first such link
    linked_files: list[str] = []  # those in `LINKED_FORMATS` that it names


def _excerpts_wanted(_: str, linked: Linked) -> dict[str, list[str]]:
    wanted: dict[str, list[str]] = {}
    for target in linked.targets:
        if target.shows_note and target.anchor:
            wanted.setdefault(target.path, []).append(target.anchor)
    return wanted


ALIASES: IndexSpec[list[str], bool] = IndexSpec("name", bool, lambda _, names: dict.fromkeys(names, True))
BACKLINKS: IndexSpec[Linked, Backlink] = IndexSpec(
    "backlinks",
    Backlink,
    lambda _, page: {path: Backlink(page.title, page.address, text) for path, text in page.sentences.items()},
)
ATTACHMENTS: IndexSpec[Linked, bool] = IndexSpec(
    "attachments", bool, lambda _, page: {target.path: True for target in page.targets if target.kind == "file"}
)
EMBEDDING: IndexSpec[Linked, bool] = IndexSpec(
    "embedding", bool, lambda path, page: {path: True} if any(target.shows_note for target in page.targets) else {}
)
QUERYING: IndexSpec[Linked, bool] = IndexSpec(
    "querying", bool, lambda _, page: {EVERYTHING: True} if any(each.kind == "query" for each in page.targets) else {}
)
LINKED_FILES: IndexSpec[Linked, list[str]] = IndexSpec(
    "linked files", list[str], lambda _, page: {EVERYTHING: page.linked_files} if page.linked_files else {}
)
EXCERPTS: IndexSpec[Linked, list[str]] = IndexSpec("excerpts", list[str], _excerpts_wanted)
# A page reads its own files' reasons, so that it is not rendered again when another page's file is withheld.
REASONS: IndexSpec[str, str] = IndexSpec("reasons", str, lambda path, reason: {path: reason} if reason else {})
WITHHELD: IndexSpec[str, bool] = IndexSpec("withheld", bool, lambda _, reason: {EVERYTHING: True} if reason else {})

ALIAS = Step("alias", list[str], ALIASES)
LINK = Step("link", Linked, BACKLINKS, ATTACHMENTS, EMBEDDING, EXCERPTS, QUERYING, LINKED_FILES)
INSPECT = Step("inspect", str, REASONS, WITHHELD)
WITHHOLD = Step("withhold", Reporting)
EXCERPT = Step("excerpt", Excerpts)
EMBED = Step("embed", Reporting)


class Links(Struct, frozen=True):
    """What each page leads to, what leads to it, and what it embeds."""

    catalog: Catalog
    linked: Table[Linked]
    backlinks: Index[Backlink]  # by the path of the page that they lead to
    attachments: list[str]  # the files that public pages use and the static ones, but for those that are withheld
    _reasons: Index[str]
    _compiled: Table[Compiled]
    _excerpts: Table[Excerpts]
    resolver: Resolver
    result: FindResult = lambda *_: None  # until the queries have run
    results_have_math: bool = False

    def expanded(self, path: str) -> ExpandedPage:
        """Return a page with all that it embeds, ready for its holes to be filled."""
        return self.expansion(path).page

    def expansion(self, path: str) -> Expansion:
        """Return the expanded page together with the loops and the limit that it ran into."""
        return expand(path, self._body, self._targets, self.result)

    def listed_targets(self, path: str) -> dict[str, str]:
        """Return the path of each other listed page that a page leads to, by its address, in the order of the links."""
        pages = (target for target in self.linked[path].targets if target.kind == "page" and target.path != path)
        return {target.address: target.path for target in pages if not self.catalog.is_unlisted(target.path)}

    def withheld_because(self, path: str) -> str:
        """Return the reason for which a used file is not published, or nothing if it is."""
        return self._reasons[path].get(path, "")

    def as_published(self, path: str, targets: list[Target]) -> list[Target]:
        """Return a page's targets, in which a withheld file or a query without a result leads nowhere."""
        return [self._as_published(path, each) if each.kind in ("file", "query") else each for each in targets]

    def _body(self, part: Part) -> Body:
        path, anchor = part
        return self._excerpts[path].bodies[anchor] if anchor else self._compiled[path].body

    def _targets(self, path: str) -> list[Target]:
        return self.as_published(path, self.linked[path].targets)

    def _as_published(self, page: str, target: Target) -> Target:
        if target.kind == "query":
            is_shown = not target.path or self.result(page, target)  # only an embedded base can be private
            return target if is_shown else Target("nothing", label=NOT_AVAILABLE, block=True)
        if self.withheld_because(target.path):
            return Target("nothing", label=target.label or NOT_AVAILABLE, block=target.block)
        return target


def link_pages(engine: Engine, sources: Sources, pages: Pages, catalog: Catalog) -> Links:
    """Resolve each page's references, inspect the files that they use, and compile the parts that they embed."""
    # Private notes have aliases too, so that a link to one of those never leads to a public page.
    aliases = engine.derive(ALIAS, sources.switches.keys(), partial(_aliases, sources)).index(ALIASES)
    resolver = Resolver(sources, pages, catalog, aliases, engine.input("place in vault", sources.vault.content_folder))
    linked = engine.derive(LINK, pages.paths, partial(_link, sources, resolver, pages, catalog), in_workers=True)

    used = linked.index(ATTACHMENTS).keys()
    files = sorted({*used, *sources.static}) if sources.static else used
    inspected = engine.derive(INSPECT, files, partial(_inspect, engine, sources.files, catalog))
    reasons, attachments = inspected.index(REASONS), inspected.keys_outside(WITHHELD, EVERYTHING)
    doubtful = sorted([*reasons.keys(), *(path for path in attachments if PICTURE_MARK in path)])
    engine.derive(WITHHOLD, doubtful, partial(_warn_of_withheld, sources.files, pages, linked, reasons))

    excerpts = _cut_excerpts(engine, pages, linked.index(EXCERPTS))
    return Links(catalog, linked, linked.index(BACKLINKS), attachments, reasons, pages.compiled, excerpts, resolver)


def check_embeds(engine: Engine, pages: Pages, links: Links) -> None:
    """Report the embeds that loop or are past a limit. The results of queries count, so they must be in."""
    engine.derive(EMBED, links.linked.index(EMBEDDING).keys(), partial(_check_embeds, pages, links))


def reachable_files(sources: Sources, links: Links) -> dict[str, bool]:
    """Return the files in `LINKED_FORMATS` that an author's public note leads to, directly or through one another.

    Each comes with whether it can be reached without passing through an unlisted page.
    """
    named = links.linked.index(LINKED_FILES)[EVERYTHING]
    notes = [path for path in named if not needs_link(path) and not sources.is_generated(path)]
    by_listed = {path: files for path, files in named.items() if not sources.front_matter[path].metadata.unlisted}
    return dict.fromkeys(_reached(notes, named), False) | dict.fromkeys(_reached(notes, by_listed), True)


def _reached(notes: list[str], named: dict[str, list[str]]) -> set[str]:
    waiting, reached = [*notes], set[str]()
    while waiting:
        new = set(named.get(waiting.pop(), ())) - reached
        reached |= new
        waiting += new
    return reached


def _aliases(sources: Sources, path: str) -> list[str]:
    if front_matter := sources.front_matter.get(path):
        return [alias.casefold() for alias in front_matter.metadata.aliases]
    return list(sources.switches[path].aliases)


def _link(sources: Sources, resolver: Resolver, pages: Pages, catalog: Catalog, path: str) -> Linked:
    references, meta = pages.compiled[path].references, catalog.meta[path]
    problems: list[Problem] = []
    targets = [resolver.resolve(path, reference, problems) for reference in references]
    sentences: dict[str, str] = {}
    if meta.unlisted:  # no backlink names it, and its tags need have no page
        targets = [Target("nothing") if target.kind == "tag" else target for target in targets]
    for reference, target in () if meta.unlisted else zip(references, targets, strict=True):
        if target.kind == "page" and target.path != path and not (reference.node or sentences.get(target.path)):
            sentences[target.path] = reference.sentence
    if sentences and sources.is_generated(path):  # on another page, a model's sentence would stand without its label
        sentences = dict.fromkeys(sentences, "")
    files = sorted({file for reference in references if (file := resolver.linked_file(path, reference))})
    return Linked(meta.title, meta.address, targets, sentences, files, problems=list(dict.fromkeys(problems)))


def _inspect(engine: Engine, files: Files, catalog: Catalog, path: str) -> str:
    """Return the reason for which an attachment must be withheld, or nothing."""
    from compiler.attachments.public import open_public

    if is_static(path) and _is_in_the_way(catalog, path[1:]):
        return "wikic makes a file of its own at that address"
    try:
        with open_public(files.locate(path)):
            return ""
    except Withheld as reason:
        return str(reason)
    except (Incomplete, OSError):  # the step that copies the file reports these
        engine.report_untracked_read()
        return ""


def _is_in_the_way(catalog: Catalog, file: str) -> bool:
    """Return whether a static file would take the place of one that wikic makes, or of a folder of them."""
    return bool(re.match(_OWN_FILES, file)) or not catalog.is_free(written_address(file))


def _warn_of_withheld(files: Files, pages: Pages, linked: Table[Linked], reasons: Index[str], file: str) -> Reporting:
    """Report a withheld file, or a drawing that is not drawn whole, at each line that uses it."""
    name = file.partition(PICTURE_MARK)[0]
    if reason := reasons[file].get(file):
        code, message = "withheld-attachment", f"{name} is not published: {reason}"
    elif missing := count_missing(files, file):
        code, message = "unsupported", f"wikic cannot draw {missing} of the elements of {name}; embed an export of it"
    else:
        return Reporting()
    problems = []
    for page in linked.index(ATTACHMENTS)[file]:
        pairs = zip(pages.compiled[page].references, linked[page].targets, strict=True)
        lines = sorted({reference.line for reference, target in pairs if target.path == file})
        problems += [Problem(code, message, line, page) for line in lines]
    return Reporting(problems=problems or [Problem(code, message, path=".")])


def _cut_excerpts(engine: Engine, pages: Pages, wanted: Index[list[str]]) -> Table[Excerpts]:
    """Compile the sections and blocks that are embedded. Trees are not kept, so these few pages are parsed twice."""

    def gather(path: str) -> tuple[Note, list[str]]:
        return pages.note(path), sorted({anchor for anchors in wanted[path].values() for anchor in anchors})

    return engine.run(
        EXCERPT,
        wanted.keys(),
        gather,
        _compile_excerpts,
        settings=pages.syntax.get(),
        in_workers=pages.includes is None,
    )


def _compile_excerpts(syntax: Syntax, wanted: tuple[Note, list[str]]) -> Excerpts:
    from compiler.markdown.compile import compile_excerpts

    return compile_excerpts(syntax, *wanted)


def _check_embeds(pages: Pages, links: Links, path: str) -> Reporting:
    expansion, references = links.expansion(path), pages.compiled[path].references
    if expansion.over_limit:
        first = next(reference for reference in references if reference.block and reference.kind == "embed")
        return Reporting(problems=[replace(expansion.over_limit, line=first.line)])
    problems = []
    for number, trail in expansion.loops.items():
        way = " → ".join(f"{page}#{anchor}" if anchor else page for page, anchor in trail)
        problems.append(Problem("embed-loop", f"an embed loop is cut with a link: {way}", references[number].line))
    return Reporting(problems=problems)
