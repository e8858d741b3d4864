"""After any one setting changes, or any input that is no note, a build gives what a clean build would."""

import json
import re
import sys
from itertools import count
from types import SimpleNamespace
from typing import get_args

import numpy as np
import pytest
from msgspec.structs import fields

from compiler.settings import ContentSettings, ModelSettings, SiteSettings
from tests.support.model_server import word_vector
from tests.support.notes import long_note
from tests.support.vault import files_in

NOTES = {
    "Iron-ore.md": "---\nowner: Ada\n---\nOne line\nand the next, on iron. ![[p.png]]\n\n" + long_note("ore"),
    "copper.md": "On copper and iron. [[Iron ore]] [[Iron-ore]] #metal\n\n![[zinc#Part]]\n\n" + long_note("wire"),
    "zinc.md": "## Part\n\nOn copper,\niron and ==zinc==.\n\n" + long_note("ore", sections=1) + long_note("roofs", 1),
    "forms/blank.md": "A form.",
    "ignored.md": "Git ignores this.",
    ".gitignore": "ignored.md\n",
    ".obsidian/app.json": "{}",
    # These two compile alike in each dialect, so only the setting itself can change their title and their link.
    "Plain-name.md": "Plain text.",
    "link.md": "[A link](Plain%20name.md)",
    "sum.md": r"$\total$",
    "tin.txt": "On tin.",
    "p.png": b"one",
    "card.gif": b"GIF89a\1\0\1\0\0\0\0,\0\0\0\0\1\0\1\0\0\2\2D\1\0;",
}
STEP = 'import wikic\n\n@wikic.step(version="1")\ndef size(page):\n    return len(page.text)\n'
FORMAT = """
from compiler.source.formats import Converted

suffixes = (".txt",)

def convert(data):
    return Converted(data.decode())
"""
OTHER_FILES = {
    "plugins/metals-1.dist-info/METADATA": "Name: metals\nVersion: 1\n",
    "plugins/metals-1.dist-info/entry_points.txt": "[wikic.formats]\ntext = metals\n[wikic.steps]\nsize = metals\n",
    "plugins/metals.py": STEP + FORMAT,
    "other/index.md": "Another wiki.",
    "files/robots.txt": "User-agent: *",
    "logo.svg": '<svg viewBox="0 0 1 1"/>',
    "steps.py": STEP,
    "templates/footer.html": "{% if page is defined %}{{ page.steps }}{% endif %}",
}
# These are set before each change, so that every other setting has something to act on.
BASE = {
    "site.url": "https://example.org/",
    "site.repository": "https://github.com/a/b",
    "summary.provider": "openai",
    "summary.model": "chat-1",
    "summary.base_url": "{server}/v1",
    "embedding.provider": "openai",
    "embedding.model": "embed-1",
    "embedding.base_url": "{server}/v1",
    "concepts.folder": "concepts",
}

# Each setting has a new value in one of these two.
CHANGES_THE_SITE = {
    "site.title": "Metals",
    "site.description": "All about metals",
    "site.language": "ar",
    "site.url": "https://example.org/wiki/",
    "site.repository": "https://gitlab.com/a/b",
    "site.static": "files",
    "site.nav": ["zinc.md", "copper.md"],
    "site.redirects": {"old.html": "zinc.md"},
    "site.logo": "logo.svg",
    "site.icon": "logo.svg",
    "site.accent": "#c2185b",
    "site.image": "card.gif",
    "site.cards": True,
    "site.footer_links": {"Zinc": "zinc.md"},
    "site.labels": {"en": {"Search": "Find"}},
    "site.branch": "trunk",
    "site.edit_url": "https://example.org/edit/{path}",
    "content.path": "other",
    "content.exclude": ["zinc.md"],
    "content.include": ["ignored.md"],
    "content.ignore_tools": ["git"],
    "content.publish": "marked",
    "content.properties": ["owner"],
    "content.formats": ["text"],
    "content.dialect": "github-wiki",
    "content.strict_line_breaks": True,
    "content.math_macros": r"\def\total{x}",
    "summary.model": "chat-2",
    "summary.prompt": "Be brief.",
    "concepts.folder": "ideas",
    "concepts.min_pages": 3,
    "concepts.skip": ["iron"],
    "concepts.always": ["line"],
    "concepts.review": True,
    "steps.modules": ["steps.py"],
    "steps.plugins": ["size"],
}
SERVER_SETTINGS = {
    "base_url": "{server}/v1/",
    "api_key_env": "ANOTHER_KEY",
    "concurrency": 1,
    "timeout": 60,
    "retries": 0,
    "max_calls": 1000,
}
MAY_LEAVE_THE_SITE = {
    "site.output": "elsewhere",
    "site.card_font": "font.ttf",
    "site.project": "metals",
    "site.output_on_publish": False,
    "summary.provider": "anthropic",
    "summary.max_tokens": 500,
    "concepts.prompt": "Be brief.",
    "embedding.provider": "local",
    "embedding.model": "embed-2",
    "embedding.batch_size": 1,
    "embedding.pooling": "cls",
    "embedding.query_prefix": "query: ",
    "embedding.search_titles": True,
    "embedding.passage_prefix": "passage: ",
    "embedding.chunk_bytes": 200,
    **{f"{table}.{key}": value for table in ("summary", "embedding") for key, value in SERVER_SETTINGS.items()},
}
CHANGES = CHANGES_THE_SITE | MAY_LEAVE_THE_SITE

CHANGED_FILES = {
    "attachment": {"p.png": b"two"},
    "vault-line-breaks": {".obsidian/app.json": '{"strictLineBreaks": true}'},
    "vault-templates": {".obsidian/templates.json": '{"folder": "forms"}'},
    "vault-templater": {".obsidian/plugins/templater-obsidian/data.json": '{"templates_folder": "forms"}'},
    "preamble": {"preamble.sty": r"\def\total{y}"},
    "gitignore": {".gitignore": "zinc.md\n"},
    "template": {"../templates/footer.html": "Another footer"},
    "style": {"../templates/more.css": "p { color: red }"},
}


def all_settings():
    """The dotted name of every key of wikic.toml that a build reads."""
    tables = {"site": SiteSettings, "content": ContentSettings}
    for table in fields(ModelSettings):
        tables[table.encode_name], *_ = get_args(table.type) or [table.type]  # a table may be optional
    return [f"{name}.{key.encode_name}" for name, table in tables.items() for key in fields(table)]


class Project:
    def __init__(self, vault, models):
        self.vault, self.models = vault, models

    def build(self, settings):
        lines = [
            f"{name} = {json.dumps(value, separators=(',', '='))}".replace("{server}", self.models.url)
            for name, value in settings.items()
        ]
        self.report = self.vault.configure(*lines).build()
        return files_in(self.vault.root / settings.get("site.output", "site"))

    def build_like_a_clean_build(self, settings):
        """Returns the site, after checking that a clean build has the same bytes and problems, and asks no model."""
        site = self.build(settings)
        self.models.take_counts()
        assert site == self.vault.clean_build(out="site")
        assert self.report.problems == self.vault.clean_problems
        assert self.models.take_counts() == (0, 0)
        return site


@pytest.fixture
def project(vault, models, monkeypatch):
    numbers = count()

    def reply(instructions, text):
        """No two summaries are alike, so a page shows whether its model was asked again."""
        if "key concepts" in instructions:
            return "\n".join(f"- {metal}" for metal in ("iron", "copper") if f" {metal}" in text)
        if text.startswith("Concept:"):
            return " ".join(f"{passage} [{number}]" for number, passage in re.findall(r"\[(\d+)\] (.*)", text))
        return f"Summary {next(numbers)}."

    def embed_locally(text):
        models.chunks.append(text)
        return np.array(word_vector(text), np.float32)

    models.reply = reply
    monkeypatch.setenv("ANOTHER_KEY", "key")
    monkeypatch.setattr("compiler.models.embedders.OnnxModel", lambda *_: SimpleNamespace(embed=embed_locally))
    vault.commit()
    vault.write(NOTES | {f"../{path}": text for path, text in OTHER_FILES.items()})
    monkeypatch.syspath_prepend(vault.root / "plugins")
    yield Project(vault, models)
    sys.modules.pop("metals", None)


def test_each_setting_has_a_change():
    assert sorted(CHANGES) == sorted(all_settings())


@pytest.mark.parametrize("name", CHANGES)
def test_changing_a_setting_and_changing_it_back(project, name):
    before = project.build(BASE)
    after = project.build_like_a_clean_build(BASE | {name: CHANGES[name]})
    if name in CHANGES_THE_SITE:
        assert after != before
    assert project.build(BASE) == before


@pytest.mark.parametrize("tables", [("summary", "concepts"), ("embedding",), ("concepts",)], ids="+".join)
def test_switching_a_model_off_and_on(project, tables):
    before = project.build(BASE)
    assert (
        project.build_like_a_clean_build({name: value for name, value in BASE.items() if not name.startswith(tables)})
        != before
    )
    assert project.build(BASE) == before


@pytest.mark.parametrize("case", CHANGED_FILES)
def test_changing_a_file_that_is_no_note(project, case):
    before = project.build(BASE)
    project.vault.write(CHANGED_FILES[case])
    assert project.build_like_a_clean_build(BASE) != before
