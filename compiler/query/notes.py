"""Reads what queries can ask of one public note: its tags, typed front matter, inline fields, list items and links."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from compiler.document.page import Reference
from compiler.document.tree import Token, Tree, visible_text
from compiler.link.resolver import Target
from compiler.markdown.parser import parse
from compiler.markdown.rules.links import WIKILINK, split_wikilink, wiki_reference
from compiler.markdown.rules.queries import without_inline_queries
from compiler.problems import OverLimit
from compiler.query.facts import FIELD, FIELDS, ITEMS, LINKS, TAGS, TARGETS, FactSources, FileFacts
from compiler.query.fields import field_name, index_terms, inline_fields, item_fields
from compiler.query.labels import HiddenNames, Resolve, public_anchor, shown_value
from compiler.query.wiki import Field, ListItem, WrittenLink
from compiler.source.front_matter import is_public_key, without_origin
from compiler.source.front_matter_repair import read_with_repairs
from compiler.source.front_matter_syntax import BadFrontMatter, Pairs, RawFrontMatter, Scalar, split
from compiler.source.patterns import with_folders
from compiler.source.public_text import public_text

# YAML 1.2's spellings, which Obsidian follows. So `no` and `12:30` are text.
_CONSTANTS = (
    {"": None} | dict.fromkeys(("true", "True", "TRUE"), True) | dict.fromkeys(("false", "False", "FALSE"), False)
)
_NUMBER = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")

_LIST_ITEM = re.compile(r"(?m)^[ \t>]*+(?:[-*+]|\d++[.)])[ \t]")
# A comment in TeX, a browser's comment, or HTML in a footnote. These are cut from tokens, and not from their source.
_MAY_HIDE = re.compile(r"\$[^$%]*+%[^$]*+\$|<[!?]|\^\[[^<]*+<")

LinkReader = Callable[[int], WrittenLink | None]  # takes the number of one of the page's references
NameRemover = Callable[[str], str | None]  # as `HiddenNames.removed_from`


def _tags(wiki: FactSources, path: str) -> FileFacts:
    references = wiki.pages.compiled[path].references
    tags = list(dict.fromkeys(reference.name for reference in references if reference.kind == "tag"))
    return FileFacts({"tags": tags}, {"tags": {name for tag in tags for name in with_folders(tag.lower())}})


def _fields(wiki: FactSources, path: str) -> FileFacts:
    parts = split(wiki.sources.files.text(path))
    fields = _front_matter_fields(wiki, path, parts.front_matter)
    if "::" in parts.body:
        fields += inline_fields(*_read_note(wiki, path, lambda _: None))
    facts, properties = FileFacts(), wiki.properties.get()
    for field in fields:
        name = FIELD + field_name(field.key)
        if name in facts.values:
            facts.values[name].append(field)
            facts.terms[name] |= index_terms(field)
        else:
            facts.values[name], facts.terms[name] = [field], index_terms(field)
        if not (field.inline or is_public_key(field.key, properties)):
            facts.hidden.add(name)
    facts.values["names"] = [name.removeprefix(FIELD) for name in facts.values]
    return facts


def _items(wiki: FactSources, path: str) -> FileFacts:
    if not _LIST_ITEM.search(split(wiki.sources.files.text(path)).body):
        return FileFacts()
    _, items = _read_note(wiki, path, _links_in_text(wiki, path).get)
    return FileFacts({"items": items})


def _links(wiki: FactSources, path: str) -> FileFacts:
    in_front_matter = _links_in_front_matter(wiki, path)
    in_text = sorted(_links_in_text(wiki, path).values(), key=lambda link: link.embed)
    is_public = all(_is_public(wiki, link) for link in in_front_matter)
    return FileFacts({"links": in_front_matter + in_text}, hidden=set() if is_public else {"links"})


def _targets(wiki: FactSources, path: str) -> FileFacts:
    resolve, targets = wiki.links.resolver.resolve, wiki.links.linked[path].targets
    links = [(link, resolve(path, wiki_reference(link.target), [])) for link in _links_in_front_matter(wiki, path)]
    links += [(link, targets[number]) for number, link in _links_in_text(wiki, path, with_labels=False).items()]
    facts = FileFacts()
    for link, target in links:
        name = "shown links" if _is_public(wiki, link) else "unlisted links"
        facts.terms.setdefault(name, set()).add(target.path or link.target.partition("#")[0])
    return facts


NOTE_READERS = {
    TAGS: _tags,
    FIELDS: _fields,
    ITEMS: _items,
    LINKS: _links,
    TARGETS: _targets,
}


def _resolver(wiki: FactSources, path: str) -> Resolve:
    return lambda reference: wiki.links.resolver.resolve(path, reference, [])


def _read_note(wiki: FactSources, path: str, link: LinkReader) -> tuple[list[str], list[ListItem]]:
    tree = parse(wiki.pages.syntax.get(), wiki.pages.note(path))
    return _read_text(tree, link, HiddenNames(tree, _resolver(wiki, path)).removed_from)


def inline_keys(tree: Tree) -> list[str]:
    """Return the key of each inline field that a query can read in a note's text, with those of its tasks."""
    lines, items = _read_text(tree, lambda _: None, lambda source: source)
    of_tasks = (field for item in items if item.status is not None for field in item_fields(item))
    return [field.key for field in (*inline_fields(lines, items), *of_tasks)]


def _is_public(wiki: FactSources, link: WrittenLink) -> bool:
    return link.key is None or is_public_key(link.key, wiki.properties.get())


def _links_in_front_matter(wiki: FactSources, path: str) -> list[WrittenLink]:
    raw = split(wiki.sources.files.text(path)).front_matter
    if raw.text.count("]") < 2 and "\\" not in raw.text:  # a bracket can also be written as an escape
        return []
    return [link for field in _front_matter_fields(wiki, path, raw) for link in _links_in(field.key, field.shown.value)]


def _links_in_text(wiki: FactSources, path: str, *, with_labels: bool = True) -> dict[int, WrittenLink]:
    """Return the links in a note's text, by the numbers of their references."""
    text = wiki.sources.files.text(path)
    lines, lines_above_body = text.split("\n") if with_labels else [], split(text).lines_above_body
    pairs = zip(wiki.pages.compiled[path].references, wiki.links.linked[path].targets, strict=True)
    return {
        number: link
        for number, (reference, target) in enumerate(pairs)
        if reference.line > lines_above_body and (link := _written_link(reference, target, lines))
    }


def _front_matter_fields(wiki: FactSources, path: str, raw: RawFrontMatter) -> list[Field]:
    """Return each key with its typed value. Front matter that cannot be read has none, and is reported elsewhere."""
    try:
        pairs, _ = read_with_repairs(raw)
    except (BadFrontMatter, OverLimit):
        return []
    properties, resolve = wiki.properties.get(), _resolver(wiki, path)
    fields = []
    for key, value in _typed_pairs(without_origin(pairs, properties)).items():
        if is_public_key(key, properties):
            shown = shown_value(value, resolve)
            filters_read_more = wiki.reads_unlisted_keys and shown != value
            fields.append(Field(key, value, without_names=shown) if filters_read_more else Field(key, shown))
        elif wiki.reads_unlisted_keys:
            fields.append(Field(key, value))
    return fields


def _typed_pairs(pairs: Pairs) -> dict[str, object]:
    return {name: _typed(value) for key, value in pairs if (name := public_text(str(key)))}


def _typed(value: object) -> object:
    if isinstance(value, Pairs):
        return _typed_pairs(value)
    if isinstance(value, list):
        return [_typed(item) for item in value]
    text = public_text(str(value))
    if isinstance(value, Scalar) and value.is_plain:
        return float(text) if _NUMBER.fullmatch(text) else _CONSTANTS.get(text, text)
    return text


def _links_in(key: str, value: object) -> Iterator[WrittenLink]:
    """Yield the links in a key's value. As in Obsidian, a text counts only if all of it is one link."""
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _links_in(key, item)
    elif isinstance(value, str) and value.endswith("]]") and (link := WIKILINK.fullmatch(value)):
        target, label = split_wikilink(link[2])
        yield WrittenLink(target, label or None, key=key)


def _written_link(reference: Reference, target: Target, lines: Sequence[str]) -> WrittenLink | None:
    """Return a link of a note's text, with as much of it as the page shows. A label is looked for in `lines`."""
    if reference.kind not in ("link", "embed") or target.kind in ("folder", "query"):
        return None
    if (anchor := public_anchor(reference, lambda _: target)) is None:
        return None
    name = reference.name if reference.wiki and reference.name else target.path or reference.name
    written = f"{name}#{anchor}" if anchor else name
    label = reference.label or (_label(reference, lines[min(reference.line, len(lines)) - 1]) if lines else "")
    return WrittenLink(written, label or None, reference.kind == "embed")


def _label(reference: Reference, line: str) -> str:
    for link in WIKILINK.finditer(line) if "|" in line else ():
        target, label = split_wikilink(link[2])
        # The line still has its private parts, and the sentence has not.
        if target.partition("#")[0].strip() == reference.name and label in reference.sentence:
            return label
    return ""


def _read_text(tree: Tree, link: LinkReader, remove_names: NameRemover) -> tuple[list[str], list[ListItem]]:
    """Return the public lines that stand outside lists, and the items of the lists."""
    lines: list[str] = []
    items: list[ListItem] = []
    opened: list[ListItem] = []
    heading, previous, line = None, None, 0
    for index, token in enumerate(tree.tokens):
        if token.type == "list_item_open":
            opened.append(_item(tree.tokens[index : index + 3], line, opened, heading, link, remove_names))
            items.append(opened[-1])
            line += items[-1].text.count("\n") + 1
        elif token.type == "list_item_close":
            opened.pop()
        elif token.type == "heading_open":
            heading = visible_text(tree.tokens[index + 1].children)
        elif token.type in ("inline", "fence", "code_block") and not opened:
            # A paragraph is split around an embedded note, and each part has the source of the whole.
            if (source := _source(token, remove_names)) != previous or not _follows_embed(tree, index):
                lines += source.splitlines()
            previous = source
    return lines, items


def _follows_embed(tree: Tree, inline: int) -> bool:
    return inline > 1 and tree.tokens[inline - 2].type == "embed"


def _item(
    tokens: list[Token],
    line: int,
    outer: list[ListItem],
    heading: str | None,
    link: LinkReader,
    remove_names: NameRemover,
) -> ListItem:
    """Return the item that starts with these tokens."""
    opening, *following = tokens
    inline = following[1] if following[0].type == "paragraph_open" else Token("inline", "", 0)
    numbers = [child.meta["reference"] for child in inline.children or () if "reference" in child.meta]
    return ListItem(
        line=line,
        text=_source(inline, remove_names),
        symbol=opening.info + opening.markup,
        status=opening.meta.get("task"),
        parent=outer[-1].line if outer else None,
        list_line=outer[0].line if outer else line,
        heading=heading,
        block_id=opening.meta.get("id", "").removeprefix("^") or None,
        links=list(filter(None, map(link, numbers))),
    )


def _source(block: Token, remove_names: NameRemover) -> str:
    """Return a block as it was typed or, if that has anything which the page hides, only the text that is shown."""
    if block.type != "inline":
        return block.content
    source = None if "is_cut" in block.meta or _MAY_HIDE.search(block.content) else remove_names(block.content)
    if source is None:
        runs = groupby(block.children or (), lambda child: child.type.endswith("break"))
        return "\n".join(visible_text(list(run)) for is_break, run in runs if not is_break)
    return without_inline_queries(source)
