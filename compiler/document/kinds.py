"""The closed set of node kinds that a page is made of.

A kind is named by the type of a node's first token. One that ends in `_open` holds other nodes, up to the matching
`_close` token. Any other syntax is lowered to these kinds before a renderer sees it, so that every destination can
show it. Each renderer raises `UnknownKind` for anything else, and tests/dialect/test_node_kinds.py gives them all a
page that has every kind.

A heading, or a block with a `^block-id`, has `meta["id"]`. A reference is an index into `Tree.references`.
"""

BLOCK_KINDS = (
    # Each of these six holds one `inline` token.
    "paragraph_open",  # `hidden` in a tight list, where it has no element of its own
    "heading_open",  # `tag` is h1 to h6; a `^block-id` is in `meta["block_id"]`
    # A title that was typed as a heading has that heading's `tag`.
    "callout_title_open",  # comes first in each callout, and with the `info` "tab" in each tab
    "term_open",
    "th_open",
    "td_open",
    "inline",  # its `children` are of the inline kinds
    # These hold blocks.
    "blockquote_open",
    "callout_open",  # `info` is the type; `markup` is + or - if it folds
    "tabs_open",  # holds only tabs
    "tab_open",  # `markup` is + if it is the one to show first
    "definition_list_open",  # holds only terms and definitions
    "definition_open",
    "bullet_list_open",
    "ordered_list_open",
    "list_item_open",  # `meta["task"]` is the character in a task's brackets
    "table_open",
    "thead_open",
    "tbody_open",
    "tr_open",
    "footnote_block_open",
    "footnote_open",  # `meta["id"]` counts footnotes from 0
    # These stand alone.
    "footnote_anchor",  # the way back to citation `meta["subId"]` of footnote `meta["id"]`
    # A fence's `meta` may have a `title`, `marked_lines` counted from 1, and the number to show on its `first_line`.
    "fence",  # in a Mermaid diagram, `meta["references"]` has each node that is a link
    "code_block",
    "math_block",  # `content` is TeX
    "hr",
    "embed",  # `meta["reference"]` is a note, a part of one, or a query
    "html_block",  # its `children` are `html_tag` and `text` tokens
)

INLINE_KINDS = (
    "em_open",
    "strong_open",
    "s_open",
    "mark_open",
    "link_open",  # has `meta["reference"]` if it leads into the wiki, and otherwise `attrs["href"]`
    "text",  # has `meta["stand_in"]` if it takes the place of a query
    "softbreak",
    "hardbreak",
    "code_inline",
    "math_inline",  # `content` is TeX; `markup` is $$ for display
    "image",  # is always on another site, and may have a `width` and a `height`
    "embed",  # `meta["reference"]` is a file or a note of the wiki, or an inline query
    "tag",  # `content` is the name, and `meta["reference"]` leads to its page
    "footnote_ref",  # citation `meta["subId"]` of footnote `meta["id"]`
    # A tag's `meta["srcset"]` is described at `holes.url_attributes`.
    "html_tag",  # an allowed `tag` with its `attrs`; `info` is / if it closes; `meta["references"]` by attribute
)


class UnknownKind(Exception):
    """A renderer was given a token that it has no rule for."""

    def __init__(self, kind: str) -> None:
        super().__init__(f"`{kind}` is not a kind of node that can stand here")


def closing_type(kind: str) -> str:
    """Return the type of the token that closes a node of this kind."""
    return kind.removesuffix("_open") + "_close"


def is_checked(task_mark: str) -> bool:
    """Tell whether a task with this character in its brackets has a tick: any does but an open or a started one."""
    return task_mark not in " /"


_CALLOUT_ALIASES = {
    "note": "",
    "abstract": "summary tldr",
    "info": "",
    "todo": "",
    "tip": "hint important",
    "success": "check done",
    "question": "help faq",
    "warning": "caution attention",
    "failure": "fail missing",
    "danger": "error",
    "bug": "",
    "example": "",
    "quote": "cite",
}
_CALLOUT_FAMILIES = {
    name: family for family, aliases in _CALLOUT_ALIASES.items() for name in (family, *aliases.split())
}


def callout_family(callout_type: str) -> str:
    """Return the built-in type of callout whose look this type shares."""
    return _CALLOUT_FAMILIES.get(callout_type, "note")
