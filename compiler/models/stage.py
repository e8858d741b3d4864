"""Gathers what models say of the pages, for the site and the destinations to show."""

from typing import TYPE_CHECKING

from msgspec import Struct

from compiler.engine.database import Input, Table
from compiler.engine.model_steps import ModelStepRunner
from compiler.engine.step import Step
from compiler.link.stage import Links
from compiler.markdown.stage import Pages
from compiler.models.summaries import Summaries, Summary
from compiler.settings import Settings
from compiler.source.stage import Sources

if TYPE_CHECKING:
    from compiler.models.embeddings import Embeddings


class Description(Struct, frozen=True, array_like=True, gc=False):
    """A line about a page: its summary, or else its `description`, or else its opening."""

    text: str
    is_summary: bool = False  # a model wrote the text, as a summary
    is_by_model: bool = False  # it is a summary, or the opening of a page that a model wrote
    is_opening: bool = False  # the page has neither a summary nor a `description`

    @property
    def labelled(self) -> str:
        """Return the text for a place that has no other way to say who wrote it."""
        return f"{self.text} (written by a model)" if self.is_by_model and self.text else self.text


DESCRIPTION = Step("description", Description)


def authored(sources: Sources, pages: Pages) -> list[str]:
    """Return the pages that people wrote. No model reads the others, or a change would spread through them."""
    generated = set(sources.files.generated.keys())
    return [path for path in pages.paths if path not in generated] if generated else pages.paths


class Enrichment(Struct, frozen=True):
    """What models say of the pages, with the earlier phases' results that it was made from."""

    sources: Sources
    pages: Pages
    links: Links
    descriptions: Table[Description]
    embeddings: "Embeddings | None"
    summaries: Input[Summaries | None]
    related_pages: Input[Table[list[str]] | None]

    def summary(self, path: str) -> Summary:
        """Return the page's summary, which is empty if no model wrote one."""
        return _summary(self.summaries.get(), path)

    def related(self, path: str) -> list[str]:
        """Return the paths of the page's related pages, the nearest first, without those that are unlisted."""
        related = self.related_pages.get()
        paths = (related.get(path) or []) if related else []
        return [other for other in paths if not self.links.catalog.is_unlisted(other)]


def enrich(
    model_steps: ModelStepRunner,
    settings: Settings,
    sources: Sources,
    pages: Pages,
    links: Links,
    summaries: Summaries | None,
) -> Enrichment:
    """Describe each page and, with [embedding], find its related pages. With no model, this asks nothing."""
    engine, embedding = model_steps.engine, settings.models.embedding
    # These tables are inputs, so that their readers run again when a model is switched on or off.
    tracked_summaries = engine.input("summaries", summaries, fingerprint=summaries is not None)

    def describe(path: str) -> Description:
        summary, own = _summary(tracked_summaries.get(), path), sources.front_matter[path].metadata.description
        is_by_model = bool(summary.text) or sources.is_generated(path)
        text = summary.text or own
        return Description(text or pages.brief(path).opening, bool(summary.text), is_by_model, is_opening=not text)

    descriptions = engine.derive(DESCRIPTION, pages.paths, describe)
    embeddings = related = None
    if embedding:
        from compiler.models.embeddings import embed

        embeddings = embed(model_steps, embedding, settings.root, authored(sources, pages), pages, links)
        related = embeddings.related
    tracked_related = engine.input("related pages", related, fingerprint=related is not None)
    return Enrichment(sources, pages, links, descriptions, embeddings, tracked_summaries, tracked_related)


def _summary(summaries: Summaries | None, path: str) -> Summary:
    answered = summaries.get(path) if summaries else None
    return answered.value if answered else Summary()
