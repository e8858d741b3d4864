"""Leave out the Jinja statements of the macros plugin. A condition may hide text from readers, and none is tested."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from markdown_it.rules_core import StateCore

from compiler.markdown.components.rewriting import Components, rewrite
from compiler.markdown.components.tags import Edit

_BLOCKS = ("if", "for", "macro", "call", "set")
_SHOWING_NOTHING = ("set", "import", "from", "do")
_ASSIGNS = re.compile(r"[^|=]*+=")  # without an equals sign, `set` opens a block


def cut_own_statements(state: StateCore) -> None:
    """Cut each block with all that it holds. This precedes the cutting of comments, since Jinja reads those too."""
    _cut(state, is_last_pass=not state.md.options["dialect"].options.get("has_include_markdown"))


def cut_included_statements(state: StateCore) -> None:
    """Cut the blocks that the include-markdown plugin has brought in. Jinja never sees a snippet."""
    if state.md.options["dialect"].options.get("has_include_markdown"):
        _cut(state, is_last_pass=True)


def _cut(state: StateCore, *, is_last_pass: bool) -> None:
    """Cut the statements. The marks around raw text stay until the last pass."""
    options = state.md.options["dialect"].options["macros"]
    if options["start"] in state.src and _is_rendered(options, state.env["tree"].fields):
        edits = _edits(state.src, re.escape(options["start"]), re.escape(options["end"]), is_last_pass=is_last_pass)
        rewrite(state, list(edits), Components({}, needs_closing=False))


def _is_rendered(options: Mapping[str, Any], front_matter: Mapping[str, str]) -> bool:
    usual = "true" if options["by_default"] and front_matter.get("ignoremacros", "").lower() != "true" else "false"
    return front_matter.get("rendermacros", usual).lower() != "false"


def _edits(text: str, start: str, end: str, *, is_last_pass: bool) -> Iterator[Edit]:
    # The first alternative passes over a comment, in which Jinja reads no statement.
    statement = re.compile(rf"(?s)\{{#(?:(?!\{{#|#\}}).)*+#\}}|{start}[-+]?\s*+(\w++)((?:(?!{start}|{end}).)*+){end}")
    is_raw, depth, outermost = False, 0, None
    for found in statement.finditer(text):
        name = found[1] or ""
        if name == ("endraw" if is_raw else "raw"):
            is_raw = not is_raw
            yield from [Edit(*found.span())] if is_last_pass and not depth else []
        elif is_raw:
            continue
        elif name in _BLOCKS and not (name == "set" and _ASSIGNS.match(found[2])):
            depth, outermost = depth + 1, outermost or found
        elif outermost and name.removeprefix("end") in _BLOCKS and name != "set":
            depth -= 1
            if not depth:
                warning = f"wikic runs no macros, so this `{outermost[1]}` block is left out with all that it holds"
                yield Edit(outermost.start(), found.end(), warning=warning)
                outermost = None
        elif name in _SHOWING_NOTHING and not depth:
            yield Edit(*found.span())
    if outermost:
        yield Edit(outermost.start(), len(text), warning=f"this `{outermost[1]}` never ends, so it hides the rest")
