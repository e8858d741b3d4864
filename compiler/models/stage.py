"""The fourth stage: what models say about the pages. With none configured it asks nothing."""

from msgspec import Struct

from compiler.engine.ledger import EVERYTHING, Grouping, Groups, Table
from compiler.engine.paid import Answered, Desk, Interview, PaidStep
from compiler.engine.step import Step
from compiler.markdown.stage import Pages
from compiler.models.chunks import chunks
from compiler.models.embedders import embedder
from compiler.models.settings import EmbeddingSettings
from compiler.models.summaries import LiveSummary, Summary, summarize
from compiler.settings import Settings
from compiler.source.stage import Sources


class Description(Struct, frozen=True, array_like=True, gc=False):
    text: str
    summary_key: str = ""  # set only if a model wrote the text


VECTORS: Grouping[Answered[bytes], bytes] = Grouping(
    "vectors", bytes, lambda _, vector: {EVERYTHING: vector.value} if vector.value else {}
)
NEIGHBOURS: Grouping[dict[str, list[str]], list[str]] = Grouping("neighbours", list[str], lambda _, lists: lists)

EMBEDDING = PaidStep("embedding", Answered[bytes], VECTORS, version="1")
RELATED = Step("related", dict[str, list[str]], NEIGHBOURS)
DESCRIPTION = Step("description", Description)


class Insights:
    def __init__(self, desk: Desk, settings: Settings, sources: Sources, pages: Pages, live: LiveSummary) -> None:
        models = settings.models
        summaries = models.summary and summarize(desk, models.summary, pages.paths, sources, pages, live)

        def description(path: str) -> Description:
            summary = summaries[path].value if summaries else Summary()
            own = sources.headers[path].metadata.description
            return Description(summary.text or own or pages.compiled[path].opening, summary.key)

        self.descriptions = desk.engine.derive(DESCRIPTION, pages.paths, description, settings=bool(summaries))
        self._neighbours = models.embedding and _relate(desk, models.embedding, settings, pages)
        self._own_steps: dict[str, Table[Answered[object]]] = {}
        # A step that reads these insights has this among its settings.
        self.switched_on = (bool(summaries), bool(self._neighbours))

    def step_results(self, path: str) -> dict[str, object]:
        """What the user's own steps returned for the page, by step."""
        return {name: table[path].value for name, table in self._own_steps.items()}

    def related(self, path: str) -> list[str]:
        return self._neighbours[path].get(EVERYTHING, []) if self._neighbours else []


def _relate(desk: Desk, embedding: EmbeddingSettings, settings: Settings, pages: Pages) -> Groups[list[str]]:
    def page_vector(path: str, interview: Interview) -> bytes:
        from compiler.models.vectors import blend

        asked = [(interview.ask(chunk.text), len(chunk.text)) for chunk in chunks(pages.compiled[path], size)]
        known = [(vector, weight) for vector, weight in asked if vector]
        return blend(*zip(*known, strict=True)) if known else b""

    def related(_: str) -> dict[str, list[str]]:
        from compiler.models.related import nearest

        return nearest(vectors.groups(VECTORS)[EVERYTHING])

    size = embedding.chunk_bytes
    vectors = desk.derive(EMBEDDING, pages.paths, page_vector, embedder(embedding, settings.root), settings=size)
    return desk.engine.derive(RELATED, [EVERYTHING], related).groups(NEIGHBOURS)
