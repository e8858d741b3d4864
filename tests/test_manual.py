"""The manual names every command, option and setting."""

import re

import click
import pytest
from msgspec import inspect

from compiler.settings import ContentSettings, ModelSettings, SiteSettings
from compiler.site.pages import Page
from publishers.destination import DESTINATION_TYPES, destination_type
from publishers.settings import StateSettings
from tests.support.vault import REPOSITORY
from wikic.cli import wikic

PAGES = {page.name: page.read_text() for page in (REPOSITORY / "docs").glob("*.md")}
TABLES = {"site": SiteSettings, "content": ContentSettings, "state": StateSettings}
TABLES |= {f"destinations.{name}": destination_type(name) for name in DESTINATION_TYPES}
for field in inspect.type_info(ModelSettings).fields:
    TABLES[field.name] = getattr(field.type, "types", [field.type])[0].cls


def pages_about(*mentions):
    return "\n".join(text for text in PAGES.values() if any(mention in text for mention in mentions))


@pytest.mark.parametrize("name", wikic.list_commands(None))
def test_command_and_its_options_are_documented(name):
    command = wikic.get_command(None, name)
    assert f"`wikic {name}`" in PAGES["commands.md"]
    assert "Example: " in command.help
    options = [option for option in command.params if isinstance(option, click.Option)]
    text = pages_about(f"wikic {name}")
    assert [option.opts[0] for option in options if not re.search(rf"{option.opts[0]}(?![\w-])", text)] == []


@pytest.mark.parametrize("table", TABLES)
def test_settings_are_documented(table):
    text = pages_about(f"[{table}]", f'type = "{table.rpartition(".")[2]}"')
    keys = [field.encode_name for field in inspect.type_info(TABLES[table]).fields]
    assert [key for key in keys if not re.search(rf"[`.]{key}`|^{key} = ", text, re.MULTILINE)] == []


def test_every_field_that_a_template_can_read_is_documented():
    assert [name for name in Page.__struct_fields__ if f"`page.{name}`" not in PAGES["templates.md"]] == []


def test_every_code_that_a_problem_is_made_with_is_in_the_table():
    sources = [file for folder in ("compiler", "publishers", "wikic") for file in (REPOSITORY / folder).rglob("*.py")]
    made = re.compile(r'\b(?:Problem|Unresolved|stop|_?warn|_warning)\(\s*"([a-z0-9-]+)",')
    codes = {code for file in sources for code in made.findall(file.read_text(encoding="utf-8"))}
    assert "broken-link" in codes
    assert sorted(code for code in codes if f"`{code}`" not in PAGES["links.md"]) == []


def test_the_front_page_leads_to_every_other():
    assert [name for name in PAGES if f"({name})" not in PAGES["index.md"]] == ["index.md"]


def test_ci_runs_the_test_command_of_the_readme():
    [command] = re.findall(r"\.venv/bin/pytest.*", (REPOSITORY / "README.md").read_text())
    assert command in (REPOSITORY / ".ci/run").read_text().splitlines()
