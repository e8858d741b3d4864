"""What a person does to text in Notion's editor, which keeps the styles around the cursor."""

import re

from tests.notion.rules import FIELDS, rich_text
from tests.notion.workspace import PERSON


def run(text, *styles, url=None, color="default"):
    annotations = dict.fromkeys(styles, True) | {"color": color}
    return {"text": {"content": text, "link": url and {"url": url}}, "annotations": annotations}


def runs_of(item):
    cells = item.fields.get("cells") or [item.runs]
    return [each for cell in cells for each in cell if each["type"] == "text"]


def words_in(item):
    """Each word of three letters or more, as its run and its match."""
    return [(each, word) for each in runs_of(item) for word in re.finditer(r"[^\W\d_]{3,}", each["plain_text"])]


def type_over(item, each, start, end, text):
    each["plain_text"] = each["text"]["content"] = each["plain_text"][:start] + text + each["plain_text"][end:]
    item.edited_by = PERSON


def retype(item, old, new):
    each = next(each for each in runs_of(item) if old in each["plain_text"])
    start = each["plain_text"].index(old)
    type_over(item, each, start, start + len(old), new)


def set_fields(item, **fields):
    item.fields, item.edited_by = item.fields | fields, PERSON


def restyle(item, *runs):
    set_fields(item, rich_text=rich_text([run(each) if isinstance(each, str) else each for each in runs]))


def add(notion, kind, *runs, after=None, inside=None, **fields):
    """Adds a block after another, or else first in a page or a block."""
    parent = inside or after.parent
    text = rich_text([run(each) if isinstance(each, str) else each for each in runs])
    fields = FIELDS[kind] | ({"rich_text": text} if "rich_text" in FIELDS[kind] else {}) | fields
    return notion.make(kind, fields, parent, PERSON, parent.children.index(after) + 1 if after else 0)
