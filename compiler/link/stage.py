"""The third stage: pages get their addresses, and references their targets."""

import posixpath

from msgspec import Struct
from msgspec.structs import replace

from compiler.engine.ledger import EVERYTHING, Grouping
from compiler.engine.runner import Engine
from compiler.engine.step import Step
from compiler.link.addresses import address_of, folders_of
from compiler.link.claims import FOLDER_PAGES, Claim, Place, Rank, claim, place
from compiler.link.embeds import Expansion, Part, Shown
from compiler.link.resolver import Resolver, Target
from compiler.markdown.page import Body, Excerpts, Note, Syntax
from compiler.markdown.stage import Pages
from compiler.problems import Problem, Reporting
from compiler.source.stage import Sources


class Card(Struct, frozen=True, array_like=True, gc=False):
    """How a page appears in other places. Editing its prose leaves this as it is."""

    title: str
    address: str
    tags: tuple[str, ...]
    created: str  # an ISO date, a date and time, or empty
    updated: str


class Backlink(Struct, frozen=True, array_like=True, gc=False):
    title: str
    address: str
    sentence: str


class Linked(Reporting, gc=False):
    title: str
    address: str
    targets: list[Target]  # one for each of the page's references
    sentences: dict[str, str]  # for each other page that it leads to, the text around the first such link


def _excerpts_wanted(_: str, linked: Linked) -> dict[str, list[str]]:
    wanted: dict[str, list[str]] = {}
    for target in linked.targets:
        if target.shows_note and target.anchor:
            wanted.setdefault(target.path, []).append(target.anchor)
    return wanted


CLAIMS: Grouping[Claim, Rank] = Grouping("address", Rank, lambda _, wanted: wanted.wishes)
ALIASES: Grouping[list[str], bool] = Grouping("name", bool, lambda _, names: dict.fromkeys(names, True))
FOLDERS: Grouping[Claim, str] = Grouping(
    "folder", str, lambda path, _: {address_of(folder): folder for folder in folders_of(path)}
)
ADDRESSES: Grouping[Place, str] = Grouping("all", str, lambda _, place: {EVERYTHING: place.address})
REDIRECTED: Grouping[Place, bool] = Grouping(
    "redirected", bool, lambda _, place: {EVERYTHING: True} if place.redirects else {}
)
BACKLINKS: Grouping[Linked, Backlink] = Grouping(
    "backlinks",
    Backlink,
    lambda _, page: {path: Backlink(page.title, page.address, text) for path, text in page.sentences.items()},
)
ATTACHMENTS: Grouping[Linked, bool] = Grouping(
    "attachments", bool, lambda _, page: {target.path: True for target in page.targets if target.kind == "file"}
)
EMBEDDING: Grouping[Linked, bool] = Grouping(
    "embedding", bool, lambda path, page: {path: True} if any(target.shows_note for target in page.targets) else {}
)
EXCERPTS: Grouping[Linked, list[str]] = Grouping("excerpts", list[str], _excerpts_wanted)

CLAIM = Step("claim", Claim, CLAIMS, FOLDERS)
ALIAS = Step("alias", list[str], ALIASES)
PLACE = Step("address", Place, ADDRESSES, REDIRECTED)
CARD = Step("card", Card)
LINK = Step("link", Linked, BACKLINKS, ATTACHMENTS, EMBEDDING, EXCERPTS)
EXCERPT = Step("excerpt", Excerpts)
EMBED = Step("embed", Reporting)


def _compile_excerpts(syntax: Syntax, wanted: tuple[Note, list[str]]) -> Excerpts:
    from compiler.markdown.compile import compile_excerpts

    return compile_excerpts(syntax, *wanted)


class Links:
    def __init__(self, engine: Engine, sources: Sources, pages: Pages) -> None:
        self._sources, self._pages = sources, pages
        paths, syntax = pages.paths, pages.syntax

        claims = engine.derive(CLAIM, paths, self._claim)
        wishes, self.folders = claims.groups(CLAIMS), claims.groups(FOLDERS)
        self.places = engine.derive(PLACE, paths, lambda path: place(path, claims[path], wishes, self.folders))
        self.cards = engine.derive(CARD, paths, self._card, settings=syntax)

        # Of private notes too, so that a link to one's alias never slides onto a public page.
        aliases = engine.derive(ALIAS, sources.headers.keys(), self._aliases).groups(ALIASES)
        self.resolver = Resolver(sources.files, pages, self.places, wishes, aliases, self.folders)
        self.linked = engine.derive(LINK, paths, self._link, settings=syntax)
        self.backlinks = self.linked.groups(BACKLINKS)
        self.attachments = self.linked.groups(ATTACHMENTS).keys()

        # A part of a page is cut from its tree, which is not kept, so the few pages with embedded parts parse twice.
        wanted = self.linked.groups(EXCERPTS)
        self._excerpts = engine.run(
            EXCERPT,
            wanted.keys(),
            lambda path: (pages.note(path), sorted({anchor for some in wanted[path].values() for anchor in some})),
            _compile_excerpts,
            settings=syntax,
        )
        engine.derive(EMBED, self.linked.groups(EMBEDDING).keys(), self._check_embeds)

    def shown(self, path: str) -> Shown:
        return self._expansion(path).shown

    def addresses(self) -> dict[str, str]:
        """Of all pages, by source path."""
        return self.places.groups(ADDRESSES)[EVERYTHING]

    def redirected(self) -> list[str]:
        """The pages that other addresses lead to."""
        return list(self.places.groups(REDIRECTED)[EVERYTHING])

    def _claim(self, path: str) -> Claim:
        return claim(path, self._sources.headers[path], is_generated=self._sources.is_generated(path))

    def _aliases(self, path: str) -> list[str]:
        return [alias.casefold() for alias in self._sources.headers[path].metadata.aliases]

    def _card(self, path: str) -> Card:
        metadata, compiled = self._sources.headers[path].metadata, self._pages.compiled[path]
        git = self._sources.git_dates(path)
        return Card(
            title=metadata.title or compiled.title or self._title_from_name(path),
            address=self.places[path].address,
            tags=tuple(compiled.tags),
            created=metadata.created or (git.created if git else ""),
            updated=metadata.updated or metadata.created or (git.updated if git else ""),
        )

    def _title_from_name(self, path: str) -> str:
        folder, name = posixpath.split(posixpath.splitext(path)[0])
        if name.lower() in FOLDER_PAGES:
            name = posixpath.basename(folder) or "Home"
        return name.replace("-", " ") if self._pages.syntax.dialect == "github-wiki" else name

    def _link(self, path: str) -> Linked:
        references, card = self._pages.compiled[path].references, self.cards[path]
        problems: list[Problem] = []
        targets = [self.resolver.resolve(path, reference, problems) for reference in references]
        sentences: dict[str, str] = {}
        for reference, target in zip(references, targets, strict=True):
            if target.kind == "page" and target.path != path and not (reference.node or sentences.get(target.path)):
                sentences[target.path] = reference.sentence
        return Linked(card.title, card.address, targets, sentences, problems=list(dict.fromkeys(problems)))

    def _expansion(self, path: str) -> Expansion:
        return Expansion(self._body, lambda path: self.linked[path].targets, path)

    def _body(self, part: Part) -> Body:
        path, anchor = part
        return self._excerpts[path].bodies[anchor] if anchor else self._pages.compiled[path].body

    def _check_embeds(self, path: str) -> Reporting:
        expansion, references = self._expansion(path), self._pages.compiled[path].references
        if expansion.over_limit:
            first = next(reference for reference in references if reference.block)
            return Reporting(problems=[replace(expansion.over_limit, line=first.line)])
        problems = []
        for number, trail in expansion.loops.items():
            way = " → ".join(f"{page}#{anchor}" if anchor else page for page, anchor in trail)
            problems.append(Problem("embed-loop", f"an embed loop is cut with a link: {way}", references[number].line))
        return Reporting(problems=problems)
