"""Runs Obsidian's `query` fences, which hold a search.

Words are matched as the site's own search matches them. Within a part of a note, they are matched by their letters.
"""

import re
from collections.abc import Callable, Collection
from itertools import groupby

from parsy import Parser, generate, regex, string

from compiler.collation import sort_key
from compiler.document.page import Passage
from compiler.fulltext.ranking import FindPages
from compiler.query.conditions import Condition, all_of, any_of, check_depth, negated, where
from compiler.query.fields import field_name
from compiler.query.grammar import Steps, closing, maybe, parse, token
from compiler.query.limits import Budget
from compiler.query.results import Items, Result
from compiler.query.values import Link, QueryError
from compiler.query.wiki import Wiki

_SCOPES = "file path tag content line block section task-todo task-done task match-case ignore-case".split()
_PARTS_OF_A_NOTE = ("line", "block", "section", "task", "task-todo", "task-done", "match-case")
_IN_PART, _IN_PART_WITH_CASE = "part", "part with case"  # the scopes in which the candidates are texts, not paths
_CHARACTERS_PER_STEP = 200  # to look for a text is far quicker than to compute with one
_STEPS_PER_LOOKUP = 1000  # in an index, beside one for each file that is found

ReadPassages = Callable[[str], list[Passage]]

_SCOPE = maybe(rf"({'|'.join(_SCOPES)}):\s*")
_OR = regex(r"\s+OR\s+")
_AND = regex(r"\s++(?!OR\s|[)\]])")
_PROPERTY = regex(r'\["?([^\]:"]+)"?(:?)\s*', group=(1, 2))
_PATTERN = regex(r"/(?:\\.|[^/\\\n])+/(?![^\s)])")
_PHRASE = regex(r'"((?:\\.|[^"\\])*)"', group=1).map(lambda text: re.sub(r"\\(.)", r"\1", text))
_WORD = token(r'[^\s()\[\]"]+', "a word")


def run_search(source: str, wiki: Wiki, find_pages: FindPages, passages: ReadPassages) -> Result[Items]:
    """Return a link to each page that a search finds, in the order of their names."""
    search = _Search(wiki, find_pages, passages)
    paths = parse(search.alternatives("", 0), source)(wiki.files(""))
    in_order = sorted(paths, key=lambda path: (sort_key(path.rpartition("/")[2]), path))
    return Result(Items([[Link(path)] for path in in_order]))


class _Search:
    """Parses a search into a condition. A scope is an operator such as `path`, or `[` and the name of a property."""

    def __init__(self, wiki: Wiki, find_pages: FindPages, passages: ReadPassages) -> None:
        self._wiki, self._find_pages, self._passages = wiki, find_pages, passages
        self._budget = Budget()

    def alternatives(self, scope: str, depth: int) -> Parser:
        check_depth(depth)
        terms = generate(lambda: self._term(scope, depth)).sep_by(_AND, min=1)
        return terms.map(all_of).sep_by(_OR, min=1).map(any_of)

    def _term(self, scope: str, depth: int) -> Steps:
        check_depth(depth)
        if (yield maybe(r"(-)(?=\S)")):
            return self._scan(negated((yield from self._term(scope, depth + 1))))
        is_in_part = scope in (_IN_PART, _IN_PART_WITH_CASE)
        if inner := (yield _SCOPE):
            if not (is_in_part or inner in _PARTS_OF_A_NOTE):
                return (yield from self._term(inner, depth + 1))
            of_texts = yield from self._term(_IN_PART_WITH_CASE if inner == "match-case" else _IN_PART, depth + 1)
            return of_texts if is_in_part else self._where(lambda path: of_texts(self._parts(path, inner)))
        if (yield maybe(r"(\()\s*")):
            return (yield self.alternatives(scope, depth + 1) << closing(")"))
        if not is_in_part and (found := (yield _PROPERTY.optional())):
            name = field_name(found[0].strip())
            has_it = self._lookup(lambda: self._wiki.having(name, ""))
            values = [(yield self.alternatives(f"[{name}", depth + 1))] if found[1] else []
            yield string("]")
            return all_of([has_it, *values])
        if (yield _PATTERN.optional()):
            raise QueryError("wikic runs no regular expression in a search")
        return self._matching(scope, (yield _PHRASE | _WORD))

    def _matching(self, scope: str, text: str) -> Condition[str]:
        wiki, wanted = self._wiki, text.casefold()
        if scope == "path":
            return self._where(lambda path: wanted in path.casefold())
        if scope == "file":
            return self._where(lambda path: wanted in path.rpartition("/")[2].casefold())
        if scope == "tag" or (not scope and text.startswith("#")):
            return self._lookup(lambda: wiki.tagged(text.lower().lstrip("#")))
        if scope == _IN_PART:
            return where(lambda part: wanted in self._counted(part).casefold())
        if scope == _IN_PART_WITH_CASE:
            return where(lambda part: text in self._counted(part))
        if scope.startswith("["):
            return self._where(lambda path: any(_has(field.value, wanted) for field in wiki.fields(path, scope[1:])))
        words = '"{}"'.format(text.replace('"', " "))
        return self._lookup(lambda: self._find_pages(words))

    def _lookup(self, find: Callable[[], Collection[str]]) -> Condition[str]:
        """Return the condition that an index finds a file. A search of only such terms depends on no other file."""

        def keep(paths: Collection[str]) -> set[str]:
            found = find()
            self._budget.spend(_STEPS_PER_LOOKUP + len(found))
            return {path for path in found if path in paths}

        return keep

    def _where(self, test: Callable[[str], object]) -> Condition[str]:
        return self._scan(where(test))

    def _scan(self, condition: Condition[str]) -> Condition[str]:
        """Return a condition that goes through all candidates, with a step counted for each."""

        def keep(candidates: Collection[str]) -> set[str]:
            self._budget.spend(len(candidates))
            return condition(candidates)

        return keep

    def _counted(self, text: str) -> str:
        self._budget.spend(1 + len(text) // _CHARACTERS_PER_STEP)
        return text

    def _parts(self, path: str, scope: str) -> set[str]:
        """Return the texts of a file, of which one must match. An attachment has none."""
        if scope.startswith("task"):
            tasks = (item for item in self._wiki.list_items(path) if item.status is not None)
            return {
                each.text for each in tasks if scope in ("task", "task-todo" if each.status == " " else "task-done")
            }
        passages = self._passages(path)
        if scope in ("line", "block"):
            return {self._counted(line) for passage in passages for line in passage.text.split("\n")}
        sections = groupby(passages, lambda passage: passage.section if scope == "section" else 0)
        return {self._counted("\n".join(passage.text for passage in same)) for _, same in sections}


def _has(value: object, wanted: str) -> bool:
    if isinstance(value, list):
        return any(_has(item, wanted) for item in value)
    if isinstance(value, float):
        return wanted == f"{value:.15g}"
    return wanted == "null" if value is None else wanted in str(value).casefold()
