"""What names, members and calls mean in Bases."""

import random
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from compiler.query import dates, javascript
from compiler.query.bases import moments, operators
from compiler.query.bases.display import target_of
from compiler.query.bases.files import FACTS, Properties, ThisFile
from compiler.query.bases.functions import FUNCTIONS, METHODS
from compiler.query.bases.plain_formulas import plain_formula
from compiler.query.bases.syntax import parse_expression
from compiler.query.evaluation import Evaluator, Record, Scope
from compiler.query.expressions import Call, Expression, Literal, Member, Name, Operation
from compiler.query.overloads import apply, fits
from compiler.query.values import Date, Duration, File, Link, ParseError, QueryError, Value, type_of
from compiler.query.wiki import Wiki

_LOOPS = {"filter": 1, "map": 1, "reduce": 2}  # with how many arguments each takes
_SCALARS = (str, float, bool, type(None))
_MOST_RESULTS_KEPT = 1000  # of one formula


class BasesEvaluator(Evaluator):
    """Evaluates the formulas and filters of one base. `origin` is the file that `this` stands for."""

    def __init__(self, wiki: Wiki, origin: str, formulas: Mapping[str, str]) -> None:
        super().__init__(wiki, origin)
        self.formulas = formulas
        self._parsed: dict[str, Expression | str] = {}
        self._running: set[tuple[str, str]] = set()
        self._random = random.Random(origin)  # seeded, since a build must give the same result each time

    def parsed(self, source: str) -> Expression:
        """Return the tree of a formula, or raise `ParseError`. Each formula is parsed once, whichever happens."""
        if source not in self._parsed:
            try:
                self._parsed[source] = parse_expression(source)
            except ParseError as error:
                self._parsed[source] = str(error)
        if isinstance(parsed := self._parsed[source], str):
            raise ParseError(parsed)
        return parsed

    def formula(self, name: str, path: str) -> Value:
        """Return the value of a formula for a file."""
        if name not in self.formulas:
            return None
        if (name, path) in self._running:
            raise QueryError(f"the formula `{name}` depends on itself")
        try:
            expression = self.parsed(source := self.formulas[name] or "null")
        except ParseError as error:
            raise QueryError(f"the formula `{name}` does not parse: {error}") from None
        self._running.add((name, path))
        try:
            return self.once(("formula", name, path), partial(self._formula_value, source, expression, path))
        finally:
            self._running.remove((name, path))

    def _formula_value(self, source: str, expression: Expression, path: str) -> Value:
        """Evaluate a formula, unless its result is known for these properties. It counts the same steps either way."""
        scope, plain = _FormulaScope(self, path), plain_formula(source)
        values = [scope[name] for name in plain.properties] if plain else []
        if not plain or not all(type(value) in _SCALARS for value in values):
            return self.evaluate(expression, scope)
        key, steps_before = repr((values, self._depth)), self._steps
        if known := plain.results.get(key):
            self.spend(known[1])
            return known[0]
        value = self.evaluate(expression, scope)
        if len(plain.results) < _MOST_RESULTS_KEPT:
            plain.results[key] = value, steps_before - self._steps
        return value

    def name(self, name: str, scope: Scope) -> Value:
        return ThisFile(self.origin) if name == "this" else scope.get(name)

    def member(self, owner: Value, key: Value) -> Value:
        if owner is None or key is None:
            return None
        if type(owner) is File and isinstance(key, str) and key in FACTS:
            return self.measured(self.once(("file", key, owner.path), partial(FACTS[key], self, owner.path)))
        if isinstance(owner, list) and isinstance(key, int | float):
            position = javascript.item_at(owner, key + len(owner) if key < 0 else key)
            return None if position is None else owner[position]
        match owner, key:
            case ThisFile(path), str():
                return FileScope(self, path)[key]
            case Mapping(), str():
                return owner.get(key)
            case Date(moment), str() if key in dates.PARTS:
                return dates.PARTS[key](moment)
            case Duration(), str() if key in dates.UNITS:
                return moments.length_in(owner, key)
            case ((list() | str()), "length"):
                self.measured(owner)
                return len(javascript.to_units(owner) if isinstance(owner, str) else owner)
        # The key is not named, since it may come from front matter.
        raise QueryError(f"a value of the type {type_of(owner)} lacks a member that is wanted")

    def call(self, call: Call, scope: Scope) -> Value:
        function, arguments = call.function, call.arguments
        if isinstance(function, Name):
            name = function.name
            if name == "if" and len(arguments) in (2, 3):
                chosen = 1 if self.is_true(self.evaluate(arguments[0], scope)) else 2
                return self.evaluate(arguments[chosen], scope) if chosen < len(arguments) else None
            if name == "random":
                return self._random.random()
            if name in FUNCTIONS:
                return apply(self, name, FUNCTIONS[name], [self.evaluate(each, scope) for each in arguments])
        elif isinstance(function, Member) and isinstance(function.key, Literal) and isinstance(function.key.value, str):
            name = function.key.value
            if name in _LOOPS:
                return self._loop(name, self.evaluate(function.owner, scope), arguments, scope)
            if name in METHODS:
                return self._call_method(name, [self.evaluate(each, scope) for each in (function.owner, *arguments)])
        else:
            raise QueryError("something that is no function is called")
        raise QueryError(f"there is no function `{name}` with such arguments")

    def _call_method(self, name: str, arguments: list[Value]) -> Value:
        """Call a method. One that has no use for a link takes its target, and one that has none for null gives null."""
        types = tuple(map(type_of, arguments))
        if not any(fits(signature, types) for signature in METHODS[name]):
            if "null" in types:
                return None
            arguments = [target_of(each) if isinstance(each, Link) else each for each in arguments]
        return apply(self, name, METHODS[name], arguments)

    def _loop(self, name: str, items: Value, arguments: Sequence[Expression], scope: Scope) -> Value:
        if items is None:
            return None
        if not isinstance(items, list) or len(arguments) != _LOOPS[name]:
            raise QueryError(f"`{name}` is called on what is no list, or with the wrong number of arguments")
        if name == "reduce":
            total = self.evaluate(arguments[1], scope)
            for index, item in enumerate(items):
                total = self.evaluate(arguments[0], self.bind({"value": item, "index": index, "acc": total}, scope))
            return total
        scopes = (self.bind({"value": item, "index": index}, scope) for index, item in enumerate(items))
        results = [self.evaluate(arguments[0], each) for each in scopes]
        return (
            results
            if name == "map"
            else [item for item, kept in zip(items, results, strict=True) if self.is_true(kept)]
        )

    def operation(self, operation: Operation, scope: Scope) -> Value:
        value = self.evaluate(operation.first, scope)
        for symbol, operand in operation.rest:
            if symbol == "&":
                value = self.is_true(value) and self.is_true(self.evaluate(operand, scope))
            elif symbol == "|":
                value = self.is_true(value) or self.is_true(self.evaluate(operand, scope))
            else:
                value = operators.operate(self, symbol, value, self.evaluate(operand, scope))
        return value

    def is_true(self, value: Value) -> bool:
        return operators.is_true(value)

    def order(self, value: Value, descending: bool = False) -> Any:
        """Return a key that puts empty values last in either direction."""
        is_empty = operators.is_empty(value)
        return is_empty != descending, operators.order(self, None if is_empty else value)


class FileScope(Properties):
    """The names of one row: `file`, `note`, `formula`, and the note's properties."""

    _evaluator: BasesEvaluator

    def __getitem__(self, name: str) -> Value:
        if name == "file":
            return File(self._path)
        if name == "formula":
            return _Formulas(self._evaluator, self._path)
        return Properties(self._evaluator, self._path) if name == "note" else super().__getitem__(name)

    def names(self) -> Iterable[str]:
        return ("file", "note", "formula")


class _FormulaScope(FileScope):
    """The names of one row while one formula is evaluated, each of which is read only once."""

    def __init__(self, evaluator: BasesEvaluator, path: str) -> None:
        super().__init__(evaluator, path)
        self._values: dict[str, Value] = {}

    def __getitem__(self, name: str) -> Value:
        if name not in self._values:
            self._values[name] = super().__getitem__(name)
        return self._values[name]


class _Formulas(Record):
    def __init__(self, evaluator: BasesEvaluator, path: str) -> None:
        self._evaluator, self._path = evaluator, path

    def __getitem__(self, name: str) -> Value:
        return self._evaluator.formula(name, self._path)

    def names(self) -> Iterable[str]:
        return self._evaluator.formulas
