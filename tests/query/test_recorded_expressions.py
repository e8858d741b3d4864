"""Expressions give what the real Dataview and Bases gave. WIKIC_ORACLES names the folder of their answers."""

import json
import math
import os
from datetime import datetime
from pathlib import Path

import pytest

from compiler.query.bases.display import target_of, to_text
from compiler.query.bases.evaluator import BasesEvaluator
from compiler.query.dataview.operators import link_type
from compiler.query.dataview.run import run_inline
from compiler.query.javascript import number_text
from compiler.query.values import Date, Duration, ExternalLink, Link, QueryError
from compiler.query.wiki import WrittenLink
from tests.query.memory_wiki import MemoryWiki, Note

ORACLES = Path(os.environ.get("WIKIC_ORACLES", ""))
ERROR = object()

pytestmark = pytest.mark.skipif("WIKIC_ORACLES" not in os.environ, reason="WIKIC_ORACLES is not set")


def as_dataview_recorded(value):
    match value:
        case Date(moment):
            iso = moment.isoformat(timespec="milliseconds")
            return {"$date": iso.replace("+00:00", "Z") if moment.tzname() == "Z" else iso}
        case Duration():
            return {"$duration": {unit: amount for unit, amount in value._asdict().items() if amount}}
        case Link(path, subpath, display, embed):
            extras = {"subpath": subpath.lstrip("#^"), "display": display, "embed": embed}
            extras["kind"] = extras["subpath"] and link_type(value)
            return {"$link": path} | {key: extra for key, extra in extras.items() if extra}
        case ExternalLink(url, display):
            return {"$elink": url, "display": display or url}
        case float() if not math.isfinite(value):
            return {"$number": number_text(value)}
        case list():
            return [as_dataview_recorded(item) for item in value]
        case dict():
            return {key: as_dataview_recorded(item) for key, item in value.items()}
    return value


def dataview_answer(expression):
    try:
        return as_dataview_recorded(run_inline(expression, MemoryWiki({}), "Here.md").content)
    except QueryError:
        return ERROR


def is_same(found, expected):
    return found == expected and isinstance(found, bool) == isinstance(expected, bool)


def test_dataview_expressions():
    cases = map(json.loads, (ORACLES / "dataview-expressions.jsonl").read_text("utf-8").splitlines())
    answers = [(case["expression"], dataview_answer(case["expression"]), case.get("value", ERROR)) for case in cases]
    assert len(answers) > 300
    assert [answer for answer in answers if not is_same(*answer[1:])] == []


def recorded_property(value):
    if isinstance(value, dict) and value.get("type") == "Link":
        display = value["value"].get("display")
        return f"[[{value['value']['path']}{'|' + display['value'] if display else ''}]]"
    return [recorded_property(item) for item in value] if isinstance(value, list) else value


def recorded_note(file):
    links = file.get("links", [])
    first_embed = len(links) - len(file.get("embeds", []))
    return Note(
        {key: recorded_property(value) for key, value in file.get("properties", {}).items()},
        tags=file.get("tags", ()),
        links=[
            WrittenLink(link["path"], link.get("display"), place >= first_embed) for place, link in enumerate(links)
        ],
        size=file.get("size", 0),
    )


def as_bases_recorded(value):
    if isinstance(value, list):
        return [as_bases_recorded(item) for item in value]
    if isinstance(value, Link):
        return target_of(value)
    return to_text(value) if isinstance(value, Date | Duration) else value


def bases_answer(expression, wiki, context):
    path = context["file"]["path"]
    evaluator = BasesEvaluator(wiki, path, context["formulas"] | {"tested": expression})
    try:
        return as_bases_recorded(evaluator.plain(evaluator.formula("tested", path)))
    except QueryError as error:
        return None if "does not parse" in str(error) else ERROR


def test_bases_expressions():
    recording = json.loads((ORACLES / "bases-expressions.json").read_text("utf-8"))
    context = recording["context"]
    notes = {file["path"]: recorded_note(file) for file in context["files"]}
    wiki = MemoryWiki(notes, clock=datetime.fromisoformat(context["now"]))
    differing = [
        case["expression"]
        for case in recording["cases"]
        if not is_same(
            bases_answer(case["expression"], wiki, context),
            ERROR if isinstance(case["expected"], dict) else case["expected"],
        )
    ]
    assert differing == [
        'number(date("1970-01-02"))',  # was recorded in Melbourne's time zone
        "random()",
        "file.backlinks.map(value.toString())",  # which wikic gives in the order of their paths
    ]
