"""Reads a Jupyter notebook: its text, its code and its outputs, but for what its author hid."""

import re
from base64 import b64decode
from html import escape
from typing import Any

import msgspec
from markdown_it import MarkdownIt
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from msgspec import Struct
from selectolax.lexbor import LexborHTMLParser

from wikic.importing.document import CannotImport, Document, data_url

Text = str | list[str]  # Jupyter saves a text whole or as lines

_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif")
_TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]*[A-Za-z]")


class _Output(Struct):
    output_type: str
    text: Text = ""
    data: dict[str, Any] = {}
    ename: str = ""
    evalue: str = ""


class _Cell(Struct):
    cell_type: str
    source: Text = ""
    metadata: dict[str, Any] = {}
    outputs: list[_Output] = []
    attachments: dict[str, dict[str, Text]] = {}

    def hides(self, part: str) -> bool:
        """Tell whether the "input" or the "output" is hidden, in the words of Jupyter, nbconvert, Colab or Quarto."""
        marks = self.metadata
        tags = {str(tag).replace("_", "-") for tag in marks.get("tags") or ()}
        if tags & {f"{verb}-{what}" for verb in ("remove", "hide") for what in ("cell", part, f"{part}s")}:
            return True
        jupyter, option = marks.get("jupyter") or {}, "echo" if part == "input" else "output"
        if re.search(rf"(?m)^#\| *(include|{option}): *false", _joined(self.source)):
            return True
        if part == "input":
            return bool(jupyter.get("source_hidden") or marks.get("hide_input") or marks.get("cellView") == "form")
        return bool(jupyter.get("outputs_hidden") or marks.get("collapsed"))


class _Notebook(Struct):
    cells: list[_Cell]
    metadata: dict[str, Any] = {}


def read_notebook(data: bytes) -> Document:
    """Return a notebook's cells in order. Raw cells, which Jupyter does not render, are left out."""
    try:
        notebook = msgspec.json.decode(data.removeprefix(b"\xef\xbb\xbf"), type=_Notebook)
    except msgspec.DecodeError as error:
        raise CannotImport(f"it is damaged, or no notebook of format 4 ({error})") from None
    language = str((notebook.metadata.get("language_info") or {}).get("name", "python"))
    parser, blocks, left_out = _markdown_parser(), [], set[str]()
    for cell in notebook.cells:
        if cell.cell_type == "markdown" and not cell.hides("input"):
            blocks.append(_with_attachments(parser.render(_joined(cell.source)), cell))
        elif cell.cell_type == "code" and not cell.hides("input"):
            blocks.append(_code(_joined(cell.source), language))
        if not cell.hides("output"):
            blocks += [_output(output, parser, left_out) for output in cell.outputs]
    html = "".join(map(_closed, blocks))
    return Document(html, warnings=[f"outputs of the type {kind} are left out" for kind in sorted(left_out)])


def _closed(html: str) -> str:
    """End each element and comment that a cell or an output leaves open, or it would take in all that follows."""
    body = LexborHTMLParser(f"<body>{html}", scripting=True).body
    return (body.inner_html or "") if body else ""


def _markdown_parser() -> MarkdownIt:
    parser = MarkdownIt("gfm-like", {"linkify": False}).use(dollarmath_plugin, double_inline=True).use(amsmath_plugin)
    for kind in ("math_inline", "math_inline_double", "math_block", "math_block_label", "amsmath"):
        parser.add_render_rule(kind, _formula)
    return parser


def _formula(_renderer: object, tokens: list[Any], index: int, *_: object) -> str:
    tag = "span" if tokens[index].type == "math_inline" else "div"
    return f'<{tag} class="wikic-math">{escape(tokens[index].content)}</{tag}>'


def _with_attachments(html: str, cell: _Cell) -> str:
    for name, by_type in cell.attachments.items():
        for encoded in by_type.values():
            html = html.replace(f'"attachment:{name}"', f'"data:image/*;base64,{escape(_joined(encoded))}"')
    return html


def _output(output: _Output, parser: MarkdownIt, left_out: set[str]) -> str:
    """Return the richest form of an output that a note can hold."""
    data = output.data
    if image := next((kind for kind in _IMAGE_TYPES if kind in data), None):
        return f'<p><img src="{data_url(b64decode(_joined(data[image])))}"></p>'
    if "text/html" in data and "<script" not in _joined(data["text/html"]).partition("<table")[0]:
        return f"<div>{_joined(data['text/html'])}</div>"
    if rich := data.get("text/markdown") or data.get("text/latex"):
        return str(parser.render(_joined(rich)))
    left_out.update(data.keys() - {"text/plain"})
    error = f"{output.ename}: {output.evalue}" if output.ename else ""  # a traceback has the paths of a machine
    return _code(_TERMINAL_COLOUR.sub("", error or _joined(output.text or data.get("text/plain", ""))), "text")


def _code(text: str, language: str) -> str:
    return f'<pre><code class="language-{escape(language)}">{escape(text)}</code></pre>' if text.strip() else ""


def _joined(text: Text) -> str:
    return "".join(text)
