"""Help with typing mistakes."""

from collections.abc import Iterable
from difflib import get_close_matches


def did_you_mean(typed: str, real: Iterable[str], *, cutoff: float = 0.6) -> str:
    """The end of a message, or nothing if no real name is near."""
    by_folded = {name.casefold(): name for name in real}
    nearest = get_close_matches(typed.casefold(), by_folded, n=1, cutoff=cutoff)
    return f"; did you mean `{by_folded[nearest[0]]}`?" if nearest else ""
