"""Emits a file at each address that leads to another: those that pages have, and those that settings ask for."""

from msgspec.structs import replace

from compiler.engine.runner import Engine
from compiler.engine.step import Step
from compiler.link.addresses import as_url, is_web_url, page_file, root_from
from compiler.link.resolver import Unresolved
from compiler.link.stage import Links
from compiler.problems import Problem, Reporting
from compiler.site.context import RenderContext
from compiler.site.output import Output, emitting_step
from compiler.site.output_folder import SiteFiles


class Forward(Reporting, gc=False):
    """A redirect that a setting asks for. It leads to an address or to another site, or else has no `old`."""

    old: str | None = None
    target: str = ""
    anchor: str = ""


REDIRECT = emitting_step("redirect")
FORWARD = Step("forward", Forward)
FORWARDING = emitting_step("forwarding")


def emit_redirects(engine: Engine, output: Output, context: RenderContext, links: Links) -> None:
    """Start the steps that make the files."""
    catalog = links.catalog

    def of_page(path: str) -> dict[str, str]:
        route = catalog.routes[path]
        return dict.fromkeys(route.redirects, route.address)

    output.emit(REDIRECT, catalog.redirected(), of_page, render_redirects, settings=context)
    olds = sorted(catalog.arrangement.redirects.get())
    forwards = engine.derive(FORWARD, olds, lambda old: _forward(links, old))
    output.emit(FORWARDING, olds, forwards.__getitem__, _render_forward, settings=context)


def _forward(links: Links, key: str) -> Forward:
    old, redirect = links.catalog.arrangement.redirects.get()[key]
    problems: list[Problem] = []
    if page := links.catalog.page_at(key):
        forward = Forward()
        problems.append(Problem("address-clash", f"{page} has that address"))
    elif is_web_url(redirect.target):
        forward = Forward(old, redirect.target)
    else:
        try:
            target = links.resolver.resolve_setting(redirect.target)
            forward = Forward(old, target.address, target.anchor)
        except Unresolved as error:
            forward = Forward()
            problems.append(Problem(error.code, f"{redirect.target} {error.reason}", other_path=error.path))
    if redirect.origin:
        said = f"{redirect.origin}: /{old} does not redirect: "
        forward.problems = [replace(problem, message=said + problem.message, path=".") for problem in problems]
    return forward


def render_redirects(context: RenderContext, redirects: dict[str, str]) -> SiteFiles:
    """Render a file at each old address that leads to the new one."""
    return {
        file: data
        for old, new in redirects.items()
        for file, data in _render_forward(context, Forward(old, new)).items()
    }


def _render_forward(context: RenderContext, forward: Forward) -> SiteFiles:
    if forward.old is None:
        return {}
    is_outside = is_web_url(forward.target)
    url = forward.target if is_outside else root_from(forward.old) + as_url(forward.target, forward.anchor)
    target = "" if is_outside else forward.target
    return {
        page_file(forward.old): context.render(
            forward.old, context.label("Moved"), target=target, url=url, is_outside=is_outside
        )
    }
