"""What is said when a person's work in Notion stands in the way of a change."""

import shlex

from compiler.problems import Problem
from publishers.notion.comparing.nodes import Node
from publishers.notion.wire import page_url

EDITED_THERE, TRASHED_THERE = "edited-there", "trashed-there"


class Trashed(Exception):
    """The page is in the trash, or out of the integration's reach."""


def deed(node: Node, page_id: str) -> str:
    """With a link and no quotation, since messages end up in CI logs."""
    kind = "sub-page" if node.type == "child_page" else "block"
    return f"{node.work.value if node.work else 'changed'} a {kind} ({page_url(page_id, node.id)})"


def left_alone(key: str, what: str) -> Problem:
    message = f"someone {what} in Notion, so the page is left alone; pass --overwrite {shlex.quote(key)} to go ahead"
    return Problem(EDITED_THERE, message, path=key, severity="error")


def in_trash(key: str) -> Problem:
    message = f"someone trashed this page in Notion, or unshared it; pass --overwrite {shlex.quote(key)} to restore it"
    return Problem(TRASHED_THERE, message, path=key, severity="error")
