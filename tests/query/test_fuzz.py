"""Random queries, sound or damaged, give a result or a QueryError, and never show a private key."""

import os
import random

import pytest
import yaml

from compiler.query import limits
from compiler.query.bases import display as bases_display
from compiler.query.bases.base import read_base
from compiler.query.bases.functions import FUNCTIONS, METHODS
from compiler.query.bases.run import run_view
from compiler.query.dataview import display as dataview_display
from compiler.query.dataview.functions import FUNCTIONS as DATAVIEW_FUNCTIONS
from compiler.query.dataview.run import run_query
from compiler.query.results import Items, Table
from compiler.query.values import QueryError
from tests.query.memory_wiki import MARKER, library

ROUNDS = 40_000 if os.environ.get("WIKIC_LONG_TESTS") else 500

SHARED = {
    "number": ["0", "1", "-1", "2.5", "(1/0)", "(0/0)", "999999999", "9" * 400, "rating"],
    "string": [
        '""',
        '"a"',
        '"😀é"',
        '"(a*)*\\1b"',
        '"$1$`"',
        '"1M"',
        '"yyyy-ww kkkk"',
        '"2020-02-29"',
        '"secret"',
        "secret",
    ],
    "boolean": ["true", "false"],
    "null": ["null", "missing"],
    "list": ["[]", "[1, 2]", "genres", "file.tags", "[null, secret]"],
}
DATAVIEW = SHARED | {
    "date": ["read", "date(today)", "date(9999-12-31T23:59:59+01:00)", "date(0001-01-01)", "file.day"],
    "duration": ["time", "dur(1.5 months)", "dur(999999999999999999 yrs)"],
    "link": ["author", "[[Ann]]", "[[]]", "file.link"],
    "object": ["this", "file", "file.frontmatter", "{a: secret}", "rows", "file.outlinks", "file.lists", "row.x", "x"],
    "function": ["(x) => x", "(x) => [x][0](x)", "(x, y) => [x, x]", "(x) => x.secret"],
}
BASES = SHARED | {
    "date": ["read", "now()", 'date("9999-12-31")', 'date("0001-01-01")'],
    "duration": ['duration("1.5M")', 'duration("999999999999999999y")', "(now() - read)"],
    "link": ["author", 'link("Ann")', 'link("https://a.example")', "file.links[1]"],
    "file": ["file", "this", 'file("dune.png")', "file.links", "file.backlinks"],
    "object": ["note", "file.properties", "formula", "formula.f", "formula.g", "value", "acc"],
    "regexp": ["/(a|a*)+$/g", "/(?<!\\b)./iu", "/[/", "/a{99999}/", "/x/q"],
}
MEMBERS = "secret file frontmatter properties outlinks links days year length text children name rows".split()
DAMAGE = [*"()[]{}\"'\\/,.:!-=&|#\n\0😀 ", "[[", "=>", " AS ", "(" * 60, "!" * 60, ".a" * 200, "&a", "*a"]


def expression(chance, values, functions, depth, kind="*"):
    def part(kind="*"):
        return expression(chance, values, functions, depth - 1, kind)

    if depth <= 0 or chance.random() < 0.35:
        return chance.choice(values.get(kind) or chance.choice(list(values.values())))
    is_dataview, form = values is DATAVIEW, chance.random()
    if form < 0.25:
        logic = ["=", "and", "or"] if is_dataview else ["==", "&&", "||"]
        return f"({part()} {chance.choice([*'++--*/%<>', '!=', *logic])} {part()})"
    if form < 0.4:
        return f"({part()})" + chance.choice([f".{chance.choice(MEMBERS)}", f"[{part()}]"])
    name, overloads = chance.choice(functions)
    arguments = [part(kind) for kind in chance.choice(list(overloads)).split()]
    if name[0] == ".":
        return f"({arguments[0]}){name}({', '.join(arguments[1:])})"
    return f"{name}({', '.join(arguments)})"


def damaged(chance, source):
    while chance.random() < 0.25:
        place = chance.randrange(len(source) + 1)
        source = source[:place] + chance.choice(DAMAGE) + source[place + chance.randrange(3) :]
    return source


def random_dataview(chance, wiki):
    functions = [(name, function.overloads) for name, function in DATAVIEW_FUNCTIONS.items()]
    clauses = ["WHERE @", "SORT @ DESC", "GROUP BY @", "FLATTEN @ AS x", "FLATTEN @ AS visual", "LIMIT @"]
    parts = [
        chance.choice(["TABLE @", "TABLE WITHOUT ID @, @", "LIST @", "TASK", "CALENDAR @"]),
        chance.choice(["", 'FROM "books" or -#book', "FROM outgoing([[Dune]]) or [[]]"]),
        *chance.choices(clauses, k=chance.randrange(3)),
    ]
    first, *rest = " ".join(parts).split("@")
    source = first + "".join(expression(chance, DATAVIEW, functions, 3) + text for text in rest)
    result = run_query(damaged(chance, source), wiki, "Ann.md")
    if isinstance(result.content, Table | Items):
        dataview_display.to_text(result.content[-1]).encode()
    return result


def random_base(chance, wiki):
    methods = METHODS | {"map": ["list *"], "filter": ["list *"], "reduce": ["list * *"]}
    functions = [*FUNCTIONS.items(), ("if", ["* * *"]), *((f".{name}", each) for name, each in methods.items())]
    f, g, condition, summary = (damaged(chance, expression(chance, BASES, functions, 3)) for _ in range(4))
    view = {
        "filters": chance.choice([None, {"not": [condition]}]),
        "order": ["formula.f", "formula.g"],
        "sort": [{"property": "formula.g", "direction": "DESC"}],
        "groupBy": chance.choice([None, {"property": "formula.f"}]),
        "image": "formula.g",
        "summaries": {"formula.f": chance.choice(["own", "Range", "Stddev", "Unique", "Median"])},
    }
    base = {"formulas": {"f": f, "g": g}, "summaries": {"own": summary}, "views": [view]}
    result = run_view(read_base(damaged(chance, yaml.dump(base, Dumper=yaml.CSafeDumper))), 0, wiki, "Ann.md")
    for group in result.content.groups:
        bases_display.to_text(
            [group.key, *(row.cells for row in group.rows), *(value for _, value in group.summaries.values())]
        ).encode()
    return result


@pytest.mark.parametrize("run", [random_dataview, random_base])
def test_a_random_query_ends_cleanly_and_shows_no_private_key(run, monkeypatch):
    monkeypatch.setattr(limits, "MAX_STEPS", 20_000)
    wiki, succeeded = library(), 0
    for seed in range(ROUNDS):
        try:
            shown = repr(run(random.Random(seed), wiki))
            succeeded += 1
        except QueryError as error:
            shown = str(error)
        except Exception as error:
            raise AssertionError(f"seed {seed}") from error
        assert MARKER.lower() not in shown.lower(), seed
        assert " object at 0x" not in shown, seed
    assert succeeded > ROUNDS / 4
