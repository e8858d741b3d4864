"""How the groups of an index are stored.

A group has its members' entries, sorted by subject, and can hold every page. So a large one is left as it is stored,
with its last few edits beside it.
"""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from msgspec import Raw
from msgspec.msgpack import Decoder

from compiler.engine.encoding import compact, decode
from compiler.engine.hashing import digest_bytes, encode
from compiler.engine.store import Cache

E = TypeVar("E")  # an entry

Edits = dict[str, bytes | None]  # encoded entries by subject; None for one that leaves the group

_LARGE_GROUP = 48
_RECENT_EDITS_KEPT = 24  # too few to empty a large group

_EDITS = Decoder(Edits)
_ENCODED_MEMBERS = Decoder(dict[str, Raw])


class StoredGroups:
    """The groups of one index. `note_key` is told of each group that comes, with True, or goes, with False."""

    def __init__(self, cache: Cache, index: str, note_key: Callable[[str, bool], None]) -> None:
        self._stored = cache.namespace(index)
        self._recent = cache.namespace(f"{index}/recent")  # has a value for each large group
        self._note_key = note_key

    def may_be_larger(self, group: str, size: int) -> bool:
        """Return whether the group may have more members than that, without loading them."""
        return size < _LARGE_GROUP or self._recent.get(group) is not None

    def digest_of_recent_edits(self, group: str) -> str:
        """Return a digest of the edits that the group's stored value lacks."""
        return digest_bytes(self._recent.get(group) or b"")

    def with_recent_edits(self, group: str, members: dict[str, E], entry: type[E]) -> dict[str, E]:
        """Return the group's members as they are now, given those of its stored value."""
        if len(members) > _LARGE_GROUP and (recent := self._recent_edits(group)):
            return _edited(members, recent, partial(decode, decoder=Decoder(entry)))
        return members

    def edit(self, group: str, edits: Edits) -> None:
        """Add, replace and remove some of the group's members."""
        recent = self._recent_edits(group)
        if recent is None:
            self._store(group, edits, was_large=False)
        elif len(merged := recent | edits) <= _RECENT_EDITS_KEPT:
            self._recent.put(group, encode(merged))
        else:
            self._store(group, merged, was_large=True)

    def merge_recent_edits(self) -> None:
        """Store each large group as it is now, without the entries that its last few edits have replaced."""
        for group in self._recent.keys():
            if recent := self._recent_edits(group):
                self._store(group, recent, was_large=True)

    def _store(self, group: str, edits: Edits, *, was_large: bool) -> None:
        stored = self._stored.get(group)
        members = _edited({} if stored is None else decode(stored, _ENCODED_MEMBERS), edits, Raw)
        self._stored.put(group, compact(members) if members else None)
        if len(members) > _LARGE_GROUP:
            self._recent.put(group, encode({}))
        elif was_large:
            self._recent.put(group, None)
        if bool(members) != (stored is not None):
            self._note_key(group, bool(members))

    def _recent_edits(self, group: str) -> Edits | None:
        data = self._recent.get(group)
        return None if data is None else decode(data, _EDITS)


def _edited(members: dict[str, E], edits: Edits, load: Callable[[bytes], E]) -> dict[str, E]:
    """Return a group's members after the edits, sorted by subject. This may change `members`."""
    is_sorted = True
    for subject, entry in edits.items():
        if entry is None:
            members.pop(subject, None)
        else:
            is_sorted = is_sorted and (not members or subject in members or subject > next(reversed(members)))
            members[subject] = load(entry)
    return members if is_sorted else {subject: members[subject] for subject in sorted(members)}
