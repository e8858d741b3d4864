"""Compiles and links the `_Footer.md` of a GitHub wiki, which stands under every page."""

from functools import partial

from msgspec.structs import replace

from compiler.document.page import Note
from compiler.engine.database import EVERYTHING, Index, IndexSpec
from compiler.engine.runner import Engine
from compiler.engine.step import Step
from compiler.link.embeds import ExpandedPage
from compiler.link.resolver import Resolver, Target
from compiler.markdown.stage import Pages
from compiler.problems import Problem, Reporting
from compiler.source.front_matter_syntax import split
from compiler.source.stage import Sources


class Footer(Reporting):
    """The footer, ready for its holes to be filled."""

    page: ExpandedPage


_SHOWN: IndexSpec[Footer, ExpandedPage] = IndexSpec("shown", ExpandedPage, lambda _, footer: {EVERYTHING: footer.page})
FOOTER = Step("footer", Footer, _SHOWN)


def link_footer(engine: Engine, sources: Sources, pages: Pages, resolver: Resolver) -> Index[ExpandedPage]:
    """Return an index whose one group has the footer, if there is one."""
    path = sources.frame_note("_footer.md")
    return engine.derive(FOOTER, [path] if path else [], partial(_footer, sources, pages, resolver)).index(_SHOWN)


def _footer(sources: Sources, pages: Pages, resolver: Resolver, path: str) -> Footer:
    from compiler.markdown.compile import compile_note  # imports markdown_it

    parts = split(sources.files.text(path))
    compiled = compile_note(pages.syntax.get(), Note(parts.body, parts.lines_above_body))
    problems, targets = list(compiled.problems), []
    for reference in compiled.references:
        target = resolver.resolve(path, reference, problems)
        if target.kind == "file":
            problems.append(Problem("unsupported", f"a footer cannot show {target.path}; give its URL", reference.line))
            target = Target("nothing", label=target.label)
        targets.append(replace(target, shows_note=False))
    return Footer(ExpandedPage(path, "", compiled.body, targets, {}), problems=problems)
