"""Words as they are compared when a name or a query is looked for in a text."""

from functools import lru_cache

from compiler.words import words


@lru_cache(maxsize=65536)
def singular(word: str) -> str:
    """English plurals only, and roughly: it matters only that both sides of a comparison come out alike."""
    if len(word) < 4 or word[-1] != "s" or word[-2] == "s":
        return word
    return f"{word[:-3]}y" if word.endswith("ies") else word[:-1]


def spellings(term: str) -> list[str]:
    """The words whose singular it is."""
    return [word for word in (term, f"{term}s", f"{term[:-1]}ies") if singular(word) == term]


def terms(text: str) -> list[str]:
    return list(map(singular, words(text)))


def phrase(text: str) -> str:
    return " ".join(terms(text))


def mentions(text: str, name: str) -> bool:
    """Both are phrases."""
    return f" {name}{'' if ends_openly(name) else ' '}" in f" {text} "


def ends_openly(name: str) -> bool:
    """Where a script has no spaces, a name's last term is one character, which in a text has the next attached."""
    return len(words(name[-1:] * 2)) > 1
