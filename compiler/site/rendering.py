"""Jinja, with its faults in wikic's words."""

import traceback
from functools import cache

import jinja2
import jinja2.meta

from compiler.errors import SettingsError
from compiler.link.addresses import as_url
from compiler.site.theme import Templates


def names_used(name: str, source: str) -> list[str | None]:
    """None stands for a name that is only known while rendering."""
    try:
        return list(jinja2.meta.find_referenced_templates(_environment(()).parse(source)))
    except jinja2.TemplateSyntaxError as error:
        raise SettingsError(f"templates/{name}:{error.lineno}: {error.message}") from None


@cache
def _environment(templates: Templates) -> jinja2.Environment:
    sources = dict(templates)
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(
            lambda name: (sources[name], f"templates/{name}", None) if name in sources else None
        ),
        autoescape=True,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["url"] = as_url
    return environment


def render(templates: Templates, **variables: object) -> bytes:
    try:
        return _environment(templates).get_template(templates[0][0]).render(variables).encode()
    except Exception as error:  # a template can raise anything
        frames = [
            frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename.startswith("templates/")
        ]
        place = f"{frames[-1].filename}:{frames[-1].lineno}" if frames else f"templates/{templates[0][0]}"
        raise SettingsError(f"{place}: {type(error).__name__}: {error}") from None
