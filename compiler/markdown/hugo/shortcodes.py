"""Find Hugo's shortcodes, which count in code too, and replace them."""

import re
from collections.abc import Iterator
from functools import partial

from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore

from compiler.markdown.components.rewriting import Components, rewrite
from compiler.markdown.components.tags import Edit, Tag
from compiler.markdown.hugo.built_in import BUILT_IN, param
from compiler.markdown.rules.containers import line_text

# Stands for the first brace of a shortcode that is only shown, until nothing can take it for one any more.
_SHOWN_BRACE = "\ufdd0"

_QUOTED = r'"(?:\\.|[^"\\\n])*+"|`[^`]*+`'
_SHORTCODE = re.compile(
    r"\{\{(?P<mark>[<%])\s*+(?:/\*(?P<shown>(?:(?!\{\{[<%]\s*+/\*).)*?)\*/\s*+(?P<end_mark>[>%])"
    r"|(?P<closes>/\s*+)?(?P<name>\w(?:[\w.-]|/(?=\w))*+)"
    rf'(?P<arguments>(?:{_QUOTED}|(?!/?\s*+[>%]\}}\}}|\{{\{{)[^"`])*+)(?P<whole>/)?\s*+[>%])\}}\}}',
    re.DOTALL,
)
_ARGUMENT = re.compile(rf"(?:([\w-]++)\s*+=\s*+)?({_QUOTED}|\S++)", re.DOTALL)
_HIGHLIGHT = re.compile(r"\{\{[<%]\s*+(/?)\s*+highlight\b")


def replace_shortcodes(state: StateCore) -> None:
    """Put Markdown in the place of each shortcode."""
    if "{{" in state.src:
        options = state.md.options["dialect"].options
        built_in = BUILT_IN | {"param": partial(param, options.get("params", {}) | state.env["tree"].fields)}
        rewrite(state, list(_shortcodes(state.src)), Components(built_in, False, options.get("hiding", ())))


def _shortcodes(text: str) -> Iterator[Tag | Edit]:
    position = 0
    while found := _SHORTCODE.search(text, position):
        (start, position), name = found.span(), found["name"]
        if name is None:
            yield Edit(start, position, f"{_SHOWN_BRACE}{{{found['mark']}{found['shown']}{found['end_mark']}}}}}")
        elif name.endswith(".inline"):  # what it holds is the source of a template
            closer = re.compile(rf"\{{\{{[<%]\s*+/\s*+{re.escape(name)}\s*+[>%]\}}\}}|\Z").search(text, position)
            position = closer.end() if closer and not (found["whole"] or found["closes"]) else position
            yield Edit(start, position, warning="wikic does not run an inline shortcode, and shows nothing of it")
        else:
            arguments = [(key, _unquoted(value)) for key, value in _ARGUMENT.findall(found["arguments"])]
            named, positional = {k: v for k, v in arguments if k}, tuple(v for k, v in arguments if not k)
            tag = Tag(
                start, position, name, "whole" if found["whole"] else "opening", named, positional, found["mark"] == "<"
            )
            yield tag._replace(kind="closing") if found["closes"] else tag


def _unquoted(value: str) -> str:
    return value[1:-1].replace('\\"', '"') if value[0] == '"' else value.strip("`")


def highlighted_code(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Take a `highlight` shortcode for code while comments are looked for. It is a fence by the time of parsing."""
    marks = _HIGHLIGHT.findall(line_text(state, line))
    if marks != [""] or not _HIGHLIGHT.match(line_text(state, line)):
        return False
    last = next((each for each in range(line + 1, end) if _HIGHLIGHT.search(line_text(state, each))), None)
    if last is None or _HIGHLIGHT.findall(line_text(state, last)) != ["/"]:
        return False
    if not silent:
        state.push("fence", "code", 0).map, state.line = [line, last + 1], last + 1
    return True


def restore_shown_shortcodes(state: StateCore) -> None:
    """Give each shortcode that is only shown its brace back."""
    for block in state.tokens if _SHOWN_BRACE in state.src else ():
        # In a block's source it becomes an entity, which says that the author wants the marks to be seen.
        block.content = block.content.replace(_SHOWN_BRACE, "&#123;" if block.children else "{")
        waiting = list(block.children or ())
        for token in waiting:
            token.content = token.content.replace(_SHOWN_BRACE, "{")
            waiting += token.children or ()
