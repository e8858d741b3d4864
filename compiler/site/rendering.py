"""Jinja, with its faults in wikic's words. Templates are compiled once, and their code is kept in the cache."""

import marshal
import traceback
from collections.abc import MutableMapping
from functools import lru_cache
from typing import Any

import jinja2
import jinja2.meta
from markupsafe import escape

from compiler.errors import SettingsError
from compiler.link.addresses import as_url
from compiler.site.theme import Template


def _escape(value: object) -> str:
    """For what a template writes. Most of it needs no escaping, and making it a Markup would be most of the work."""
    if type(value) is str and not ("&" in value or "<" in value or ">" in value or '"' in value or "'" in value):
        return value
    return escape(value)


class _CompiledLoader(jinja2.BaseLoader):
    def __init__(self, code: dict[str, bytes]) -> None:
        self._code = code

    def load(
        self, environment: jinja2.Environment, name: str, globals: MutableMapping[str, Any] | None = None
    ) -> jinja2.Template:
        if name not in self._code:
            raise jinja2.TemplateNotFound(name)
        template = jinja2.Template.from_code(environment, marshal.loads(self._code[name]), dict(globals or {}))
        template.root_render_func.__globals__["escape"] = _escape
        return template


def _environment(code: dict[str, bytes]) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=_CompiledLoader(code),
        autoescape=True,
        auto_reload=False,
        cache_size=-1,  # a plain dict, which is quicker to ask at each include
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["url"] = as_url
    del environment.filters["random"], environment.globals["lipsum"]  # the same input must give the same bytes
    return environment


@lru_cache(maxsize=64)
def compile_template(name: str, source: str) -> tuple[bytes, list[str | None]]:
    """Its code, and the names of the templates it uses. None stands for one that is only known while rendering."""
    environment = _environment({})
    try:
        tree = environment.parse(source)
        names_used = list(jinja2.meta.find_referenced_templates(tree))
        return marshal.dumps(environment.compile(tree, name, f"templates/{name}")), names_used
    except jinja2.TemplateSyntaxError as error:
        raise SettingsError(f"templates/{name}:{error.lineno}: {error.message}") from None


@lru_cache(maxsize=16)
def _loaded(template: Template) -> jinja2.Template:
    return _environment(dict(template.code)).get_template(template.name)


def render(template: Template, variables: dict[str, object]) -> bytes:
    try:
        return _loaded(template).render(variables).encode()
    except Exception as error:  # a template can raise anything
        frames = [
            frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename.startswith("templates/")
        ]
        place = f"{frames[-1].filename}:{frames[-1].lineno}" if frames else f"templates/{template.name}"
        raise SettingsError(f"{place}: {type(error).__name__}: {error}") from None
