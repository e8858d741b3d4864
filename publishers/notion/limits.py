"""Notion's size limits, and splitting what exceeds them. Text is counted in UTF-16 code units."""

from collections.abc import Iterator
from itertools import groupby, zip_longest

import msgspec
from msgspec.structs import replace

from publishers.notion.document import Block, Run

MAX_TEXT = 2000  # of a run, and of a URL
MAX_EQUATION = 1000
MAX_OPTION = 100
MAX_ITEMS = 100  # in any list
MAX_REQUEST_LEVELS = 3
MAX_REQUEST_BLOCKS = 1000
MAX_REQUEST_BYTES = 480_000  # leaves room for what surrounds the blocks

_MAX_BLOCK_BYTES = 400_000
_RUN_BYTES = 200  # the most that a run's styles and its link to a page add on the wire
_COLUMNS_PER_TABLE = 25  # with more, a row that has one full run in each cell could exceed a request


def units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def pieces(text: str, limit: int) -> Iterator[str]:
    start = 0
    while start < len(text):
        piece = text[start : start + limit]
        while (excess := units(piece) - limit) > 0:
            piece = piece[: -((excess + 1) // 2)]
        yield piece
        start += len(piece)


def portions(runs: list[Run], budget: int = _MAX_BLOCK_BYTES) -> list[list[Run]]:
    """The text, in as few lists as can each be sent. There is always one."""
    found: list[list[Run]] = [[]]
    spent = 0
    for run in _evened(runs):
        cost = _cost(run)
        if found[-1] and (len(found[-1]) == MAX_ITEMS or spent + cost > budget):
            found.append([])
            spent = 0
        found[-1].append(run)
        spent += cost
    return found


def fit(blocks: list[Block]) -> list[Block]:
    return [part for block in blocks for part in (_tables(block) if block.type == "table" else _parts(block))]


def _cost(run: Run) -> int:
    return len(msgspec.json.encode((run.text, run.url))) + _RUN_BYTES


def _evened(runs: list[Run]) -> Iterator[Run]:
    """Neighbours of one style are joined, as Notion would join them, and then cut to length."""
    for look, alike in groupby(runs, lambda run: replace(run, text="")):
        texts = [run.text for run in alike if run.text]
        for text in texts if look.is_math else pieces("".join(texts), MAX_TEXT):
            yield replace(look, text=text)


def _parts(block: Block) -> list[Block]:
    first, *rest = portions(block.text)
    whole = replace(block, text=first, children=fit(block.children))
    if block.type == "code":
        return [whole, *(replace(block, text=text, anchors=[]) for text in rest)]
    more = [Block("paragraph", text, origin=block.origin) for text in rest]
    if block.type.endswith("_item") or block.children:  # a paragraph beside an item would restart the numbering
        return [replace(whole, children=more + whole.children)]
    return [whole, *more]


def _tables(table: Block) -> Iterator[Block]:
    """A cell that is too long goes on in the next row, and a table that is too wide in a second table."""
    width = table.options["table_width"]
    heaviest = max(sum(_cost(run) for cell in row.cells for run in cell) for row in table.children)
    step = MAX_ITEMS if heaviest < _MAX_BLOCK_BYTES / 2 else _COLUMNS_PER_TABLE
    for start in range(0, width, step):
        rows = []
        for row in table.children:
            cells = row.cells[start : start + step]
            budget = _MAX_BLOCK_BYTES // (1 if step == MAX_ITEMS else len(cells))
            lines = zip_longest(*(portions(cell, budget) for cell in cells))
            rows += [replace(row, cells=[cell or [] for cell in line]) for line in lines]
        yield replace(table, options=table.options | {"table_width": min(step, width - start)}, children=rows)
