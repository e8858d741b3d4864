"""Keeps what a person decided about each concept page, and holds back those that may not be published.

A decision is stored as an answer to a question about the model's text. So it is encrypted like that text, travels with
the state, and holds for exactly as long as the text stays the same.
"""

import re
from collections.abc import Callable
from typing import Literal

import msgspec
from msgspec import Struct

from compiler.engine.answers import Question
from compiler.engine.hashing import digest
from compiler.words import phrase

Decision = Literal["accepted", "rejected"]
Lookup = Callable[[Question], str | None]

_CITATION = r"\s?\[[\d, ]+\]"
_SENTENCE = rf"\S.*?(?:(?:[.!?](?=\s|$)|[。！？])(?:{_CITATION})*|$)"
_DIGEST_CHARACTERS = 6


class Draft(Struct, frozen=True, gc=False):
    """A concept page as the model wrote it, before anyone has decided on it."""

    name: str
    text: str  # the model's, with its citations; empty if it has not answered
    sources: list[list[str]]  # for each number that may be cited, the pages that have that passage
    markdown: str  # the whole note


class Accepted(Struct, frozen=True):
    """Digests of the last text that was accepted. The text itself is not kept, as it may retell what is private now."""

    sentences: list[str]
    sources: list[str]


class Changes(Struct, frozen=True):
    """How a draft differs from the last text that was accepted for its concept."""

    new_sentences: list[str]
    sentences_gone: int
    new_sources: list[str]
    sources_gone: int


def decision_on(draft: Draft, lookup: Lookup) -> str | None:
    """Return the `Decision` that was made on this very text, if any."""
    return lookup(_about_text(draft))


def may_be_published(draft: Draft, lookup: Lookup, *, needs_review: bool) -> bool:
    """Tell whether a concept's page is part of the wiki."""
    was_ever_accepted = lookup(_about_concept(draft)) is not None
    if not draft.text:  # the page only lists its sources, and a failed call must not take it down
        return was_ever_accepted or not needs_review
    decision = decision_on(draft, lookup)
    return decision == "accepted" if needs_review else decision != "rejected"


def changes_in(draft: Draft, lookup: Lookup) -> Changes | None:
    """Return what is new in a draft, or None if no text was ever accepted for its concept."""
    if (stored := lookup(_about_concept(draft))) is None:
        return None
    before, sentences, sources = msgspec.json.decode(stored, type=Accepted), _sentences(draft), _sources(draft)
    return Changes(
        new_sentences=[sentence for key, sentence in sentences.items() if key not in before.sentences],
        sentences_gone=len(set(before.sentences) - sentences.keys()),
        new_sources=[path for key, path in sources.items() if key not in before.sources],
        sources_gone=len(set(before.sources) - sources.keys()),
    )


def answers_that_record(draft: Draft, decision: Decision) -> list[tuple[Question, str]]:
    """Return the questions and answers to store for a decision."""
    answers: list[tuple[Question, str]] = [(_about_text(draft), decision)]
    if decision == "accepted":
        accepted = Accepted(sorted(_sentences(draft)), sorted(_sources(draft)))
        answers.append((_about_concept(draft), msgspec.json.encode(accepted).decode()))
    return answers


def _about_text(draft: Draft) -> Question:
    return Question(("concept-decision", phrase(draft.name)), draft.text)


def _about_concept(draft: Draft) -> Question:
    return Question(("concept-accepted",), phrase(draft.name))


def _sentences(draft: Draft) -> dict[str, str]:
    """Return each sentence by its digest, to which the numbers of its citations make no difference."""
    found = re.findall(_SENTENCE, draft.text, re.MULTILINE)
    return {digest(re.sub(_CITATION, "", sentence))[:_DIGEST_CHARACTERS]: sentence for sentence in found}


def _sources(draft: Draft) -> dict[str, str]:
    return {digest(path)[:_DIGEST_CHARACTERS]: path for paths in draft.sources for path in paths}
