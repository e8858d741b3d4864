"""List the concept pages that wait for a person, and store what the person decides, for `wikic review`."""

import re
from typing import Literal

from msgspec import Struct

from compiler.build import build
from compiler.effects import Effects
from compiler.errors import SettingsError, WikicError
from compiler.models.concepts import PAGE_ENDING
from compiler.models.decisions import Changes, Decision, Draft, answers_that_record, changes_in, decision_on
from compiler.pipeline import Wiki
from compiler.progress import Progress
from compiler.settings import Options, Settings
from compiler.source.stage import new_note_needs_mark
from wikic.config import Config
from wikic.names import find_page

Action = Literal["accept", "reject", "keep"]

_DECISIONS: dict[Action, Decision] = {"accept": "accepted", "reject": "rejected"}


class ConceptReview(Struct, frozen=True):
    """One concept page, as a person needs to see it to decide on it."""

    path: str
    title: str
    status: str  # "waiting", "accepted", "rejected", "kept", or "published" where no review is asked for
    text: str  # the model's, in which [1] cites the first of the sources
    sources: list[list[str]]  # for each number, the notes that have that passage
    changes: Changes | None  # since the last text that was accepted, if any was


def reviews(wiki: Wiki, page: str | None) -> list[ConceptReview]:
    """Return the named concept page or else those that wait, which without `review = true` are all undecided ones."""
    found = [_review(wiki, path, draft) for path, draft in _drafts(wiki, page).items()]
    return found if page else [each for each in found if each.status in ("waiting", "published")]


def decide(config: Config, page: str | None, action: Action, progress: Progress) -> list[ConceptReview]:
    """Apply the action to the pages that `reviews` lists, and return them. No model is called."""
    effects, settings = Effects(), config.settings
    if action == "keep" and not page:
        raise SettingsError("name the concept page to keep as a note")

    def apply(wiki: Wiki) -> list[ConceptReview]:
        listed = [each.path for each in reviews(wiki, page)]
        drafts = {path: draft for path, draft in _drafts(wiki, page).items() if path in listed}
        if action == "keep":
            return [_keep(wiki, path, draft) for path, draft in drafts.items()]
        decision = _DECISIONS[action]
        new = [answer for draft in drafts.values() for answer in answers_that_record(draft, decision)]
        effects.store_answers(wiki.model_steps.answers, new)
        return [_review(wiki, path, draft, decision) for path, draft in drafts.items()]

    sharing = None
    if config.state.branch:  # the workflow that publishes must get the decision
        from publishers.state_sync import Sharing

        effects = Effects(sharing := Sharing(settings, config.state.branch, progress))
    with effects.lock(settings):
        decided = build(settings, Options(), progress, apply)
    if sharing and sharing.problems:
        raise WikicError(sharing.problems[0].message)
    return decided


def _drafts(wiki: Wiki, page: str | None) -> dict[str, Draft]:
    if wiki.concepts is None:
        raise SettingsError("there are no concept pages to review; add [concepts] to wikic.toml")
    drafts = {path: draft for path, draft in wiki.concepts.drafts().items() if draft.text}
    if page is None:
        return drafts
    path = _find(page, drafts, wiki.settings)
    return {path: drafts[path]}


def _find(page: str, drafts: dict[str, Draft], settings: Settings) -> str:
    """Return the page that is meant by its path, its file's name, its address or its concept's name."""
    name = re.sub(r"(?i)(?: \(concept\)|-concept/?)?(?:\.md)?$", "", page.strip("/"), count=1)
    spelled = [
        path for path in drafts if path.casefold().replace(" ", "-").endswith(f"/{name.casefold()}-(concept).md")
    ]
    among = " among the concept pages that `wikic build` has had written"
    return spelled[0] if spelled else find_page(name + PAGE_ENDING, drafts, settings, among=among)


def _review(wiki: Wiki, path: str, draft: Draft, status: str | None = None) -> ConceptReview:
    lookup, wanted = wiki.model_steps.answers.get, wiki.settings.models.concepts
    status = status or decision_on(draft, lookup) or ("waiting" if wanted and wanted.review else "published")
    return ConceptReview(path, draft.name, status, draft.text, draft.sources, changes_in(draft, lookup))


def _keep(wiki: Wiki, path: str, draft: Draft) -> ConceptReview:
    """Write the page into the content folder under its own path, so that its address and the links to it hold."""
    settings, text = wiki.settings, editable(draft.markdown)
    if new_note_needs_mark(settings, wiki.sources):
        text = text.replace("---\n", "---\npublish: true\n", 1)
    file = settings.content_folder / path
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("x", encoding="utf-8", newline="\n") as note:
        note.write(text)
    return _review(wiki, path, draft, "kept")


def editable(markdown: str) -> str:
    """Spell as themselves the commas and the like, which a generated note has as character references."""
    harmless = (
        r"&#(?:33|34|39|40|44|47|59|63);(?![\[&])|(?<=[^\W\d])(?<!www)&#(?:45|46);(?!&)|(?<=\))&#46;"
        r"|(?<=[\w;])&#58;(?= )|(?<!\n\d)(?<!\n\d\d)&#41;(?![\[&])"
    )
    return re.sub(harmless, lambda reference: chr(int(reference[0][2:-1])), markdown)
