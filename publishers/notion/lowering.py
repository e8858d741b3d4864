"""Lowers a page's public token tree and front matter to Notion's blocks and columns. It knows no id in Notion."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import groupby

from markdown_it.token import Token
from msgspec.structs import replace

from compiler.document.kinds import UnknownKind, callout_family, is_checked
from compiler.document.packing import unpack_tokens
from compiler.document.page import Piece, Property, Syntax
from compiler.document.tree import Parts, Tree, block_end, fence_language
from compiler.document.typesetting import is_formula
from compiler.engine.hashing import digest
from compiler.link.embeds import ExpandedPage
from compiler.markdown.parser import parse
from compiler.problems import Problem
from publishers.notion.document import (
    DATE,
    PATH,
    RESULT_ORIGIN,
    SUMMARY,
    SUMMARY_ORIGIN,
    TAGS,
    TITLE,
    Block,
    Column,
    LoweredPage,
    LoweringInput,
    NotionLayout,
    PageManifest,
    Place,
    TextRun,
    column_for,
    is_listed,
    label,
    property_origin,
    runs_in,
    walk_blocks,
)
from publishers.notion.inline import InlineLowering, equation_of, link_to
from publishers.notion.limits import MAX_ITEMS, MAX_OPTION, fit_blocks, language, split_runs, usable_url, utf16_length
from publishers.notion.toggles import nest_toggles

_COLUMN_BYTES = 25_000  # so that a page's columns fit in one request together
_LINE_STARTS = {"paragraph": [], "bulleted_list_item": [TextRun("• ")]}  # of blocks that become lines of a text
_CALLOUT_COLORS = {
    "green": ("success", "tip"),
    "yellow": ("question",),
    "orange": ("warning",),
    "red": ("failure", "danger", "bug"),
    "purple": ("example",),
    "gray": ("quote",),
}
# Notion checks an emoji against a list that it does not publish. These are known to be on it.
_CALLOUT_ICONS = {"success": "👍", "example": "🚀"}


def lower_page(syntax: Syntax, layout: NotionLayout, source: LoweringInput) -> LoweredPage:
    """Lower a page's body, and as much of its front matter as the layout shows."""
    tree_of = cache(lambda path: parse(syntax, source.notes[path]))
    lowering = BlockLowering(source.page, tree_of, " " if syntax.strict_line_breaks else "\n")
    preface = _cover(source, lowering.inline())
    body = lowering.lower()
    if source.opens_with_title and body and not any(run.url or run.page for run in body[0].text):
        del body[0]  # Notion shows the title itself

    columns = {TITLE: Column("title", [TextRun(source.meta.title)])}
    if layout == "database":
        columns |= _columns(source)
    else:
        preface += _front_matter(source)
    for name, column in columns.items():
        kept, rest = _fit_column(column)
        columns[name] = kept
        if rest:
            preface.append(_property_line(f"{name}, continued", rest))

    blocks = fit_blocks(preface + body)
    runs = [*runs_in(blocks), *(run for column in columns.values() for run in column.runs)]
    links = sorted({(run.page, run.anchor) for run in runs if run.page})
    files = sorted({block.file for block in walk_blocks(blocks)} - {""})
    filled = {name: column for name, column in columns.items() if column.runs}
    manifest = PageManifest(source.meta.title, digest(columns, _without_lines(blocks)), links, files, _labels(filled))
    return LoweredPage(manifest, filled, blocks, problems=list(dict.fromkeys(lowering.problems)))


def _without_lines(blocks: list[Block]) -> list[Block]:
    """Return the blocks as Notion sees them, to which it makes no difference where in the note they stand."""
    return [replace(block, line=0, place=None, children=_without_lines(block.children)) for block in blocks]


def _labels(columns: dict[str, Column]) -> list[str]:
    tags = columns[TAGS].runs if TAGS in columns else []
    return [*(label(name) for name in columns if is_listed(name)), *(label(TAGS, tag.text) for tag in tags)]


def _cover(source: LoweringInput, inline: InlineLowering) -> list[Block]:
    cover = source.cover
    if cover and (url := usable_url(cover.url, ("http", "https"))):
        return [Block("image", options={"external": {"url": url}})]
    if cover and cover.reference is not None and source.page.targets[cover.reference].kind == "file":
        inline.show_file(source.page.targets[cover.reference])
    return inline.lower([])


def _front_matter(source: LoweringInput) -> list[Block]:
    values = ((each.name, _values(source, each)) for each in source.properties)
    lines = [replace(_property_line(name, runs), origin=property_origin(name)) for name, runs in values if runs]
    if tags := source.notes[source.page.path].tags:  # the others are in the text
        lines.append(_property_line(TAGS, [TextRun(" ".join(f"#{tag}" for tag in tags))]))
    if source.description.is_summary:
        text = [TextRun(f"{SUMMARY}: ", ("bold",)), TextRun(source.description.labelled)]
        lines.append(replace(_callout_block("quote", text, []), origin=SUMMARY_ORIGIN))
    return lines


def _columns(source: LoweringInput) -> dict[str, Column]:
    # Options hold no comma, and two may not differ in case alone.
    tags = dict.fromkeys(tag.lower().replace(",", " ") for tag in source.meta.tags)
    return {
        PATH: Column("rich_text", [TextRun(source.page.path)]),
        TAGS: Column("multi_select", list(map(TextRun, tags))),
        DATE: Column("date", [TextRun(source.meta.created[:10])]),
        SUMMARY: Column("rich_text", [TextRun(source.description.labelled)]),
        **{column_for(each.name): Column("rich_text", _values(source, each)) for each in source.properties},
    }


def _fit_column(column: Column) -> tuple[Column, list[TextRun]]:
    """Return as much of a value as a column holds, and the rest as text."""
    if column.type == "multi_select":
        short = [run for run in column.runs if utf16_length(run.text) <= MAX_OPTION][:MAX_ITEMS]
        return Column(column.type, short), [TextRun(f"#{run.text} ") for run in column.runs if run not in short]
    first, *rest = split_runs(column.runs, _COLUMN_BYTES)
    return Column(column.type, first), [run for more in rest for run in more]


def _values(source: LoweringInput, listed: Property) -> list[TextRun]:
    def run(piece: Piece) -> TextRun:
        link = TextRun("") if piece.reference is None else link_to(source.page.targets[piece.reference])
        return TextRun(piece.text, url=usable_url(piece.url) or "", page=link.page, anchor=link.anchor)

    return [each for value in listed.values for each in (TextRun(", "), *map(run, value))][1:]


def _property_line(name: str, runs: list[TextRun]) -> Block:
    return Block("paragraph", [TextRun(f"{name}: ", ("bold",)), *runs], {"color": "gray"})


def _callout_block(family: str, text: list[TextRun], children: list[Block]) -> Block:
    color = next((color for color, families in _CALLOUT_COLORS.items() if family in families), "blue")
    icon = {"emoji": _CALLOUT_ICONS.get(family, "💡")}
    return Block("callout", text, {"color": f"{color}_background", "icon": icon}, children)


class BlockLowering:
    """Lowers the block tokens of one page, or of one embedded part of a page."""

    def __init__(self, page: ExpandedPage, tree_of: Callable[[str], Tree], soft_break: str) -> None:
        self.problems: list[Problem] = []
        self._page, self._tree_of, self._soft_break = page, tree_of, soft_break
        self._tree = tree_of(page.path)
        self._line = 0

    def lower(self) -> list[Block]:
        """Return the blocks of the page or the part, with the notes that it embeds in their places."""
        tokens = self._tree.tokens
        return self._blocks(Parts(tokens).select(self._page.anchor) if self._page.anchor else tokens)

    def inline(self) -> InlineLowering:
        """Return a fresh lowering for inline tokens of this page."""
        return InlineLowering(self._page, self._soft_break, self._warn)

    def _warn(self, message: str) -> None:
        self.problems.append(Problem("not-in-notion", message, self._tree.source_line(self._line)))

    def _blocks(self, tokens: list[Token]) -> list[Block]:
        blocks: list[Block] = []
        for first, inside in _siblings(tokens):
            self._line = first.map[0] if first.map else self._line
            line = self._tree.source_line(self._line)
            made = self._placed(first, self._branch(first, inside) if first.nesting else self._leaf(first))
            blocks += [block if block.line else replace(block, line=line) for block in made]
        return nest_toggles(blocks)

    def _placed(self, opening: Token, blocks: list[Block]) -> list[Block]:
        """Give the blocks that a node became its anchors and its lines. Those of an included file get no lines."""
        if opening.map and not self._tree.origin(opening.map[0]):
            first, end = opening.map
            place = Place(self._page.path, self._tree.source_line(first), self._tree.source_line(max(first, end - 1)))
            for block in blocks:
                if block.place is None or (len(blocks) == 1 and not block.origin and opening.type != "paragraph_open"):
                    block.place = place
        return _with_anchors(opening, blocks)

    def _branch(self, opening: Token, inside: list[Token]) -> list[Block]:
        """Lower a node that holds others. A list lowers its own items, and a table its own rows."""
        match opening.type:
            case "paragraph_open" | "callout_title_open" | "th_open" | "td_open":
                return self._blocks(inside)
            case "heading_open":
                text, media = self._text_and_media(inside[0])
                return [Block(f"heading_{min(int(opening.tag[1]), 4)}", text), *media]
            case "blockquote_open":
                return [_container("quote", self._blocks(inside))]
            case "callout_open":
                return [self._callout(opening, inside)]
            case "tabs_open":
                return self._blocks(inside)
            case "tab_open":
                title, media = self._bold(inside[1])
                return [Block("toggle", title, children=media + self._blocks(inside[3:]))]
            case "definition_list_open":
                return self._definitions(inside)
            case "bullet_list_open" | "ordered_list_open":
                return list(self._list(opening, inside))
            case "table_open":
                return self._table(inside)
            case "footnote_block_open":
                return [Block("divider"), *self._blocks(inside)]
            case "footnote_open":
                return [_labelled(f"[{opening.meta['id'] + 1}] ", self._blocks(inside))]
        raise UnknownKind(opening.type)

    def _leaf(self, token: Token) -> list[Block]:
        """Lower a node that is a single token."""
        match token.type:
            case "inline" | "html_block":
                return self.inline().lower(token.children or [])
            case "math_block" | "fence" if is_formula(token):
                return self._equation(token)
            case "fence" | "code_block":
                return _code(token)
            case "embed":
                return self._embed(token)
            case "hr":
                return [Block("divider")]
            case "footnote_anchor":  # Notion's footnotes have no links back
                return []
        raise UnknownKind(token.type)

    def _equation(self, token: Token) -> list[Block]:
        tex, is_equation = equation_of(token, self._warn)
        if not is_equation:
            return [Block("code", [TextRun(tex)], {"language": "latex"})]
        return [Block("equation", options={"expression": tex})] if tex else []

    def _embed(self, token: Token) -> list[Block]:
        part = self._page.embeds.get(token.meta["reference"])
        if part is None:
            return self.inline().lower([token])
        target = self._page.targets[token.meta["reference"]]
        lowering = BlockLowering(part, self._tree_of, self._soft_break)
        is_result = target.kind == "query"
        blocks = lowering._blocks(unpack_tokens(part.packed_tokens)) if is_result else lowering.lower()
        if target.title:
            blocks.insert(0, Block("paragraph", [replace(link_to(target), text=target.title, styles=("bold",))]))
        for block in walk_blocks(blocks):
            block.line = 0
            block.anchors, block.origin = [], RESULT_ORIGIN if is_result else block.origin or part.path
        return blocks

    def _text_and_media(self, inline: Token) -> tuple[list[TextRun], list[Block]]:
        """Lower tokens for a place that holds only text. Return that text, and the blocks to follow it."""
        blocks = nest_toggles(self._leaf(inline))
        lines = [block for block in blocks if block.type in _LINE_STARTS]
        text = [run for block in lines for run in (TextRun("\n"), *_LINE_STARTS[block.type], *block.text)]
        return text[1:], [block for block in blocks if block.type not in _LINE_STARTS]

    def _bold(self, inline: Token) -> tuple[list[TextRun], list[Block]]:
        text, media = self._text_and_media(inline)
        return [
            run if run.is_math else replace(run, styles=tuple(sorted({*run.styles, "bold"}))) for run in text
        ], media

    def _definitions(self, inside: list[Token]) -> list[Block]:
        """Lower each term to a bold paragraph, with its definitions indented under it."""
        blocks: list[Block] = []
        for first, content in _siblings(inside):
            if first.type == "term_open":
                text, media = self._bold(content[0])
                blocks += _with_anchors(first, self._placed(content[0], [Block("paragraph", text, children=media)]))
            else:
                (blocks[-1].children if blocks else blocks).extend(self._blocks(content))
        return blocks

    def _callout(self, opening: Token, inside: list[Token]) -> Block:
        title, media = self._bold(inside[1])
        block = _callout_block(callout_family(opening.info), title, media + self._blocks(inside[3:]))
        if opening.markup == "-":  # a callout cannot fold, and this one is meant to hide its content at first
            return replace(block, type="toggle", options={"color": block.options["color"]})
        return block

    def _list(self, opening: Token, inside: list[Token]) -> Iterator[Block]:
        start = int(opening.attrs.get("start", 1))
        if start != 1:
            self._warn(f"Notion's lists start at 1, so this one, which starts at {start}, is numbered as text")
        for number, (item, content) in enumerate(_siblings(inside), start):
            blocks = self._blocks(content)
            if "task" in item.meta:
                block = _to_do(item.meta["task"], blocks)
            elif start != 1:
                block = _labelled(f"{number}. ", blocks)
            else:
                block = _container("numbered_list_item" if opening.tag == "ol" else "bulleted_list_item", blocks)
            yield from self._placed(item, [block])

    def _cell(self, inline: Token, row: Block) -> tuple[list[TextRun], list[Block]]:
        """Lower a cell. A row has one origin, so it takes one note's text, and other embeds follow the table."""
        text: list[TextRun] = []
        following: list[Block] = []
        media: list[Block]
        for is_note, run in groupby(inline.children or [], self._shows_note):
            tokens = list(run)
            blocks = [block for token in tokens for block in self._embed(token)] if is_note else []
            origins = {block.origin for block in blocks} | ({row.origin} - {""})
            if (
                blocks
                and len(origins) == 1
                and all(block.type == "paragraph" and not block.children for block in blocks)
            ):
                row.origin = blocks[0].origin
                more, media = [run for block in blocks for run in (TextRun("\n"), *block.text)][1:], []
            else:
                more, media = self._text_and_media(inline.copy(children=tokens))
                media += blocks
            text += [TextRun(" "), *more] if text and more else more
            following += media
        return text, following

    def _shows_note(self, token: Token) -> bool:
        return token.type == "embed" and token.meta["reference"] in self._page.embeds

    def _table(self, inside: list[Token]) -> list[Block]:
        rows, following = self._rows(inside)
        options = {"table_width": len(rows[0].cells), "has_column_header": True}
        return [Block("table", options=options, children=rows), *following]

    def _rows(self, inside: list[Token]) -> tuple[list[Block], list[Block]]:
        """Return a table's rows, and the blocks that no cell can hold."""
        rows: list[Block] = []
        following: list[Block] = []
        for token in inside:
            if token.type == "tr_open":
                row = Block("table_row", line=self._tree.source_line(token.map[0]) if token.map else 0)
                rows += self._placed(token, [row])
            elif token.type == "inline":
                text, media = self._cell(token, rows[-1])
                rows[-1].cells.append(text or [TextRun(", ".join(map(_name, media)))])
                following += media
            elif token.type == "embed":  # a part of a query's long table
                part = self._page.embeds[token.meta["reference"]]
                lowering = BlockLowering(part, self._tree_of, self._soft_break)
                more, media = lowering._rows(unpack_tokens(part.packed_tokens))
                rows += more
                following += media
        return rows, following


def _siblings(tokens: list[Token]) -> Iterator[tuple[Token, list[Token]]]:
    """Yield each outermost block's opening token, with the tokens inside it."""
    start = 0
    while start < len(tokens):
        end = block_end(tokens, start)
        yield tokens[start], tokens[start + 1 : end]
        start = end + 1


def _with_anchors(opening: Token, blocks: list[Block]) -> list[Block]:
    if blocks:
        blocks[0].anchors += [name for key in ("id", "block_id") if isinstance(name := opening.meta.get(key), str)]
    return blocks


def _code(fence: Token) -> list[Block]:
    """Lower code. Its title is a line above it, and its marked lines are highlighted."""
    marked = set(fence.meta.get("marked_lines", ()))
    lines = enumerate(fence.content.removesuffix("\n").splitlines(keepends=True) or [""], 1)
    runs = [
        TextRun("".join(line for _, line in group), color="yellow_background" if is_marked else "default")
        for is_marked, group in groupby(lines, lambda line: line[0] in marked)
    ]
    code = Block("code", runs, {"language": language(fence_language(fence))})
    return [Block("paragraph", [TextRun(title, ("bold",))]), code] if (title := fence.meta.get("title")) else [code]


def _container(kind: str, content: list[Block]) -> Block:
    """Return a block that holds the content. An opening paragraph becomes the block's own text."""
    if content and content[0].type == "paragraph" and not content[0].children and not content[0].origin:
        return replace(content[0], type=kind, children=content[1:])
    return Block(kind, children=content)


def _to_do(mark: str, content: list[Block]) -> Block:
    """Return a task. Notion has only two states, so any other is written before the text."""
    block = _container("to_do", content)
    state = [] if mark in " xX" else [TextRun(f"[{mark}] ")]
    return replace(block, text=state + block.text, options={"checked": is_checked(mark)})


def _labelled(label: str, content: list[Block]) -> Block:
    block = _container("paragraph", content)
    return replace(block, text=[TextRun(label), *block.text])


def _name(media: Block) -> str:
    return "".join(run.text for run in media.text) or media.file.rpartition("/")[2] or f"[{media.type}]"
