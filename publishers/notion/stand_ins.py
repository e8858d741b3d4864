"""What is shown in place of a block or a property that Notion refuses for reasons of its own.

Its firewall takes some text for an attack, and it checks the URLs of media against lists that change. Neither can be
foreseen, so the real thing is sent first. What was refused is logged by its hash, and is not sent again.
"""

import posixpath
from collections.abc import Mapping

from publishers.notion.document import Block, Column, TextRun
from publishers.notion.limits import split_runs
from publishers.notion.wire import MARKER, BlockNode, Json, block_fields, column_hash, column_value, plain_text, urls_in

Refusals = dict[str, str]  # Notion's reason, by the hash of a block or of a property's value

_PLACEHOLDER = TextRun("(Notion refused this text.)", ("italic",))
_PLACEHOLDER_BLOCKS = ("code", "equation")  # these would take the placeholder for code or TeX


def simplify(node: BlockNode, reason: str) -> bool:
    """Turn a refused block into a plainer one, which keeps its children. Return False if there is none."""
    block = _stand_in(node)
    plainer = block and BlockNode.of(block.type, block_fields(block, lambda run: run.url))
    if not plainer or plainer.block_hash == node.block_hash:
        return False
    node.refused[node.block_hash] = reason
    node.type, node.type_key, node.fields, node.file = plainer.type, plainer.type_key, plainer.fields, ""
    node.content_hash, node.link_hash = plainer.content_hash, plainer.link_hash
    return True


def avoid_refused(node: BlockNode, known: Mapping[str, str]) -> None:
    """Simplify a block for as long as it is one that Notion has refused before."""
    while node.block_hash in known and simplify(node, known[node.block_hash]):
        pass


def stand_in_value(value: Json) -> Json:
    """Return the value that a property gets if Notion refuses this one."""
    if "multi_select" in value:
        return column_value(Column("multi_select", []), str)
    if "date" in value:
        return column_value(Column("date", []), str)
    return {kind: [{"text": {"content": _PLACEHOLDER.text}}] for kind in value}


def value_key(name: str, value: Json) -> str:
    """Return the key under which the refusal of a property's value is kept."""
    return f"{column_hash(value)} {name}"


def _stand_in(node: BlockNode) -> Block | None:
    """Return the next thing to try: a file's name, a medium's link, the text without its links, or a placeholder."""
    fields = node.fields
    caption = plain_text(fields.get("caption", []))
    if node.type_key == MARKER or node.type in ("divider", "table"):
        return None
    if node.file:
        return _paragraph(TextRun(posixpath.basename(node.file) + (f": {caption}" if caption else "")))
    if url := (fields.get("external") or fields).get("url"):
        return _paragraph(TextRun(caption or url, url=url))
    if node.type in _PLACEHOLDER_BLOCKS:
        return _paragraph(_PLACEHOLDER)
    cells = fields.get("cells") or [fields["rich_text"]]
    if urls_in(fields):
        texts = [split_runs([TextRun(plain_text(cell))])[0] for cell in cells]
    else:
        texts = [[_PLACEHOLDER], *([] for _ in cells[1:])]
    options: Json = {name: fields[name] for name in ("checked", "color") if name in fields}
    return Block(node.type, cells=texts) if node.type == "table_row" else Block(node.type, texts[0], options)


def _paragraph(run: TextRun) -> Block:
    return Block("paragraph", split_runs([run])[0])
