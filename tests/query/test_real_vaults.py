"""Real vaults, built whole and compared with what Dataview's own engine and Obsidian show in them."""

import json
import os
import re
import shutil
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from urllib.parse import unquote

import pytest
from markdown_it import MarkdownIt

import wikic
from tests.dialect.reading import Html
from tests.query.results import results
from tests.support.vault import Vault

NOW = datetime(2027, 1, 4, 12, tzinfo=UTC)
MARKDOWN = MarkdownIt("commonmark")


def oracle(name):
    if "WIKIC_ORACLES" not in os.environ:
        pytest.skip("WIKIC_ORACLES is not set; see .ci/setup/oracles.sh")
    return [json.loads(line) for line in Path(os.environ["WIKIC_ORACLES"], name).read_text().splitlines()]


def addresses(vault):
    vault.build(now=NOW)
    with wikic.open(vault.root) as project:
        return {page.path: unquote(page.url) for page in project.pages(now=NOW)}


def words(text):
    """The letters and digits of a text, sorted by word, since some cells have no order. Math loses its dollars."""
    return " ".join(sorted(re.findall(r"[^\W_]+", text.replace("$", ""))))


@cache
def as_drawn(markdown):
    linked = re.sub(r"!?\[\[(?:[^\]|]*\|)?([^\]]*)\]\]", r"\1", re.sub(r"\([^()\[\]]+::([^()]*)\)", r"\1", markdown))
    return words(Html(MARKDOWN.renderInline(linked)).text)


def agrees(expected, result):
    if "error" in expected:
        return result.text == "[query not shown]"
    if "rows" in expected:
        found = [[words(cell) for cell in row] for row in result.rows]
        wanted = [
            list(map(as_drawn, row)) for row in [expected["headers"], *expected.get("rows_shown", expected["rows"])]
        ]
    elif "entries" in expected:
        found, wanted = [link.text for link in result.all("a")], [name for _, name in expected["entries"]]
    elif "tasks" in expected:
        found = [words(" ".join(result.items))]
        wanted = [words(" ".join(as_drawn(task["text"]) for task in expected["tasks_shown"]))]
    else:
        found, wanted = (
            list(map(words, result.items)),
            list(map(as_drawn, expected.get("items_shown", expected["items"]))),
        )
    if expected["compare"] == "count-only":
        return len(found) == len(wanted)
    return found == wanted if expected["compare"] == "exact" else sorted(found) == sorted(wanted)


def test_the_dataview_example_vault_agrees_with_dataview(corpus, tmp_path):
    queries, inline = oracle("dataview-queries.jsonl"), oracle("dataview-inline.jsonl")
    vault = Vault(tmp_path / "wiki").configure('[content]\nproperties = "all"\npublish = "all"')
    # The engine saw the templates too, and every file had the clock's time.
    shutil.copytree(
        corpus("dv-example"), vault.content, dirs_exist_ok=True, ignore=shutil.ignore_patterns("templates.json")
    )
    vault.commit(NOW.isoformat())
    address = addresses(vault)
    shown = cache(lambda note, language: results(vault, address[note], language) if note in address else [])

    def is_right(query):
        found = shown(query["note"], "dataview")[query["ordinal"] - 1 :]
        return found and (agrees(query, found[0]) or agrees(query | query.get("if_strict_yaml", {}), found[0]))

    wrong = [(query["note"], query["ordinal"]) for query in queries if not is_right(query)]
    for query in inline:
        if as_drawn(query.get("shown", "[query not shown]")) not in [
            words(each.text) for each in shown(query["note"], "inline")
        ]:
            wrong.append((query["note"], query["expression"]))
    assert len(wrong) <= 0.03 * len(queries + inline), wrong


def test_kepano_after_init_agrees_with_obsidian_and_has_no_hollow_page(corpus, tmp_path):
    views = oracle("bases-views.jsonl")
    vault = Vault(shutil.copytree(corpus("kepano"), tmp_path / "kepano"))
    vault.run("init")
    vault.site, address = vault.root / ".site", addresses(vault)
    for view in views:
        result = results(vault, address[view["note"]], "base")[view["ordinal"] - 1]
        first = (result.all("section") or [result])[0]
        if "file.name" in view["columns"] and view["view_type"] != "cards":
            names = [row[view["columns"].index("file.name")] for row in first.rows[1:]]
            assert names == view["rows"] if view["order_fixed"] else sorted(names) == sorted(view["rows"]), view["note"]
        else:
            assert len(first.items or first.rows[1:]) == len(view["rows"]), view["note"]
    for path, page in address.items():
        text = Html(vault.article(page)).text
        assert not re.search(r"\.base|not shown|not available", text), path
        assert text or "page-properties" in vault.html(page), path
