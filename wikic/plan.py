"""Work out from a dry run what a build and a publish would do, and trace each page's rebuild back to the edit."""

import posixpath
from collections.abc import Callable, Sequence

from msgspec import Struct

from compiler.engine.dependencies import Fact, read_trace
from compiler.engine.model_steps import CostEstimate
from compiler.engine.step import FORCED, RECHECK, SETTINGS, TAKEN_OVER
from compiler.pipeline import Wiki
from compiler.query.facts import STEPS as FACT_STEPS
from compiler.site.output_folder import read_owned
from compiler.source.files import link_key
from publishers.log import History
from publishers.planner.plan import Delta, Plan, PublishOptions
from publishers.planner.publishing import plan_each
from wikic.config import Config
from wikic.report import Report, report_on

NEW = "it is new"
NOT_CACHED = "the cache has no result for it"

_LONGEST_CHAIN = 12

# For each table, this says what it means that the page's own entry changed, and that another page's did.
PHRASES = {
    "file": ("its file changed", "{} changed"),
    "header": ("its front matter changed", "the front matter of {} changed"),
    "switches": ("its front matter or privacy marks changed", "the front matter or privacy marks of {} changed"),
    "visibility": ("it turned public or private", "{} turned public or private"),
    "compile": ("its text changed", "the text of {} changed"),
    "compile.outline": ("its headings changed", "the headings of {} changed"),
    "compile.gist": ("its heading, tags or opening changed", "the heading, tags or opening of {} changed"),
    "alias": ("its aliases changed", "the aliases of {} changed"),
    "excerpt": ("a part of it that it embeds changed", "embeds a part of {}, which changed"),
    "history.dates": ("a commit changed its dates", "a commit changed the dates of {}"),
    "claim": ("its permalink or aliases changed", "{} came, went, or wants another address"),
    "claim.address": ("", "the pages that want the address /{} changed"),
    "claim.folder": ("", "the pages in /{} changed"),
    "address": ("its address changed", "{} moved, or turned public or private"),
    "card": ("its title, address, tags or dates changed", "the title, address, tags or dates of {} changed"),
    "link": ("its links changed", "the links of {}, or the words around them, changed"),
    "link.backlinks": ("its backlinks changed", "the backlinks of {} changed"),
    **dict.fromkeys(["query", "query-part", "query-whole", "fill-part"], ("", "the result of a query changed")),
    **dict.fromkeys(["query.parts", "query.batches"], ("", "a row of its table came, went or moved")),
    **dict.fromkeys([f"{kind}.parts" for kind in FACT_STEPS], ("", "something that the query reads changed")),
    "query-batch": ("", "something by which the query sorts changed"),
    "query-clock": ("", "the query reads the clock"),
    "query-base": ("", "{} changed"),
    "description": ("its description changed", "the description of {} changed"),
    "keywords": ("its words changed", "the words of {} changed"),
    "answer": ("", "a model's answer arrived or was replaced"),
    "theme": ("", "templates/{} changed"),
    TAKEN_OVER: ("", "its result was taken over from {}"),
    FORCED: ("", "it was forced, or its output was missing or altered"),
}
LOOKUPS = ("file.name", "file.path", "alias.name")
_STEPS_THAT_EMBED = ("render", "embed", "mark")


class ProjectPlan(Struct):
    """What a build and a publish would do, and why."""

    report: Report
    due: dict[str, CostEstimate]  # by model step
    reasons: dict[str, list[str]]  # by page that will be rendered again, the chain back to the edit
    changes: dict[str, Delta]  # by destination


def plan(config: Config, wiki: Wiki, destinations: Sequence[str], started: float) -> ProjectPlan:
    """Return the plan for the named destinations, or for all, given the wiki of a dry run."""
    plans = plan_destinations(config, wiki, config.read_log(), destinations)
    causes, rewritten = coming_causes(wiki), set(wiki.output.written)
    rendered = wiki.engine.step_tables["render"]
    owned_before = set(read_owned(wiki.settings.output_folder).values())
    reasons = {
        page: causes.chain("render", page) or [NOT_CACHED if page in owned_before else NEW]
        for page in wiki.engine.ran["render"]
        if not rewritten.isdisjoint(rendered[page].files)
    }
    for step, requests in wiki.model_steps.requests_by_step.items():
        for page in requests.waiting:
            reasons.setdefault(page, [f"{step} is due: {'; '.join(causes.words(step, page) or ())}"])
    return ProjectPlan(
        report=report_on(wiki, plans.items(), started),
        due={step: due for step, due in wiki.model_steps.estimates().items() if due.calls},
        reasons=dict(sorted(reasons.items())),
        changes={name: each.delta for name, each in plans.items()},
    )


def plan_destinations(
    config: Config, wiki: Wiki, history: History, names: Sequence[str] = (), *, deep: bool = False
) -> dict[str, Plan]:
    """Return the plan of each named destination, or of all, from the planner that a publish runs."""
    chosen = config.chosen(names) if names else config.destinations
    return dict(plan_each(wiki, chosen, history, PublishOptions(deep=deep))) if chosen else {}


class Causes:
    """Says in words why a step runs, given a function that returns the facts that changed a table's entry."""

    def __init__(self, wiki: Wiki, facts_of: Callable[[str, str], tuple[Fact, ...] | None]) -> None:
        self._wiki, self._facts_of = wiki, facts_of

    def words(self, step: str, page: str) -> list[str] | None:
        """Return each reason for which the step runs on the page, or None if nothing is known."""
        facts = self._facts_of(step, page)
        if facts is None:
            return None
        telling = [fact for fact in facts if fact[0] != RECHECK] or list(facts)
        phrases = [self._phrase(step, page, fact) for fact in telling]
        return list(dict.fromkeys(phrases)) if phrases else [NEW]

    def chain(self, step: str, page: str) -> list[str]:
        """Return the step's first cause, then the cause of that, and so on back to the edit."""
        phrases: list[str] = []
        seen: set[Fact] = set()
        reader = (step, page)
        while reader not in seen and len(seen) < _LONGEST_CHAIN and (facts := self._facts_of(*reader)):
            seen.add(reader)
            phrases.append(self._phrase(reader[0], page, facts[0], reader[1]))
            reader = facts[0]
        return list(dict.fromkeys(phrases))

    def _phrase(self, step: str, page: str, fact: Fact, reader: str | None = None) -> str:
        table, key = fact
        if table == SETTINGS:
            return self._settings(step, key.split())
        if table == RECHECK:
            return "its `publish_at` is compared with the time" if step == "visibility" else "it was left unfinished"
        if table in LOOKUPS:
            return self._lookup(reader or page, table, key)
        if table == "file" and step in LOOKUPS:
            return f"{key} was {'added' if self._wiki.sources.files.table.get(key) else 'removed'}"
        if table in ("compile", "link") and key != page and step in _STEPS_THAT_EMBED:
            return f"embeds {key}, which changed"
        if table in ("card", "description") and self._wiki.catalog.routes.get(key) is None:
            return f"{key} is no longer published"
        name = table.partition(".")[0]
        own, other = PHRASES.get(table, (f"its {name} result changed", f"the {name} result for {{}} changed"))
        return own if own and key == page else other.format(key or "the whole wiki")

    def _settings(self, step: str, changed: list[str]) -> str:
        if step == "history":
            return "there is a new commit"
        templates = [key for table, key in self._facts_of("templates", "page.html") or () if table == "theme"]
        if not changed and templates and step == "render":
            return f"templates/{templates[0]} changed"
        own = [name for name in changed if name.startswith(f"{step}.")] or changed
        return f"{', '.join(own)} changed" if own else "a template, a step's code or a setting of the vault changed"

    def _lookup(self, page: str, table: str, name: str) -> str:
        compiled, linked = self._wiki.pages.compiled.get(page), self._wiki.links.linked.get(page)
        for reference, target in zip(compiled.references, linked.targets, strict=True) if compiled and linked else ():
            typed = link_key(reference.name if table == "alias.name" else posixpath.basename(reference.name))
            if posixpath.basename(name) in (typed, f"{typed}.md") or name == typed:
                outcome = "no longer resolves" if target.kind == "nothing" else f"now resolves to {target.path}"
                return f"link [[{reference.name}]] {outcome}"
        return f"a page named {name} came or went"


def coming_causes(wiki: Wiki) -> Causes:
    """Return the causes of what ran in this dry run, and so will run in the next build."""

    def facts_of(table: str, key: str) -> tuple[Fact, ...] | None:
        if table in wiki.engine.ran:
            return wiki.engine.ran[table].get(key)
        trace = read_trace(wiki.engine.cache, table, key)
        return trace.causes if trace else None

    return Causes(wiki, facts_of)
