"""Compiles and renders templates with Jinja, and reports its errors in wikic's words."""

import marshal
import traceback
from collections import Counter
from collections.abc import Iterable, MutableMapping
from functools import lru_cache
from typing import Any

import jinja2
import jinja2.meta
from markupsafe import Markup, escape

from compiler.errors import SettingsError
from compiler.link.addresses import as_url
from compiler.site.writing import Writing


class _CompiledLoader(jinja2.BaseLoader):
    def __init__(self, code: dict[str, bytes]) -> None:
        self._code = code

    def load(
        self, environment: jinja2.Environment, name: str, globals: MutableMapping[str, Any] | None = None
    ) -> jinja2.Template:
        """Return a template from its compiled code."""
        if name not in self._code:
            raise jinja2.TemplateNotFound(name)
        return jinja2.Template.from_code(environment, marshal.loads(self._code[name]), dict(globals or {}))


@jinja2.pass_context
def _writing(context: jinja2.runtime.Context, text: str) -> Markup:
    """Return the `lang` and `dir` attributes that a short text needs, each after a space."""
    return _attributes(context["language"], context["direction"], text, context["label"].language)


@lru_cache(maxsize=16384)  # a title stands on each page that links to it
def _attributes(language: str, direction: str, text: str, site_language: str) -> Markup:
    attributes = Writing(language, direction).attributes(text, site_language)
    return Markup("".join([f' {name}="{escape(value)}"' for name, value in attributes.items()]))


def _repeated_titles(items: Iterable[Any]) -> set[str]:
    return {title for title, count in Counter(item.title for item in items).items() if count > 1}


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
    environment.filters |= {"url": as_url, "writing": _writing, "repeated_titles": _repeated_titles}
    del environment.filters["random"], environment.globals["lipsum"]  # the same input must give the same bytes
    return environment


@lru_cache(maxsize=64)
def compile_template(name: str, source: str) -> tuple[bytes, list[str | None]]:
    """Return a template's code, for the cache, and the templates that it uses. None stands for a computed name."""
    environment = _environment({})
    try:
        tree = environment.parse(source)
        names_used = list(jinja2.meta.find_referenced_templates(tree))
        return marshal.dumps(environment.compile(tree, name, f"templates/{name}")), names_used
    except jinja2.TemplateSyntaxError as error:
        raise SettingsError(f"templates/{name}:{error.lineno}: {error.message}") from None


@lru_cache(maxsize=16)
def _loaded(name: str, code: tuple[tuple[str, bytes], ...]) -> jinja2.Template:
    return _environment(dict(code)).get_template(name)


def render(name: str, code: tuple[tuple[str, bytes], ...], variables: dict[str, object]) -> bytes:
    """Render a template. `code` has its own compiled code and that of all the templates it uses, by name."""
    try:
        return _loaded(name, code).render(variables).encode()
    except Exception as error:  # a template can raise anything
        frames = [
            frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename.startswith("templates/")
        ]
        place = f"{frames[-1].filename}:{frames[-1].lineno}" if frames else f"templates/{name}"
        raise SettingsError(f"{place}: {type(error).__name__}: {error}") from None
