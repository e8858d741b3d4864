"""Runs Obsidian's `query` fences, which hold a search. Its words are matched as the site's own search matches them."""

import re

from parsy import Parser, generate, regex, string

from compiler.collation import sort_key
from compiler.fulltext.ranking import FindPages
from compiler.query.conditions import Condition, all_of, any_of, check_depth, negated, where
from compiler.query.fields import field_name
from compiler.query.grammar import Steps, closing, maybe, parse, token
from compiler.query.limits import Budget
from compiler.query.results import Items, Result
from compiler.query.values import Link, QueryError
from compiler.query.wiki import Wiki

_SCOPES = "file path tag content line block section task-todo task-done task match-case ignore-case".split()
_PARTS_OF_A_NOTE = ("line", "block", "section")

_SCOPE = maybe(rf"({'|'.join(_SCOPES)}):\s*")
_OR = regex(r"\s+OR\s+")
_AND = regex(r"\s++(?!OR\s|[)\]])")
_PROPERTY = regex(r'\["?([^\]:"]+)"?(:?)\s*', group=(1, 2))
_PATTERN = regex(r"/(?:\\.|[^/\\\n])+/(?![^\s)])")
_PHRASE = regex(r'"((?:\\.|[^"\\])*)"', group=1).map(lambda text: re.sub(r"\\(.)", r"\1", text))
_WORD = token(r'[^\s()\[\]"]+', "a word")


def run_search(source: str, wiki: Wiki, find_pages: FindPages) -> Result[Items]:
    """Return a link to each page that a search finds, in the order of their names."""
    search = _Search(wiki, find_pages)
    paths = parse(search.alternatives("", 0), source)(set(wiki.files("")))
    in_order = sorted(paths, key=lambda path: (sort_key(path.rpartition("/")[2]), path))
    return Result(Items([[Link(path)] for path in in_order]), warnings=sorted(search.warnings))


class _Search:
    """Parses a search into a condition. A scope is an operator such as `path`, or `[` and the name of a property."""

    def __init__(self, wiki: Wiki, find_pages: FindPages) -> None:
        self.warnings: set[str] = set()
        self._wiki, self._find_pages = wiki, find_pages
        self._budget = Budget()

    def alternatives(self, scope: str, depth: int) -> Parser:
        check_depth(depth)
        terms = generate(lambda: self._term(scope, depth)).sep_by(_AND, min=1)
        return terms.map(lambda found: self._together(scope, found)).sep_by(_OR, min=1).map(any_of)

    def _together(self, scope: str, terms: list[Condition[str]]) -> Condition[str]:
        if len(terms) > 1 and (scope in _PARTS_OF_A_NOTE or scope.startswith("task")):
            self.warnings.add(f"`{scope}:` finds the notes that have its words, even if they stand apart")
        return all_of(terms)

    def _term(self, scope: str, depth: int) -> Steps:
        check_depth(depth)
        if (yield maybe(r"(-)(?=\S)")):
            return negated((yield from self._term(scope, depth + 1)))
        if inner := (yield _SCOPE):
            if inner == "match-case":
                self.warnings.add("`match-case:` finds its words in any letter case")
            return (yield from self._term(inner, depth + 1))
        if (yield maybe(r"(\()\s*")):
            return (yield self.alternatives(scope, depth + 1) << closing(")"))
        if found := (yield _PROPERTY.optional()):
            name = field_name(found[0].strip())
            has_it: Condition[str] = lambda paths: paths.intersection(self._wiki.having(name, ""))  # noqa: E731
            values = [(yield self.alternatives(f"[{name}", depth + 1))] if found[1] else []
            yield string("]")
            return all_of([has_it, *values])
        if (yield _PATTERN.optional()):
            raise QueryError("wikic runs no regular expression in a search")
        self._budget.spend(len(self._wiki.files("")))
        return self._matching(scope, (yield _PHRASE | _WORD))

    def _matching(self, scope: str, text: str) -> Condition[str]:
        wiki, wanted = self._wiki, text.casefold()
        if scope == "path":
            return where(lambda path: wanted in path.casefold())
        if scope == "file":
            return where(lambda path: wanted in path.rpartition("/")[2].casefold())
        if scope == "tag" or (not scope and text.startswith("#")):
            return lambda paths: paths.intersection(wiki.tagged(text.lower().lstrip("#")))
        if scope.startswith("task"):
            return where(lambda path: any(wanted in task.casefold() for task in self._tasks(path, scope)))
        if scope.startswith("["):
            return where(lambda path: any(_has(field.value, wanted) for field in wiki.fields(path, scope[1:])))
        words = '"{}"'.format(text.replace('"', " "))
        return lambda paths: paths.intersection(self._find_pages(words, every_word=True))

    def _tasks(self, path: str, scope: str) -> list[str]:
        tasks = (item for item in self._wiki.list_items(path) if item.status is not None)
        return [task.text for task in tasks if scope in ("task", "task-todo" if task.status == " " else "task-done")]


def _has(value: object, wanted: str) -> bool:
    if isinstance(value, list):
        return any(_has(item, wanted) for item in value)
    if isinstance(value, float):
        return wanted == f"{value:.15g}"
    return wanted == "null" if value is None else wanted in str(value).casefold()
