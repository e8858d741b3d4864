"""Write the Markdown that stands for a component. Whatever comes from an argument stays text in it."""

import re
import textwrap
from collections.abc import Mapping

from compiler.document.escaping import backticks_around

_MAY_BE_A_MARK = re.compile(r"[!-/:-@\[-`{-~\n]")


def as_text(value: str) -> str:
    """Spell text with entities, so that it means itself in prose, in a link's destination and in an HTML attribute."""
    return _MAY_BE_A_MARK.sub(lambda mark: f"&#{ord(mark[0])};", value)


def container(kind: str, title: str, inner: str, attributes: str = "") -> str:
    """Return a `:::` block. Its title is Markdown."""
    label = f"[{' '.join(title.split())}]" if title else ""
    return f"\n\n:::{re.sub(r'[^a-z-]', '', kind.lower()) or 'note'}{label}{{{attributes}}}\n{inner}\n\n:::\n\n"


def fenced(code: str, info: str = "") -> str:
    """Return a code block."""
    marks = backticks_around(code, at_least=3)
    lines = textwrap.dedent(code).strip("\n").rstrip()
    return f"\n{marks}{' '.join(info.replace('`', '').split())}\n{lines}\n{marks}\n"


def code_span(code: str) -> str:
    """Return code within a line."""
    marks = backticks_around(code)
    return f"{marks} {' '.join(code.split())} {marks}"


def html_tag(name: str, attributes: Mapping[str, str]) -> str:
    """Return a start tag with those of the attributes that have a value."""
    written = "".join(f' {key}="{as_text(value)}"' for key, value in attributes.items() if value)
    return f"<{name}{written}>"


def link(label: str, url: str) -> str:
    """Return a link. Its label is Markdown."""
    return f"[{label.strip()}](<{as_text(url)}>)"
