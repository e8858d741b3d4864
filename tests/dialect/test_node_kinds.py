"""Node kinds are a closed set: each renderer shows every kind, and refuses anything else."""

import pytest

from compiler.dialects import DialectChoice
from compiler.document.html import HtmlRenderer
from compiler.document.kinds import BLOCK_KINDS, INLINE_KINDS, UnknownKind
from compiler.document.markdown import MarkdownRenderer
from compiler.document.page import Note, Syntax
from compiler.document.tree import Token
from compiler.link.embeds import ExpandedPage
from compiler.link.resolver import Target
from compiler.markdown.parser import parse
from publishers.notion.lowering import BlockLowering

# A new kind fails the first test until it is in this note, and then the second until each renderer has it.
EVERY_KIND = """\
# Heading

*em* **strong** ~~struck~~ ==marked== [[Link]] `code` $x$ #tag <kbd>key</kbd>[^1]
![image](https://example.org/a.png) ![[a.png]]\\
after a break

> quote

> [!note] Title
> callout

- bullet

1. ordered

| head |
|---|
| cell |

```python
fence
```

    code block

$$
y
$$

***

![[Note]]

<div>raw</div>

[^1]: footnote
"""
WITH_OTHER_TOOLS = EVERY_KIND + '\n=== "Label"\n\n    panel\n\nterm\n:   meaning\n'
ALL_SYNTAX = Syntax(DialectChoice("mkdocs", "in a vault"))  # has Obsidian's too


def notion_blocks(tree):
    page = ExpandedPage("a.md", "", None, [Target("nothing") for _ in tree.references], {})
    return BlockLowering(page, lambda _: tree, " ").lower()


RENDERERS = {
    "html": lambda tree: HtmlRenderer(tree, Syntax()).render(tree.tokens),
    "markdown": lambda tree: MarkdownRenderer(Syntax()).render(tree.tokens),
    "notion": lambda tree: repr(notion_blocks(tree)),
}


def kinds_of(tokens):
    return {token.type for token in tokens if token.nesting >= 0}


def test_the_sample_has_every_kind_and_no_other():
    blocks = parse(ALL_SYNTAX, Note(WITH_OTHER_TOOLS)).tokens
    assert kinds_of(blocks) == set(BLOCK_KINDS)
    assert kinds_of(child for block in blocks for child in block.children or ()) == set(INLINE_KINDS)


@pytest.mark.parametrize("renderer", RENDERERS)
def test_each_renderer_shows_every_kind(renderer):
    shown = RENDERERS[renderer](parse(ALL_SYNTAX, Note(WITH_OTHER_TOOLS)))
    words = "Heading strong struck marked key quote Title callout bullet ordered head cell fence block raw footnote"
    assert [word for word in f"{words} Label panel term meaning".split() if word not in shown] == []


@pytest.mark.parametrize("renderer", RENDERERS)
@pytest.mark.parametrize("is_block", [True, False])
@pytest.mark.parametrize("is_container", [True, False])
def test_each_renderer_refuses_an_unknown_kind(renderer, is_block, is_container):
    tree = parse(Syntax(), Note("text"))
    container = [Token("strange_open", "div", 1), Token("strange_close", "div", -1)]
    siblings = tree.tokens if is_block else tree.tokens[1].children
    siblings += container if is_container else [Token("strange", "div", 0)]
    with pytest.raises(UnknownKind, match="strange"):
        RENDERERS[renderer](tree)
