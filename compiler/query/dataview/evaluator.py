"""What names, members and calls mean in Dataview."""

from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any

from compiler.query import dates, javascript
from compiler.query.dataview import operators
from compiler.query.dataview.functions import call_function
from compiler.query.dataview.pages import Page
from compiler.query.evaluation import Evaluator, Scope
from compiler.query.expressions import Call, Expression, Member, Name, Operation
from compiler.query.limits import check_nesting
from compiler.query.values import Date, Duration, Link, QueryError, Value, is_note, type_of
from compiler.query.wiki import Wiki

_DATE_PARTS: dict[str, Callable[[datetime], int]] = {
    **dates.PARTS,
    "weekday": datetime.isoweekday,
    "weekyear": lambda moment: moment.isocalendar().week,
    "week": lambda moment: moment.day // 7 + 1,
}
_DURATION_UNITS = {name: unit for unit in dates.UNITS for name in (unit, unit[:-1]) if name != "week"}
_KEY_TYPES = {"object": "string", "link": "string", "date": "string", "duration": "string", "string": "number"}


class DataviewEvaluator(Evaluator):
    """Evaluates Dataview's expressions. Both sides of every operator and all arguments are always evaluated."""

    def __init__(self, wiki: Wiki, origin: str) -> None:
        super().__init__(wiki, origin)
        self._pages: dict[str, Page] = {}

    def page(self, path: str) -> Page:
        """Return the page at a path."""
        if path not in self._pages:
            self._pages[path] = Page(self, path)
        return self._pages[path]

    def name(self, name: str, scope: Scope) -> Value:
        return self.page(self.origin) if name == "this" else scope.get(name)

    def owner(self, member: Member, scope: Scope) -> Value:
        """Return the value whose member is wanted. Only there does `row` stand for the row."""
        return scope if member.owner == _ROW else super().owner(member, scope)

    def member(self, owner: Value, key: Value, depth: int = 0) -> Value:
        if key is None:
            return None
        if not _can_be_indexed(owner, key):
            raise QueryError(f"`{type_of(owner)}[{type_of(key)}]` cannot be computed")
        return self._named_member(owner, key, depth) if isinstance(key, str) else _item(self.measured(owner), key)

    def _named_member(self, owner: Value, key: str, depth: int) -> Value:
        match owner:
            case Date():
                return _DATE_PARTS[key](owner.moment) if key in _DATE_PARTS else None
            case Duration():
                unit = _DURATION_UNITS.get(key)
                return dates.shift(owner, [unit])._asdict()[unit] if unit else None
            case Link():
                path = self.wiki.resolve(owner.path, self.origin) if owner.path else self.origin
                return self.page(path)[key] if path and is_note(path) else None
            case list():
                check_nesting(depth)
                self.spend(len(owner))
                return [self.member(item, key, depth + 1) for item in owner if not isinstance(item, str)]
            case Mapping():
                return owner.get(key)
        return None

    def call(self, call: Call, scope: Scope) -> Value:
        arguments = [self.evaluate(argument, scope) for argument in call.arguments]
        if isinstance(call.function, Name):
            return call_function(self, call.function.name, *arguments)
        function = self.evaluate(call.function, scope)
        if not callable(function):
            raise QueryError(f"a value of the type {type_of(function)} is no function")
        return function(*arguments)

    def operation(self, operation: Operation, scope: Scope) -> Value:
        value = self.evaluate(operation.first, scope)
        for symbol, operand in operation.rest:
            value = operators.operate(self, symbol, value, self.evaluate(operand, scope))
        return value

    def is_true(self, value: Value) -> bool:
        return operators.is_true(value)

    def order(self, value: Value, descending: bool = False) -> Any:
        return operators.order(self, value)


_ROW: Expression = Name("row")


def _can_be_indexed(owner: Value, key: Value) -> bool:
    return type_of(key) in ("string", "number") and _KEY_TYPES.get(type_of(owner), type_of(key)) == type_of(key)


def _item(owner: Value, key: Any) -> Value:
    if isinstance(owner, str):
        position = javascript.item_at(javascript.to_units(owner), key)
        return None if position is None else javascript.slice_text(owner, position, position + 1)
    if isinstance(owner, list):
        position = javascript.item_at(owner, key)
        return None if position is None else owner[position]
    return None
