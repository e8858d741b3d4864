"""What Notion accepts: its size limits, file types and code languages, and how content is made to fit them."""

import posixpath
import re
from collections.abc import Iterator
from itertools import groupby, zip_longest
from urllib.parse import quote, urlsplit

import msgspec
from msgspec.structs import replace

from publishers.notion.document import Block, TextRun

MAX_TEXT = 2000  # of a run, and of a URL
MAX_EQUATION = 1000
MAX_OPTION = 100
MAX_ITEMS = 100  # in any list
MAX_REQUEST_LEVELS = 3
MAX_REQUEST_BLOCKS = 1000
MAX_REQUEST_BYTES = 480_000  # leaves room for what surrounds the blocks

_MAX_BLOCK_BYTES = 400_000
_HOST = re.compile(r"[\w-]+(\.[\w-]+)*\.?|[0-9a-f:]+")
_RUN_BYTES = 200  # the most that a run's styles and its link to a page add on the wire
_COLUMNS_PER_TABLE = 25  # with more, a row that has one full run in each cell could exceed a request


def utf16_length(text: str) -> int:
    """Return a text's length as Notion counts it, in UTF-16 code units."""
    return len(text.encode("utf-16-le")) // 2


def usable_url(url: str, schemes: tuple[str, ...] = ("http", "https", "mailto")) -> str | None:
    """Return the URL as Notion takes it, or None if it would not. One bad URL makes it refuse a whole request."""
    url = quote(f"https:{url}" if url.startswith("//") else url, safe="%/:?#[]@!$&'()*+,;=")
    try:
        parts = urlsplit(url)
        if parts.scheme == "mailto":
            has_target = bool(parts.path)
        else:
            has_target = parts.port != 0 and bool(_HOST.fullmatch(parts.hostname or ""))
    except ValueError:
        return None
    is_usable = parts.scheme in schemes and has_target and len(url) <= MAX_TEXT
    return parts.scheme + url[len(parts.scheme) :] if is_usable else None


def split_text(text: str, limit: int) -> Iterator[str]:
    """Yield the text in pieces of at most `limit` UTF-16 code units."""
    start = 0
    while start < len(text):
        piece = text[start : start + limit]
        while (excess := utf16_length(piece) - limit) > 0:
            piece = piece[: -((excess + 1) // 2)]
        yield piece
        start += len(piece)


def split_runs(runs: list[TextRun], budget: int = _MAX_BLOCK_BYTES) -> list[list[TextRun]]:
    """Split text into as few lists of runs as can each be sent. The result has at least one list."""
    found: list[list[TextRun]] = [[]]
    used = 0
    for run in _normalised(runs):
        size = _size(run)
        if found[-1] and (len(found[-1]) == MAX_ITEMS or used + size > budget):
            found.append([])
            used = 0
        found[-1].append(run)
        used += size
    return found


def fit_blocks(blocks: list[Block]) -> list[Block]:
    """Return the blocks, with each one that exceeds a limit split into several."""
    fitted: list[Block] = []
    for block in blocks:
        fitted += _split_table(block) if block.type == "table" else _split_block(block)
    return fitted


def _size(run: TextRun) -> int:
    return len(msgspec.json.encode((run.text, run.url))) + _RUN_BYTES


def _normalised(runs: list[TextRun]) -> Iterator[TextRun]:
    """Join neighbouring runs of one style, as Notion would, and cut the results to length."""
    for style, alike in groupby(runs, lambda run: replace(run, text="")):
        rich_texts = [run.text for run in alike if run.text]
        for text in rich_texts if style.is_math else split_text("".join(rich_texts), MAX_TEXT):
            yield replace(style, text=text)


def _split_block(block: Block) -> list[Block]:
    first, *rest = split_runs(block.text)
    whole = replace(block, text=first, children=fit_blocks(block.children))
    if block.type == "code":
        return [whole, *(replace(block, text=text, anchors=[]) for text in rest)]
    more = [Block("paragraph", text, origin=block.origin) for text in rest]
    if block.type.endswith("_item") or block.children:  # a paragraph beside an item would restart the numbering
        return [replace(whole, children=more + whole.children)]
    return [whole, *more]


def _split_table(table: Block) -> Iterator[Block]:
    """Continue a cell that is too long in the next row, and a table that is too wide in a second table."""
    width = table.options["table_width"]
    heaviest = max(sum(_size(run) for cell in row.cells for run in cell) for row in table.children)
    step = MAX_ITEMS if heaviest < _MAX_BLOCK_BYTES / 2 else _COLUMNS_PER_TABLE
    for start in range(0, width, step):
        rows = []
        for row in table.children:
            cells = row.cells[start : start + step]
            budget = _MAX_BLOCK_BYTES // (1 if step == MAX_ITEMS else len(cells))
            lines = zip_longest(*(split_runs(cell, budget) for cell in cells))
            rows += [replace(row, cells=[cell or [] for cell in line]) for line in lines]
        yield replace(table, options=table.options | {"table_width": min(step, width - start)}, children=rows)


# The table is wikic's own, since that of `mimetypes` differs between machines.
_OFFICE, _OPEN = "application/vnd.openxmlformats-officedocument", "application/vnd.oasis.opendocument"
_CONTENT_TYPES = {
    **{suffix: f"image/{suffix}" for suffix in "apng avif bmp gif heic jpeg png tiff webp".split()},
    **{suffix: f"audio/{suffix}" for suffix in "aac ogg wav".split()},
    **{suffix: f"video/{suffix}" for suffix in "mp4 webm".split()},
    **{suffix: f"text/{suffix}" for suffix in "css csv html yaml".split()},
    **{suffix: f"application/{suffix}" for suffix in "json pdf xml zip".split()},
    "jpg": "image/jpeg",
    "tif": "image/tiff",
    "svg": "image/svg+xml",
    "ico": "image/vnd.microsoft.icon",
    "mp3": "audio/mpeg",
    "m4a": "audio/mp4",
    "avi": "video/x-msvideo",
    "mkv": "video/x-matroska",
    "mov": "video/quicktime",
    "txt": "text/plain",
    "tsv": "text/tab-separated-values",
    "epub": "application/epub+zip",
    "gz": "application/gzip",
    "tar": "application/x-tar",
    "7z": "application/x-7z-compressed",
    "doc": "application/msword",
    "xls": "application/vnd.ms-excel",
    "ppt": "application/vnd.ms-powerpoint",
    "docx": f"{_OFFICE}.wordprocessingml.document",
    "xlsx": f"{_OFFICE}.spreadsheetml.sheet",
    "pptx": f"{_OFFICE}.presentationml.presentation",
    "odt": f"{_OPEN}.text",
    "ods": f"{_OPEN}.spreadsheet",
    "odp": f"{_OPEN}.presentation",
}
MEDIA_BLOCKS = ("image", "audio", "video", "pdf", "file")
_STEM_CHARACTERS = 200  # keeps a name inside the 900 bytes that it may have


def content_type(name: str) -> str | None:
    """Return a file's media type, or None if Notion takes no such file."""
    return _CONTENT_TYPES.get(posixpath.splitext(name)[1][1:].lower())


def upload_name(path: str, key: str) -> str:
    """Return the name under which a file is uploaded. It ends in the key, since Notion hides the content."""
    return f"{posixpath.splitext(posixpath.basename(path))[0][:_STEM_CHARACTERS]}.{key}"


def upload_key_in(name: str) -> str:
    """Return the key at the end of an `upload_name`, or "" if the text does not end in one."""
    found = re.search(r"\.([0-9a-f]{32}\.\w+)$", name)
    return found[1] if found else ""


def block_type(name: str) -> str | None:
    """Return the type of the block that shows a file, or None if Notion takes no such file."""
    kind = content_type(name)
    if kind is None:
        return None
    return next((part for part in kind.split("/") if part in MEDIA_BLOCKS), "file")


# Notion's name for each language of code, with the other names that authors use. It refuses any name but its own.
_LANGUAGE_ALIASES = {
    "ascii art": "ascii",
    "assembly": "asm nasm gas",
    "c": "h",
    "c#": "cs csharp",
    "c++": "cpp cxx cc hpp",
    "clojure": "clj cljs edn",
    "coffeescript": "coffee",
    "diff": "patch udiff",
    "docker": "dockerfile containerfile",
    "elixir": "ex exs",
    "erlang": "erl",
    "f#": "fs fsharp",
    "fortran": "f90",
    "gherkin": "cucumber feature",
    "go": "golang",
    "graphql": "gql",
    "groovy": "gradle",
    "haskell": "hs",
    "hcl": "terraform tf",
    "html": "htm xhtml vue svelte",
    "javascript": "js jsx mjs cjs node dataviewjs",
    "json": "jsonc json5 jsonl geojson",
    "julia": "jl",
    "kotlin": "kt kts",
    "latex": "tex",
    "lisp": "elisp emacs-lisp common-lisp",
    "llvm ir": "llvm",
    "makefile": "make mk",
    "markdown": "md mdx",
    "mathematica": "wolfram",
    "objective-c": "objc objectivec",
    "ocaml": "ml",
    "pascal": "delphi",
    "perl": "pl",
    "powershell": "ps1 pwsh posh",
    "protobuf": "proto",
    "python": "py py3 python3 pycon",
    "racket": "rkt",
    "ruby": "rb",
    "rust": "rs",
    "shell": "sh zsh ksh fish console shell-session",
    "solidity": "sol",
    "sql": "mysql postgres postgresql psql plsql sqlite tsql",
    "typescript": "ts tsx mts",
    "vb.net": "vbnet",
    "verilog": "systemverilog",
    "visual basic": "vb vba vbscript",
    "webassembly": "wasm wat",
    "xml": "svg xsl xslt plist",
    "yaml": "yml",
}
_OTHER_LANGUAGES = """
abap abc agda arduino bash basic bnf coq css dart dhall ebnf elm flow glsl idris java less livescript lua
markup matlab mermaid nix php prolog purescript r reason sass scala scheme scss smalltalk swift toml vhdl"""
_LANGUAGES = {name: name for name in _OTHER_LANGUAGES.split()} | {
    alias: name for name, aliases in _LANGUAGE_ALIASES.items() for alias in (name, *aliases.split())
}


def language(name: str) -> str:
    """Return Notion's name for a code block's language."""
    return _LANGUAGES.get(name.lower(), "plain text")
