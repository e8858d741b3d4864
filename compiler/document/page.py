"""The page model: what compiling a note reads and what it yields. Importing this does not import the parser.

The bulky parts stay packed until they are asked for, since most steps want one of them, or only pass it to a worker.
"""

from typing import Literal

from msgspec import Raw, Struct
from msgspec.msgpack import Decoder

from compiler.dialects import DialectChoice
from compiler.engine.encoding import decode
from compiler.engine.hashing import digest_bytes, encode
from compiler.problems import Reporting


class Syntax(Struct, frozen=True):
    """The settings that decide how a note is parsed and rendered."""

    dialect: DialectChoice = DialectChoice()
    strict_line_breaks: bool = True
    repository: str = ""  # the URL of the repository that a GitHub wiki belongs to


class Reference(Struct, array_like=True, gc=False):
    """A reference is something that a page names and the linker must find.

    A query is one too. Its `name` is its language, and its `anchor` is its key in `Tree.queries`.
    """

    kind: Literal["link", "embed", "source", "tag", "query"]  # a source is a file that is loaded, as by `src`
    name: str  # as typed, less percent-encoding; empty for the page itself
    anchor: str = ""  # what followed the first `#`
    wiki: bool = False  # in double brackets, so a path starts at the root rather than beside the page
    label: str = ""  # of an embed
    size: str = ""  # of an embed: "100" or "100x145"
    block: bool = False  # an embed that stands where a paragraph could, and so can show a note
    line: int = 1
    sentence: str = ""  # the text around it, for backlinks
    title: str = ""  # of an image, shown on hover
    node: str = ""  # the name of the diagram's node that is this link
    is_card: bool = False  # a canvas's card for a file, which names it by its path in the vault
    origin: tuple[str, int] | None = None  # the file and line that it stands in, if that is an included file
    is_spelled_out: bool = False  # a wikilink whose text shows its name and anchor


class Heading(Struct, frozen=True, array_like=True, gc=False):
    """One heading of a page, with the id that links use."""

    level: int
    text: str
    id: str
    label: str = ""  # if it has math, its text as a table of contents shows it
    typed: str = ""  # if its source has other words, such as a link's target, their `letters_digest`


class Outline(Struct, frozen=True, array_like=True, gc=False):
    """An outline lists the places in a page that a link can lead to."""

    headings: list[Heading]
    ids: list[str]  # of blocks, with their caret, and of raw HTML elements


class Passage(Struct, frozen=True, array_like=True, gc=False):
    """A passage is the visible text of one top-level block, with a line for each paragraph, item or row.

    What its images' alternative texts and its links' titles say follows as a passage of its own.
    """

    kind: Literal["heading", "prose", "code", "other"]
    text: str
    section: int  # the index of the nearest heading at or above it, or -1


_TEXT, _REFERENCES, _PASSAGES = Decoder(str), Decoder(list[Reference]), Decoder(list[Passage])


def pack(part: object) -> Raw:
    """Encode a bulky part of a page, which then stays encoded until it is read."""
    return Raw(encode(part))


def unpack_passages(packed: Raw) -> list[Passage]:
    """Decode a page's packed passages."""
    return decode(packed, _PASSAGES)


class Body(Struct, frozen=True, array_like=True, gc=False):
    """A body is a page's finished text, except for the holes that compiler.document.holes describes."""

    packed_html: Raw = pack("")
    packed_markdown: Raw = pack("")
    features: tuple[str, ...] = ()  # of "canvas", "code", "math" and "mermaid", those that it has

    @property
    def html(self) -> str:
        """Return the HTML, with its holes."""
        return decode(self.packed_html, _TEXT)

    @property
    def markdown(self) -> str:
        """Return the Markdown, with its holes."""
        return decode(self.packed_markdown, _TEXT)


class Piece(Struct, frozen=True, array_like=True, gc=False):
    """A piece of a property's value is plain text, or a link's label."""

    text: str
    reference: int | None = None
    url: str = ""


class Property(Struct, frozen=True, array_like=True, gc=False):
    """A key of the front matter that the page shows, with its values."""

    name: str
    values: list[list[Piece]]


class IncludedFile(Struct, frozen=True):
    """A file that a note may include, with its private parts."""

    text: str
    targets: dict[str, str]  # by each target of its own directives, the key in `Note.files` of the file that is meant
    refusal: str = ""  # why it may not be included, in which case it has no text


class Note(Struct, frozen=True, gc=False):
    """A note holds all that compiling reads. Its path is left out, so that a rename compiles nothing."""

    body: str
    lines_above: int = 0
    tags: tuple[str, ...] = ()
    cover: str = ""
    properties: tuple[tuple[str, tuple[str, ...]], ...] = ()
    lines: dict[str, int] = {}  # where in the front matter each of those values stands
    files: dict[str, IncludedFile] = {}  # if it has includes, those files by path, and under "" the note itself
    preamble: str = ""  # the TeX macros that its formulas start with
    dialect: DialectChoice | None = None  # if its tool reads this note differently from the others
    templates: dict[str, str] = {}  # the user's, for the components that it names
    fields: dict[str, str] = {}  # the values of its front matter that its text asks to show


class Compiled(Reporting, gc=False):
    """The result of compiling one note alone."""

    refused: bool = False  # it is past a limit, so it has a problem and nothing else
    body: Body = Body()
    outline: Outline = Outline([], [])
    packed_references: Raw = pack([])
    packed_passages: Raw = pack([])
    tags: dict[str, int] = {}  # as first spelled, each with its reference
    properties: list[Property] = []
    cover: Piece | None = None
    title: str = ""  # the opening heading, if it is the only one of the first level
    opening: str = ""  # the first words of prose
    sample: str = ""  # enough of its text to tell the script

    @property
    def references(self) -> list[Reference]:
        """Return what the page names, in the order that its holes count them."""
        return decode(self.packed_references, _REFERENCES)

    @property
    def passages(self) -> list[Passage]:
        """Return the page's visible text, block by block."""
        return unpack_passages(self.packed_passages)

    @property
    def blocks(self) -> list[str]:
        """Return a short digest of each passage and of each thing embedded, to recognise the page by."""
        embedded = [f"{each.name}#{each.anchor}" for each in self.references if each.kind == "embed"]
        return [digest_bytes(text.encode())[:10] for text in [passage.text for passage in self.passages] + embedded]


class PageBrief(Struct, frozen=True, array_like=True, gc=False):
    """The fields of a compiled page that other pages show of it."""

    title: str
    tags: tuple[str, ...]
    opening: str


class Excerpts(Reporting, gc=False):
    """The parts of one page that other pages embed."""

    bodies: dict[str, Body]  # by the id of a section or block
