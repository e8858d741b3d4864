"""What Notion accepts in a request, and how it hands it back. Written apart from the publisher's own limits."""

import re
from urllib.parse import urlsplit

HUES = "gray brown orange yellow green blue purple pink red".split()
COLORS = {name + suffix for name in ("default", *HUES) for suffix in ("", "_background")}
STYLES = ("bold", "italic", "strikethrough", "underline", "code")
EMOJI = {"💡", "🚀", "👍"}
LANGUAGES = {
    *"""abap abc agda arduino assembly bash basic bnf c c# c++ clojure coffeescript coq css dart dhall diff docker ebnf
    elixir elm erlang f# flow fortran gherkin glsl go graphql groovy haskell hcl html idris java javascript json julia
    kotlin latex less lisp livescript lua makefile markdown markup matlab mathematica mermaid nix objective-c ocaml
    pascal perl php powershell prolog protobuf purescript python r racket reason ruby rust sass scala scheme scss shell
    smalltalk solidity sql swift toml typescript vb.net verilog vhdl webassembly xml yaml java/c/c++/c#""".split(),
    *("ascii art", "llvm ir", "notion formula", "plain text", "visual basic"),
}
SUFFIXES = {
    "image": "gif heic jpeg jpg png svg tif tiff webp ico bmp avif apng".split(),
    "audio": "aac m4a mp3 ogg wav".split(),
    "video": "avi mkv mov mp4 webm".split(),
    "pdf": ["pdf"],
}
SUFFIXES["file"] = [
    *(suffix for some in SUFFIXES.values() for suffix in some),
    *"txt csv tsv json md html xml css yaml epub doc docx xls xlsx ppt pptx odt ods odp zip gz tar 7z".split(),
]

_EXTERNAL = {
    "image": r"\.(bmp|gif|heic|jpe?g|png|svg|tiff?)$",
    "video": r"\.(amv|asf|avi|f4v|flv|gifv|mkv|mov|mpe?g|mpv|mp4|m4v|qt|wmv)$|youtube\.com/(watch|embed)",
    "embed": r"//(twitter|gist\.github|www\.figma|www\.loom|codepen)\.",
}

_TEXT = {"rich_text": None, "color": "default"}
# Each type's fields, with the default of each. None means that it must be sent.
FIELDS = {
    **dict.fromkeys(("paragraph", "bulleted_list_item", "numbered_list_item", "quote", "toggle"), _TEXT),
    **{f"heading_{level}": _TEXT | {"is_toggleable": False} for level in range(1, 5)},
    **{kind: {"caption": [], "external": {}, "file_upload": {}} for kind in ("image", "audio", "video", "pdf")},
    "file": {"caption": [], "external": {}, "file_upload": {}, "name": ""},
    "to_do": _TEXT | {"checked": False},
    "callout": _TEXT | {"icon": {}},
    "code": {"rich_text": None, "language": None, "caption": []},
    "equation": {"expression": None},
    "divider": {},
    "embed": {"url": None, "caption": []},
    "table": {"table_width": None, "has_column_header": False, "has_row_header": False},
    "table_row": {"cells": None},
}
PARENTS = {"paragraph", "bulleted_list_item", "numbered_list_item", "quote", "toggle", "to_do", "callout", "table"}


class Refusal(Exception):
    def __init__(self, message, status=400, code="validation_error", **additional):
        self.status = status
        self.body = {"object": "error", "status": status, "code": code, "message": message}
        self.body |= {"additional_data": additional} if additional else {}


def require(condition, message):
    if not condition:
        raise Refusal(message)


def only(value, *keys):
    require(isinstance(value, dict), f"{value!r} should be an object")
    require(value.keys() <= set(keys), f"{sorted(value.keys() - set(keys))} should be not present")


def units(text):
    return len(text.encode("utf-16-le")) // 2


def check_url(url, schemes=("http", "https", "mailto")):
    parts = urlsplit(url)
    has_place = parts.path if parts.scheme == "mailto" else parts.hostname
    require(parts.scheme in schemes and has_place and not re.search(r"\s", url), "Invalid URL for link.")
    require(units(url) <= 2000, "url.length should be ≤ `2000`")


def check_external_media(value):
    """As the block reference has it, though the service may no longer insist."""
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        if key in _EXTERNAL and (url := inner.get("external", inner).get("url")):
            require(re.search(_EXTERNAL[key], url), f"Content creation Failed. Fix the following: Invalid {key} url.")
        if isinstance(inner, dict | list):
            check_external_media(inner)


def rich_text(items):
    """As a reply has it: with every annotation, and with neighbours of one style merged."""
    require(isinstance(items, list) and len(items) <= 100, "rich_text.length should be ≤ `100`")
    runs = []
    for item in items:
        only(item, "type", "text", "equation", "annotations")
        only(item.get("annotations", {}), *STYLES, "color")
        annotations = dict.fromkeys(STYLES, False) | {"color": "default"} | item.get("annotations", {})
        require(annotations["color"] in COLORS, "color is not one of the colors")
        if "equation" in item:
            text, url = item["equation"]["expression"], None
            require(0 < units(text) <= 1000, "equation.expression.length should be ≤ `1000`")
            run = {"type": "equation", "equation": {"expression": text}}
        else:
            only(item["text"], "content", "link")
            text, url = item["text"]["content"], (item["text"].get("link") or {}).get("url")
            require(units(text) <= 2000, "text.content.length should be ≤ `2000`")
            if url is not None:
                check_url(url)
            last = runs[-1] if runs else {}
            if last.get("type") == "text" and (last["annotations"], last["href"]) == (annotations, url):
                text = runs.pop()["plain_text"] + text
            run = {"type": "text", "text": {"content": text, "link": url and {"url": url}}}
        runs.append(run | {"annotations": annotations, "plain_text": text, "href": url})
    return runs


def block_fields(kind, sent, uploads):
    """Checks the fields that were sent, and returns them as they are kept."""
    only(sent, *FIELDS[kind])
    kept = dict(sent)
    for name in sent.keys() & {"rich_text", "caption"}:
        kept[name] = rich_text(sent[name])
    if "cells" in sent:
        require(len(sent["cells"]) <= 100, "cells.length should be ≤ `100`")
        kept["cells"] = [rich_text(cell) for cell in sent["cells"]]
    require(sent.get("color", "default") in COLORS, "color is not one of the colors")
    require(sent.get("language", "c") in LANGUAGES, "language is not one of the languages")
    require("icon" not in sent or sent["icon"]["emoji"] in EMOJI, "icon.emoji is not one of the emoji")
    require(units(sent.get("expression", "")) <= 1000, "expression.length should be ≤ `1000`")
    if "url" in sent or "external" in sent:
        check_url(sent.get("external", sent)["url"], ("http", "https"))
    if "file_upload" in sent:
        upload = uploads.get(sent["file_upload"]["id"], {})
        require(upload.get("status") == "uploaded", "The file upload is not in the uploaded state.")
        require(upload["filename"].rpartition(".")[2].lower() in SUFFIXES[kind], f"This is no file for a {kind} block.")
    return kept


def new_blocks(children, uploads, level=1, width=None):
    """Each as (type, fields, children). `width` is that of the table that they go into."""
    require(level <= 3, "children should be not present")
    require(isinstance(children, list) and len(children) <= 100, "children.length should be ≤ `100`")
    blocks = []
    for child in children:
        kind = next((key for key in child if key in FIELDS), None)
        only(child, "object", "type", kind)
        sent = dict(child[kind])
        inside = sent.pop("children", None)
        fields = FIELDS[kind] | block_fields(kind, sent, uploads)
        require(None not in fields.values(), f"{kind} lacks a required field")
        require(inside is None or kind in PARENTS, f"{kind}.children should be not present")
        require(kind != "table" or inside, "table.children should be defined")
        require(kind not in SUFFIXES or bool(fields["external"]) != bool(fields["file_upload"]), "one source is needed")
        cells = len(fields["cells"]) if kind == "table_row" else None
        require(cells == width, "Number of cells in table row must match the table width of the parent table")
        below = [] if inside is None else new_blocks(inside, uploads, level + 1, fields.get("table_width"))
        blocks.append((kind, fields, below))
    require(count(blocks) <= 1000, "a request may hold 1000 blocks")
    return blocks


def count(blocks):
    return sum(1 + count(children) for _, _, children in blocks)


def property_value(kind, sent):
    only(sent, kind)
    value = sent[kind]
    if kind == "multi_select":
        names = [option["name"] for option in value]
        require(len(names) <= 100 and len({name.lower() for name in names}) == len(names), "too many or equal options")
        require(all("," not in name and 0 < units(name) <= 100 for name in names), "Invalid select option")
    elif kind == "date" and value is not None:
        require(re.fullmatch(r"\d{4}-\d\d-\d\d(T.+)?", value["start"]), "date.start should be a valid ISO 8601 date")
        value = {"end": None, "time_zone": None} | value
    return rich_text(value) if kind in ("title", "rich_text") else value
