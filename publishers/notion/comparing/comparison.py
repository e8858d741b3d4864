"""The edits that turn a page's blocks into the wanted ones, and whose work each would undo."""

from dataclasses import dataclass, field
from enum import Enum, auto

from publishers.notion.comparing.nodes import Node, Pair, Work, align, descend
from publishers.notion.comparing.reading import Reader, work_in
from publishers.notion.limits import MAX_ITEMS
from publishers.notion.wire import MARKER, SUBPAGES


class Trust(Enum):
    """How far the blocks that are given can be taken to be in Notion."""

    LOGGED = auto()  # each level that is to change is read first
    JUST_WRITTEN = auto()  # inserting among them needs no reading
    CERTAIN = auto()


@dataclass(frozen=True)
class Mode:
    repairs: bool = False  # also looks at blocks whose source did not change
    resends: bool = False
    overwrites: bool = False
    takes_all: bool = False  # even what people added is wikic's to replace


@dataclass(eq=False)
class Edit:
    """An update has one block on each side, a deletion only an old one, and an insertion only new ones."""

    old: Node | None = None
    new: list[Node] = field(default_factory=list)
    parent: str = ""
    after: str = ""  # the id of the block that an insertion follows; empty for the start
    undoes: Node | None = None  # a person's work


class LogMisleads(Exception):
    """What was read differs from the log in more than people's edits, so the whole page must be read."""


class Comparison:
    """Each wanted block that has its counterpart in Notion is given that one's id."""

    def __init__(self, mode: Mode, trust: Trust, reader: Reader) -> None:
        self.edits: list[Edit] = []
        self._mode, self._trust, self._reader = mode, trust, reader

    def compare(self, parent: str, old: list[Node], new: list[Node]) -> None:
        if self._trust is not Trust.CERTAIN:
            old = self._verified(parent, old, new)
            self._check_log()
        after, insertion = "", None
        for there, wanted in align(self._candidates(old, new), new):
            if there and wanted and self._can_keep(there, wanted):
                if self._keep(there, wanted):
                    after, insertion = there.id, None
                continue
            if there:
                self._drop(there)
            if wanted:
                if insertion is None:
                    self.edits.append(insertion := Edit(parent=parent, after=after))
                insertion.new.append(wanted)
                if there and there.work is Work.REMOVED and there.whole != wanted.whole and there.shape != MARKER:
                    insertion.undoes = there

    def _verified(self, parent: str, old: list[Node], new: list[Node]) -> list[Node]:
        """Reads as little as shows that the edits are safe."""
        pairs = align(old, new)
        changed = [(there, wanted) for there, wanted in pairs if not (there and wanted and there.own == wanted.own)]
        lacks_id = any(_needs_id(pair) for pair in pairs)
        if not (changed or lacks_id):
            return old
        only_inserts = not any(there for there, _ in changed) and all(node.id or node.shape == MARKER for node in old)
        if only_inserts and self._trust is Trust.JUST_WRITTEN:
            return old
        # An insertion always lists its level, or a log that is behind would have it made twice.
        touched = {there for there, _ in changed}
        if not lacks_id and None not in touched and len(touched) <= len(old) // MAX_ITEMS:
            return [self._reader.block(node) if node in touched else node for node in old]
        return self._reader.level(parent, old)

    def _check_log(self) -> None:
        if self._reader.log_is_behind or self._reader.is_anything_missing:
            raise LogMisleads

    def _candidates(self, old: list[Node], new: list[Node]) -> list[Node]:
        """A block that a person added is left out, unless it is just what is missing."""
        missing = {node.own for node in new} - {node.own for node in old if node.work is not Work.ADDED}
        return [node for node in old if not self._is_theirs(node) or node.own in missing]

    def _is_theirs(self, node: Node) -> bool:
        return node.work is Work.ADDED and (not self._mode.takes_all or node.type in SUBPAGES)

    def _can_keep(self, there: Node, wanted: Node) -> bool:
        if self._is_theirs(there):
            return there.own == wanted.own
        if there.work in (Work.REMOVED, Work.MOVED):
            return there.whole == wanted.whole and not self._mode.repairs
        return (there.as_edited or there).shape == wanted.shape or not self._must_write(there, wanted)

    def _keep(self, there: Node, wanted: Node) -> bool:
        """Says whether the block is in its place, for others to follow."""
        if there.work in (Work.REMOVED, Work.MOVED):
            for logged, same in zip(descend([there]), descend([wanted]), strict=True):
                same.id = logged.id
            return False
        wanted.id = there.id
        if self._must_write(there, wanted):
            self.edits.append(Edit(there, [wanted], undoes=there if there.as_edited else None))
        elif self._mode.resends and wanted.fields:
            self.edits.append(Edit(there, [wanted]))
        self.compare(there.id, there.children, wanted.children)
        return True

    def _must_write(self, there: Node, wanted: Node) -> bool:
        if there.as_edited is None:
            return there.own != wanted.own
        has_drifted = self._mode.overwrites or (self._mode.repairs and there.as_edited.look != wanted.look)
        return there.as_edited.own != wanted.own and (there.own != wanted.own or has_drifted)

    def _drop(self, there: Node) -> None:
        if there.work is Work.REMOVED or self._is_theirs(there):
            return
        if self._trust is not Trust.CERTAIN:
            self._reader.below(there)
            self._check_log()
        self.edits.append(Edit(there, undoes=work_in([there])))


def _needs_id(pair: Pair) -> bool:
    there, wanted = pair
    return bool(there and not there.id and (not wanted or wanted.anchors or there.whole != wanted.whole))
