"""Render the template that a user gave a component. It writes Markdown, in which each argument stays text."""

from functools import lru_cache

from jinja2 import Template
from jinja2.sandbox import SandboxedEnvironment
from markupsafe import Markup

from compiler.markdown.components import writing
from compiler.markdown.components.tags import Component


def render(source: str, component: Component) -> str:
    """Return the Markdown that a template makes of a component."""
    arguments = {name: value for name, value in component.tag.arguments.items() if value is not None}
    return _compiled(source).render(args=arguments, positional=component.tag.positional, inner=Markup(component.inner))


@lru_cache(maxsize=256)
def _compiled(source: str) -> Template:
    environment = SandboxedEnvironment(finalize=_as_markdown)
    del environment.filters["random"], environment.globals["lipsum"]  # a build must give the same bytes each time
    environment.globals |= {"callout": _callout, "tab": _tab, "code": _code}
    return environment.from_string(source)


def _as_markdown(value: object) -> str:
    return str(value) if isinstance(value, Markup) else writing.as_text(str(value))


def _callout(kind: object, inner: object, title: object = "") -> Markup:
    return Markup(writing.container(str(kind), _as_markdown(title), _as_markdown(inner)))


def _tab(title: object, inner: object) -> Markup:
    return _callout("tab", inner, title)


def _code(code: object, language: object = "") -> Markup:
    return Markup(writing.fenced(str(code), str(language)))
