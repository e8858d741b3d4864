"""Pairs the blocks of a page that people have changed with the blocks that its note gives now."""

from collections import Counter
from collections.abc import Callable
from functools import cache
from operator import itemgetter

from publishers.notion.diff import Pair, align
from publishers.notion.pull.words import likeness, reading, words_of
from publishers.notion.wire import BlockNode, HumanEdit

_MAX_COMPARISONS = 100_000  # between two blocks that neither side has changed
_ALIKE = 0.5


def pair_blocks(old: list[BlockNode], new: list[BlockNode], was_pulled: Callable[[BlockNode], bool]) -> list[Pair]:
    """Pair the blocks of one level, in order. One that a person added is paired only if the note has it by now."""
    in_log, wanted = Counter(node.block_hash for node in old), Counter(node.block_hash for node in new)

    def if_unique(node: BlockNode) -> object:
        is_unique = in_log[node.block_hash] == wanted[node.block_hash] == 1
        return node.block_hash if is_unique and node.human_edit is not HumanEdit.ADDED else node

    pairs: list[Pair] = []
    gap: list[Pair] = []
    score = _scorer(was_pulled)
    for pair in [*align(old, new, [if_unique]), None]:
        if pair and not all(pair):
            gap.append(pair)
            continue
        pairs += _best_pairs([node for node, _ in gap if node], [node for _, node in gap if node], score)
        pairs += [pair] if pair else []
        gap = []
    return pairs


def correct_guessed_ids(old: list[BlockNode], fit: Callable[[BlockNode, BlockNode], float]) -> None:
    """Decide which of two neighbours a person edited and which they removed, where the log has no ids to tell.

    The reader has no text to go by, and so takes the first for the edited one. `fit` says how likely it is that a
    logged block has become a block in Notion.
    """
    removed: list[BlockNode] = []  # those that directly follow the node
    for node in reversed(old):
        if node.human_edit is HumanEdit.REMOVED and not (node.id or node.children):
            removed.insert(0, node)
        elif (edited := node.as_edited) and not (node.children or node.is_unlogged):
            rivals = [each for each in removed if each.type_key == node.type_key]
            best = (
                max(((fit(each, edited), each) for each in (node, *rivals)), key=itemgetter(0))[1] if rivals else node
            )
            removed = [] if best is node else [node, *removed[: removed.index(best)]]
            for name in ("id", "type", "fields", "human_edit", "as_edited"):
                vars(node)[name], vars(best)[name] = vars(best)[name], vars(node)[name]
        elif node.human_edit is not HumanEdit.ADDED:
            removed = []


def _scorer(was_pulled: Callable[[BlockNode], bool]) -> Callable[[BlockNode, BlockNode], float]:
    words, read = cache(words_of), cache(reading)

    def score(old: BlockNode, new: BlockNode) -> float:
        """Return how sure it is that the new block is the old one, or 0 if it cannot be."""
        now = old.as_edited or old
        if old.human_edit is HumanEdit.REMOVED and was_pulled(old) and old.block_hash != new.block_hash:
            return 0
        if old.human_edit is not HumanEdit.ADDED and old.content_hash == new.content_hash:
            # Of two equal blocks, the one that a person removed is the one that the note has lost.
            return (0.96 if old.human_edit is HumanEdit.REMOVED else 1) + 0.01 * (old.tree_hash == new.tree_hash)
        if old.type_key != new.type_key:
            return 0
        if old.human_edit in (HumanEdit.ADDED, HumanEdit.EDITED) and read(now) == read(new):
            return 0.98
        alike = likeness(words(now), words(new))
        if old.human_edit is HumanEdit.ADDED and not (was_pulled(old) and alike >= _ALIKE):
            return 0
        return (0.01 if old.human_edit is HumanEdit.REMOVED else 0.02) + 0.9 * alike

    return score


def _best_pairs(
    old: list[BlockNode], new: list[BlockNode], score: Callable[[BlockNode, BlockNode], float]
) -> list[Pair]:
    """Return the pairing in order that has the highest total score."""
    if len(old) * len(new) > _MAX_COMPARISONS:
        return align(old, new, [lambda node: node if node.human_edit is HumanEdit.ADDED else node.block_hash])
    best = [[0.0] * (len(new) + 1) for _ in range(len(old) + 1)]  # for the blocks from these positions on
    for i in reversed(range(len(old))):
        for j in reversed(range(len(new))):
            best[i][j] = max(best[i + 1][j], best[i][j + 1], best[i + 1][j + 1] + score(old[i], new[j]))
    pairs: list[Pair] = []
    i = j = 0
    while i < len(old) and j < len(new):
        if (sure := score(old[i], new[j])) and best[i][j] == best[i + 1][j + 1] + sure:
            pairs.append((old[i], new[j]))
            i, j = i + 1, j + 1
        elif best[i][j] == best[i + 1][j]:
            pairs.append((old[i], None))
            i += 1
        else:
            pairs.append((None, new[j]))
            j += 1
    return pairs + align(old[i:], new[j:], [])
