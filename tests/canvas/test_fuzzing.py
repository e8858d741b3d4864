"""No damaged canvas or drawing causes a traceback. Set WIKIC_EXAMPLES for a longer run."""

import json
import os
import random
from xml.etree import ElementTree

from tests.canvas.boards import HIDDEN, PLAN, drawing, scene, words
from tests.canvas.test_drawings import PACKED

FILES = 8 * int(os.environ.get("WIKIC_EXAMPLES", "6"))
VALUES = [
    None,
    True,
    -1,
    0,
    0.5,
    1e308,
    10**400,
    float("nan"),
    "",
    [],
    [[]],
    [[1]],
    {},
    {"a": []},
    "sow",
    "group",
    "file",
]
VALUES += [
    "\0",
    "\ud800",
    "\x1e",
    "\r\x1e\r",
    "<td><svg>",
    "```",
    "%%",
    "![[0.canvas]]",
    "^[a] ^b",
    "#",
    "../..",
    "\u0338",
]
LINE = {"points": [[0, 0], [5, 9], [0, 0]], "roundness": {}, "endArrowhead": "dot", "startArrowhead": "bar", "angle": 1}
SHAPES = [{"type": kind, **LINE} for kind in ("arrow", "line", "freedraw", "ellipse", "diamond", "frame", "image")]
SCENE = scene(words("a\nb", fontSize=9), *SHAPES, appState={"viewBackgroundColor": "red"}, files={"a": {"dataURL": ""}})


def with_odd_values(value, rng):
    if rng.random() < 0.03:
        return rng.choice(VALUES)
    if isinstance(value, dict):
        return {key: with_odd_values(each, rng) for key, each in value.items() if rng.random() > 0.02}
    return [with_odd_values(each, rng) for each in value] if isinstance(value, list) else value


def with_odd_characters(text, rng):
    start = rng.randrange(len(text))
    return text[:start] + "".join(rng.choices('[]{}",:\\Az9', k=rng.randrange(3))) + text[start + rng.randrange(3) :]


def damaged(text, rng):
    return with_odd_characters(text, rng) if rng.random() < 0.2 else json.dumps(with_odd_values(json.loads(text), rng))


def test_damage_costs_at_most_a_warning(vault):
    rng, files = random.Random(16), {"deep.canvas": "[" * 100_000, "deep.excalidraw": '{"a":' * 100_000}
    for number in range(FILES):
        files[f"{number}.canvas"] = damaged(rng.choice([PLAN["Plan.canvas"], HIDDEN["Open.canvas"]]), rng)
        files[f"{number}.excalidraw"] = damaged(SCENE, rng)
        files[f"{number}.md"] = drawing(with_odd_characters(PACKED, rng), language="compressed-json")
    report = vault.write(PLAN | files | {"all.md": "\n\n".join(f"[[{name}]]" for name in files)}).build()
    assert [problem for problem in report.problems if problem.severity == "error"] == []
    assert report.pages > FILES
    assert len([ElementTree.parse(file) for file in vault.site.rglob("*.svg")]) > FILES / 2
