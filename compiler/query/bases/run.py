"""Runs the views of a base."""

import re
from collections.abc import Callable, Mapping
from functools import partial

from compiler.engine.hashing import digest
from compiler.query import parts
from compiler.query.bases.base import (
    NOT_PROPERTIES,
    Base,
    chain,
    filter_expression,
    list_in,
    mapping_in,
    property_expression,
    text_in,
    whole_name,
)
from compiler.query.bases.evaluator import BasesEvaluator, FileScope
from compiler.query.bases.files import link_to, links_in
from compiler.query.bases.moments import read_date
from compiler.query.bases.operators import bare_tag, to_number
from compiler.query.bases.summaries import SUMMARIES
from compiler.query.candidates import Candidates, constant, find_candidates
from compiler.query.clauses import Group, Row, Sort, Where, compute_columns, run_clause
from compiler.query.expressions import Attempt, Call, Expression, Literal, Member, Name, Operation
from compiler.query.fields import ANY_VALUE, NOT_PLAIN_TEXT, field_name, index_term
from compiler.query.javascript import to_integer
from compiler.query.limits import check_rows
from compiler.query.results import Result, View, ViewGroup, ViewRow
from compiler.query.tracking import TrackedWiki
from compiler.query.values import ExternalLink, File, Image, Link, ParseError, Value
from compiler.query.wiki import Wiki

# Given a long view's position and its files, this returns them in order, or None if the view must sort them itself.
KeptOrder = Callable[[int, list[str]], list[str] | None]

_READ_HERE = ("name", "type", "filters", "order", "sort", "groupBy", "limit", "summaries", "image")
_COLOUR = re.compile(r"#(?:[0-9a-fA-F]{3,4}){1,2}")
_ALWAYS = Literal(True)
_BY_NAME = property_expression("file.name")  # which only a new path changes
_FILE = Name("file")
_FOLDER, _LINKS = Member(_FILE, Literal("folder")), Member(_FILE, Literal("links"))


def run_view(base: Base, position: int, wiki: Wiki, this: str, kept_order: KeptOrder | None = None) -> Result[View]:
    """Run one view of a base, which `this` shows. With `kept_order`, a long table's cells are left to its parts."""
    view, evaluator = base.views[position], BasesEvaluator(wiki, this, base.formulas)
    paths = _filtered(evaluator, base, view)
    # `random()` draws from one sequence for all rows.
    if len(paths) <= parts.MOST_ROWS_AT_ONCE or any("random" in formula for formula in base.formulas.values()):
        kept_order = None
    ordered = kept_order(position, paths) if kept_order else None
    paths = _limited(view, _sorted(evaluator, view, paths) if ordered is None else ordered)
    columns = _columns(view)
    if kept_order and len(paths) > parts.MOST_ROWS_AT_ONCE and _has_independent_rows(view):
        headers, later = list(map(base.header, columns)), parts.cut(position, paths)
        return evaluator.result(View(base.view_names[position], "table", columns, headers, None, [], {}, later))
    rows = _rows(evaluator, paths)
    kept, computed = compute_columns(evaluator, [_cell(column) for column in columns], rows)
    columns = [columns[position] for position in kept]
    covers = _covers(evaluator, text_in(view, "image"), rows)
    shown = {row.id: ViewRow(str(row.id), cells, cover) for (row, cells), cover in zip(computed, covers, strict=True)}
    grouped_by, keys = _groups(evaluator, view, rows)
    groups = []
    for key, members in keys:
        group_rows = [shown[row.id] for row in members]
        groups.append(ViewGroup(key, group_rows, _summaries(evaluator, base, view, columns, group_rows)))
    return evaluator.result(
        View(
            base.view_names[position],
            text_in(view, "type") or "table",
            columns,
            [base.header(column) for column in columns],
            grouped_by and base.header(grouped_by),
            groups,
            {key: value for key, value in view.items() if key not in _READ_HERE},
        )
    )


def run_part(base: Base, part: parts.Part, wiki: Wiki, this: str) -> Result[list[list[Value]]]:
    """Return the cells of the rows that `run_view` has left to a part."""
    evaluator = BasesEvaluator(wiki, this, base.formulas)
    evaluator.keep_share(part.share)
    rows = _rows(evaluator, part.paths)
    _, computed = compute_columns(evaluator, list(map(_cell, _columns(base.views[part.view]))), rows)
    return evaluator.result([cells for _, cells in computed])


def sort_digests(base: Base, batch: parts.Part, wiki: TrackedWiki, this: str) -> Result[dict[str, str]]:
    """Return a digest for each of some rows of a view. Rows keep their order for as long as they keep their digests."""
    evaluator, keys = BasesEvaluator(wiki, this, base.formulas), _sort_keys(base.views[batch.view])
    evaluator.keep_share(batch.share)

    paths = batch.paths

    def versions(key: Expression) -> list[bytes | str]:
        """Return for each row what changes whenever the key does. A property without a link need not be evaluated."""
        name = isinstance(key, Attempt) and _property_name(key.expression)
        stored = wiki.field_versions(paths, field_name(name)) if name else [None] * len(paths)
        return [
            repr(evaluator.order(evaluator.evaluate(key, FileScope(evaluator, path)))) if form is None else form
            for path, form in zip(paths, stored, strict=True)
        ]

    sorting, columns = digest(repr(keys)), [versions(key) for key, _ in keys if key != _BY_NAME]
    return evaluator.result({row[0]: digest(sorting, row)[:12] for row in zip(paths, *columns, strict=True)})


def sort_files(base: Base, position: int, wiki: Wiki, this: str, paths: list[str]) -> list[str]:
    """Sort some rows of a view, for which `sort_digests` has succeeded."""
    evaluator = BasesEvaluator(wiki, this, base.formulas)
    evaluator.lift_limit()  # how many rows are sorted depends on earlier builds, and so must not decide a result
    return _sorted(evaluator, base.views[position], sorted(paths))


def _columns(view: Mapping[str, object]) -> list[str]:
    return [whole_name(name) for name in list_in(view, "order") if isinstance(name, str)] or ["file.name"]


def _has_independent_rows(view: Mapping[str, object]) -> bool:
    """Return whether a view is a table of which each row can be shown without a look at the others."""
    is_table = text_in(view, "type") not in ("cards", "list")
    return is_table and not any(map(view.get, ("groupBy", "summaries", "image")))


def _rows(evaluator: BasesEvaluator, paths: list[str]) -> list[Row]:
    return [Row(path, FileScope(evaluator, path)) for path in paths]


def _filtered(evaluator: BasesEvaluator, base: Base, view: Mapping[str, object]) -> list[str]:
    """Return the files that pass a view's filters, in the order of their paths."""
    try:
        condition = filter_expression([base.filters, view.get("filters")])
    except ParseError as error:
        evaluator.warnings[f"a filter does not parse, so nothing matches: {error}"] = None
        return []
    likely = find_candidates(condition, partial(_look_up, evaluator))
    paths = evaluator.wiki.files("") if likely is None else likely
    check_rows(len(paths))
    if (condition := _without_folders(condition)) == _ALWAYS:
        return sorted(paths)
    return [str(row.id) for row in run_clause(evaluator, Where(condition), _rows(evaluator, sorted(paths)))]


def _without_folders(condition: Expression) -> Expression:
    """Return what is left to test of a condition, since its candidates lie in each folder that it requires."""
    match condition:
        case Attempt(Call(Member(Name("file"), Literal("inFolder")), (Literal(str()),))):
            return _ALWAYS
        case Operation(first, rest) if all(symbol == "&" for symbol, _ in rest):
            left = map(_without_folders, (first, *(operand for _, operand in rest)))
            return chain("&", [each for each in left if each != _ALWAYS])
    return condition


def _sort_keys(view: Mapping[str, object]) -> tuple[tuple[Expression, bool], ...]:
    orders = [*map(_ordering, list_in(view, "sort")), ("file.name", False)]
    return tuple((property_expression(name), descending) for name, descending in orders if name)


def _sorted(evaluator: BasesEvaluator, view: Mapping[str, object], paths: list[str]) -> list[str]:
    return [str(row.id) for row in run_clause(evaluator, Sort(_sort_keys(view)), _rows(evaluator, paths))]


def _limited(view: Mapping[str, object], paths: list[str]) -> list[str]:
    limit = to_number(text_in(view, "limit"))
    return paths[: to_integer(limit)] if limit and limit > 0 else paths


def _ordering(written: object) -> tuple[str, bool]:
    """Return the property of a `sort` or a `groupBy`, and whether it is descending."""
    if not isinstance(written, dict):
        return written if isinstance(written, str) else "", False
    return text_in(written, "property") or text_in(written, "column"), text_in(written, "direction").upper() == "DESC"


def _look_up(evaluator: BasesEvaluator, condition: Expression) -> Candidates:
    """Return at least the files that pass a simple condition, if an index can tell."""
    match condition:
        case Call(Member(subject, Literal(str(method))), (other,)):
            pass
        case Operation(subject, (("=", other),)):
            method = "="
        case _:
            return None
    wiki, value = evaluator.wiki, constant(evaluator, other)
    if isinstance(value, str) and (subject, method) in ((_FILE, "inFolder"), (_FOLDER, "=")):
        return wiki.files(wiki.within_content(value.strip("/")) if method == "inFolder" else value.strip("/"))
    if isinstance(value, str) and (subject, method) == (_FILE, "hasTag"):
        return wiki.tagged(bare_tag(value))
    if isinstance(value, str | File | Link) and (subject, method) == (_FILE, "hasLink"):
        link = link_to(evaluator, value)
        is_relative = isinstance(value, str) and "./" in value  # to each row's own folder
        return wiki.linking_to(link.path, False) if isinstance(link, Link) and not is_relative else None
    if isinstance(value, File | Link) and (subject, method) == (_LINKS, "contains"):
        return wiki.linking_to(value.path, False)
    if (method, other) == ("hasLink", _FILE) and isinstance(source := constant(evaluator, subject), File):
        return {link.path for link in links_in(evaluator, source.path) if link.path in wiki.files("")}
    if value and method in ("=", "contains") and (name := _property_name(subject)):
        is_exact = method == "=" and name != "tags" and type(value) is str and not read_date(value)
        terms = (index_term(value), NOT_PLAIN_TEXT) if is_exact else (ANY_VALUE,)
        return {path for term in terms for path in wiki.having(field_name(name), term)}
    return None


def _property_name(expression: Expression) -> str | None:
    match expression:
        case Name(name) | Call(Name("list"), (Name(name),)) if name not in NOT_PROPERTIES:
            return name
        case Member(Name("note"), Literal(str(name))):
            return name
    return None


def _cell(column: str) -> Expression:
    if column != "file.name":
        return property_expression(column)
    return Call(Member(_FILE, Literal("asLink")), (Member(_FILE, Literal("name")),))


def _covers(evaluator: BasesEvaluator, column: str, rows: list[Row]) -> list[Value]:
    """Return the image or the colour on each row's card."""
    _, computed = compute_columns(evaluator, [property_expression(column)] if column else [], rows)
    return [_cover(evaluator, cells[0], str(row.id)) if cells else None for row, cells in computed]


def _cover(evaluator: BasesEvaluator, value: Value, path: str) -> Value:
    if isinstance(value, list) and value:
        value = value[0]
    if isinstance(value, Image) or (isinstance(value, str) and _COLOUR.fullmatch(value)):
        return value
    link = link_to(evaluator, value, path) if value and isinstance(value, str) else value
    return Image(link.url) if isinstance(link, ExternalLink) else Image(link) if isinstance(link, Link) else None


def _groups(
    evaluator: BasesEvaluator, view: Mapping[str, object], rows: list[Row]
) -> tuple[str | None, list[tuple[Value, list[Row]]]]:
    """Return the property that groups the rows, if it may be shown, and each of its values with its rows."""
    name, descending = _ordering(view.get("groupBy"))
    kept, computed = compute_columns(evaluator, [property_expression(name)] if name else [], rows)
    if not (kept and rows):
        return None, [(None, rows)]
    keyed = [Row(row.id, {"key": cells[0]}) for row, cells in computed]
    groups = run_clause(evaluator, Group(Name("key"), "key", descending), keyed)
    return whole_name(name), [(group.id, list(group.members)) for group in groups]


def _summaries(
    evaluator: BasesEvaluator, base: Base, view: Mapping[str, object], columns: list[str], rows: list[ViewRow]
) -> dict[int, tuple[str, Value]]:
    names = {whole_name(column): name for column, name in mapping_in(view, "summaries").items()}
    summaries = {}
    for position, column in enumerate(columns):
        if not isinstance(name := names.get(column), str):
            continue
        values = [row.cells[position] for row in rows]
        if name in base.summaries:
            summaries[position] = name, _own_summary(evaluator, name, base.summaries[name], values)
        elif name.lower() in SUMMARIES:
            summaries[position] = name, SUMMARIES[name.lower()](evaluator, values)
        else:
            evaluator.warnings[f"there is no summary `{name}`"] = None
    return summaries


def _own_summary(evaluator: BasesEvaluator, name: str, source: str, values: list[Value]) -> Value:
    try:
        formula = Attempt(evaluator.parsed(source))
    except ParseError as error:
        evaluator.warnings[f"the summary `{name}` does not parse: {error}"] = None
        return None
    _, [(_, cells)] = compute_columns(evaluator, [formula], [Row(None, {"values": values})])
    return cells[0] if cells else None
