"""Evaluation of expressions, with what both languages share: the limits, and which front matter may be shown."""

import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, TypeAlias, TypeVar

from compiler.collation import SortKey, sort_key
from compiler.query import dates
from compiler.query.expressions import (
    Attempt,
    Call,
    Expression,
    Lambda,
    ListOf,
    Literal,
    Member,
    Name,
    Not,
    ObjectOf,
    Operation,
)
from compiler.query.limits import CHARACTERS_PER_STEP, MAX_DEPTH, Budget, LimitError, check_length, check_nesting
from compiler.query.results import Result
from compiler.query.values import Date, File, Link, Pattern, QueryError, Value
from compiler.query.wiki import Field, Wiki, WrittenLink

Scope: TypeAlias = Mapping[str, Value]

_Content = TypeVar("_Content")
_STEPS_PER_CALL = 4
_SIZED = (str, list, dict)


@lru_cache(maxsize=8192)
def _sort_key(text: str, numeric: bool) -> SortKey:
    return sort_key(unicodedata.normalize("NFC", text), numeric=numeric)


class Record(Mapping[str, Value]):
    """An object whose members are read only when they are wanted. A member that is missing is None."""

    @abstractmethod
    def names(self) -> Iterable[str]:
        """Return the names of the members, each once."""

    def __iter__(self) -> Iterator[str]:
        return iter(self.names())

    def __len__(self) -> int:
        return sum(1 for _ in self.names())

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and name in self.names()


class Overlay(Record):
    """A scope with some names added or replaced."""

    def __init__(self, added: Scope, scope: Scope) -> None:
        self._added: Scope = {**scope._added, **added} if isinstance(scope, Overlay) else added
        self._scope: Scope = scope._scope if isinstance(scope, Overlay) else scope

    def __getitem__(self, name: str) -> Value:
        return self._added[name] if name in self._added else self._scope.get(name)

    def __bool__(self) -> bool:
        return bool(self._added or self._scope)

    def names(self) -> Iterable[str]:
        return dict.fromkeys([*self._scope, *self._added])


class Evaluator(Budget, ABC):
    """One run of one query, on the page `origin`. A subclass gives a language its meaning.

    All front matter is read through `visible`, `listable` and `links`. While `showing`, these hold back the keys that
    are not public, so no expression can carry such a value into a result.
    """

    def __init__(self, wiki: Wiki, origin: str) -> None:
        super().__init__()
        self.wiki, self.origin = wiki, origin
        self.is_showing = False
        self.warnings: dict[str, None] = {}
        self._shown_keys: set[str] = set()
        self._hidden_keys: set[str] = set()
        self._lately_hidden: set[str] = set()
        self._computed: dict[tuple[str, ...], Any] = {}
        self._depth = 0

    @abstractmethod
    def name(self, name: str, scope: Scope) -> Value:
        """Return what a name stands for."""

    @abstractmethod
    def member(self, owner: Value, key: Value) -> Value:
        """Return a member of a value."""

    @abstractmethod
    def call(self, call: Call, scope: Scope) -> Value:
        """Call a function or a method."""

    @abstractmethod
    def operation(self, operation: Operation, scope: Scope) -> Value:
        """Apply operators."""

    @abstractmethod
    def is_true(self, value: Value) -> bool:
        """Return whether a value passes a filter."""

    @abstractmethod
    def order(self, value: Value, descending: bool = False) -> Any:
        """Return a key by which values of any types can be sorted and grouped."""

    def evaluate(self, expression: Expression, scope: Scope) -> Value:
        """Return the value of an expression, or raise `QueryError`."""
        self._steps -= 1
        if self._steps < 0:  # `spend`, without the cost of a call
            self.spend(0)
        if type(expression) is Literal:
            return expression.value
        if self._depth >= MAX_DEPTH:
            raise LimitError(f"it calls functions or formulas more than {MAX_DEPTH} levels deep")
        self._depth += 1
        try:
            # These are nearly all that is evaluated, and `match` takes several times as long to tell them apart.
            if type(expression) is Name:
                return self.name(expression.name, scope)
            if type(expression) is Attempt:
                return self._attempt(expression.expression, scope)
            if type(expression) is Operation:
                return self.operation(expression, scope)
            if type(expression) is Member:
                return self.member(self.owner(expression, scope), self.evaluate(expression.key, scope))
            if type(expression) is Call:
                self.spend(_STEPS_PER_CALL)
                return self.call(expression, scope)
            return self._evaluate_other(expression, scope)
        except (OverflowError, ValueError):
            raise QueryError("a date or a duration is out of range") from None
        finally:
            self._depth -= 1

    def _evaluate_other(self, expression: Expression, scope: Scope) -> Value:
        match expression:
            case Not(operand):
                return not self.is_true(self.evaluate(operand, scope))
            case ListOf(items):
                return [self.evaluate(item, scope) for item in items]
            case ObjectOf(entries):
                return {key: self.evaluate(item, scope) for key, item in entries}
        assert isinstance(expression, Lambda)
        names, body = expression.parameters, expression.body
        return lambda *values: self.evaluate(body, self.bind(dict(zip(names, values, strict=False)), scope))

    def owner(self, member: Member, scope: Scope) -> Value:
        """Return the value whose member is wanted."""
        return self.evaluate(member.owner, scope)

    def _attempt(self, expression: Expression, scope: Scope) -> Value:
        try:
            return self.evaluate(expression, scope)
        except LimitError:
            raise
        except QueryError as error:
            self.warnings[str(error)] = None
            return None

    def bind(self, variables: Scope, scope: Scope) -> Scope:
        """Return a scope with more variables."""
        self.spend(len(variables) + (len(scope._added) // 4 if isinstance(scope, Overlay) else 0))
        return Overlay(variables, scope)

    def measured(self, value: Value) -> Value:
        """Count the work of making or reading through a value, and return it unless it is too long."""
        if isinstance(value, _SIZED) and len(value) >= CHARACTERS_PER_STEP:
            check_length(len(value))
            self.spend(len(value) // CHARACTERS_PER_STEP)
        return value

    def collated(self, text: str, numeric: bool) -> SortKey:
        """Return the key by which a text is sorted. With `numeric`, 9 comes before 10."""
        self.spend(len(text) // 2)
        return _sort_key(text, numeric)

    def now(self) -> Date:
        """Return the build's clock."""
        return dates.in_utc(self.wiki.now())

    def today(self) -> Date:
        """Return the day of the build's clock."""
        return dates.start_of_day(Date(self.wiki.today()))

    @contextmanager
    def showing(self) -> Iterator[set[str]]:
        """Hide the keys that are not public, and yield a set that collects those that were wanted."""
        self.is_showing, self._lately_hidden = True, set()
        try:
            yield self._lately_hidden
        finally:
            self.is_showing = False

    def once(self, key: tuple[str, ...], compute: Callable[[], _Content]) -> _Content:
        """Compute something once for all filters and sorts. It may rest on any key, so it is never used for showing."""
        if self.is_showing:
            return compute()
        if key not in self._computed:
            self._computed[key] = compute()
        computed: _Content = self._computed[key]
        return computed

    def visible(self, fields: Sequence[Field]) -> Sequence[Field]:
        """Return those of the fields that may be read now, and note the keys of the others as wanted."""
        if not self.is_showing:
            return fields
        shown = []
        for field in fields:
            if field.inline:
                shown.append(field)
            elif field.key in self._shown_keys or self.wiki.is_public(field.key):
                self._shown_keys.add(field.key)
                shown.append(field.shown)
            else:
                self._hidden_keys.add(field.key)
                self._lately_hidden.add(field.key)
        return shown

    def listable(self, path: str) -> list[Field]:
        """Return all the fields of a note that may be read now."""
        fields = [field for name in self.wiki.field_names(path) for field in self.wiki.fields(path, name)]
        self.spend(len(fields))
        return [field.shown for field in fields if field.inline or self._may_read(field.key)]

    def links(self, path: str) -> list[WrittenLink]:
        """Return the links of a note that may be read now."""
        links = self.wiki.links(path)
        self.spend(len(links))
        return [link for link in links if link.key is None or self._may_read(link.key)]

    def _may_read(self, key: str) -> bool:
        return not self.is_showing or self.wiki.is_public(key)

    def resolved(self, link: Link, origin: str | None = None) -> Link:
        """Return a link with the whole path of its file, if it has one."""
        origin = self.origin if origin is None else origin
        self.spend(len(link.path) // CHARACTERS_PER_STEP + 1)
        path = self.wiki.resolve(link.path, origin) if link.path else origin
        return (
            link
            if path is None or path == link.path
            else Link(path, link.subpath, link.display, link.embed, link.written)
        )

    def typed(self, raw: object, read_text: Callable[[str], Value]) -> Value:
        """Return a value of front matter as a value of a query, with each text as `read_text` takes it."""
        if isinstance(raw, str):
            self.spend(1 + len(raw) // CHARACTERS_PER_STEP)
            return read_text(raw)
        self.spend(1)
        if isinstance(raw, list):
            return [self.typed(item, read_text) for item in raw]
        if isinstance(raw, dict):
            return {str(key): self.typed(item, read_text) for key, item in raw.items()}
        return raw if isinstance(raw, bool | int | float) else None

    def plain(self, value: Value, resolve: bool = False, depth: int = 0) -> Value:
        """Return a value as plain data, with everything in it read. `resolve` gives its links their whole paths."""
        if depth:
            check_nesting(depth)
        self.spend(1)
        if value is None or type(value) is float or type(value) is Date:
            return value
        if isinstance(value, str):
            return str(self.measured(value))
        match value:
            case int() | float():
                return value
            case Link():
                self.measured(value.path + value.subpath + (value.display or ""))
                return self.resolved(value) if resolve else value
            case list():
                return [self.plain(item, resolve, depth + 1) for item in value]
            case Mapping():
                return {str(self.measured(key)): self.plain(item, resolve, depth + 1) for key, item in value.items()}
            case File(path):
                return Link(path) if resolve else value
            case Pattern(source, flags):
                return self.measured(f"/{source}/{flags}")
        if callable(value):
            return "<function>"
        self.measured(repr(value))
        return value

    def result(self, content: _Content) -> Result[_Content]:
        """Return what the query shows, with the keys that it wanted."""
        return Result(content, frozenset(self._shown_keys), frozenset(self._hidden_keys), tuple(self.warnings))
