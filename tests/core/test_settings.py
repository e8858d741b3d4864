"""wikic.toml as people write, save and misplace it."""

import re

import pytest

from tests.core.looking import look, look_json
from wikic import SettingsError, build

BAD_SETTINGS = {
    '[content]\nexlude = ["a"]': r"unknown key `content\.exlude`; did you mean `exclude`",
    "[sumary]": r"unknown key `sumary`; did you mean `summary`",
    'exclude = ["a"]': r"`exclude` belongs under \[content\]",
    '[content]\ntitle = "a"': r"`title` belongs under \[site\]",
    '[site]\nbase_url = "a"': r"unknown key `site\.base_url`; did you mean `url`",
    '[site]\ntheme_colour = "a"': r"unknown key `site\.theme_colour`; use one of: title, ",
    "```toml\n[site]\n```": r"line 1.*remove the lines of ```",
    '[site]\ntitle =\xa0"a"': r"line 2.*no-break space",
    "[site]\ntitle: a": r'line 2.*key = "value"',
    "[site]\n[site]": r"line 2.*merge the two",
    "[content]\nstrict_line_breaks = True": r"line 2.*write true or false",
    '[content]\nexclude = ["a" "b"]': r"line 2.*a list looks like",
    '[destinations]\nurl = "a"': r"each destination is a table with a name",
    "[embedding]": r'embedding\.provider is missing; use "local" or "openai"',
    '[summary]\nprovider = "ollama"': r'"openai" is for any compatible server',
    '[content]\nexclude = "a"': r"content\.exclude: Expected a list in brackets, got text",
    "[content]\nexclude = ['team\\hr']": r"write `team\\hr` with /",
    '[content]\npublish = "some"': r'content\.publish cannot be "some"; use "all" or "marked"',
    "[site]\ntitle = Team": r'wikic\.toml: .*line 2.*text goes in "quotes"',
    "[site]\ntitle = “Team”": r"line 2.*use straight quotes",
    '[content]\npath = "C:\\Users\\me"': r"Windows path",
    '[summary]\nprovider = "openai"': r"summary: missing key `model`",
    "[destinations.web]": r"destinations\.web needs a `type`.*did you mean `website`",
    '[destinations.website]\nurl = "site"': r"destinations\.website cannot be the folder",
    '[destinations.website]\nurl = "templates"': r"destinations\.website cannot be the folder",
    '[destinations.website]\nurl = "."': r"destinations\.website cannot be the folder",
    '[destinations.website]\nurl = ".."': r"destinations\.website cannot be the folder",
    '[content]\npath = "nowhere"': r"nowhere is not a folder",
}


@pytest.mark.parametrize("text", BAD_SETTINGS)
def test_bad_settings_name_the_cause(vault, text):
    with pytest.raises(SettingsError, match=BAD_SETTINGS[text]):
        vault.write({"a.md": "One."}).configure(text).build()


def test_settings_saved_on_windows_are_read(vault):
    (vault.root / "wikic.toml").write_bytes('\ufeff[site]\r\ntitle = "Café"\r\n'.encode())
    vault.write({"a.md": "One."}).build()
    assert "Café" in vault.html("a")


@pytest.mark.parametrize("name", ["wikic.toml.txt", "wikic.yml", ".wikic.toml"])
def test_settings_under_another_name_are_not_ignored(vault, name):
    (vault.root / name).write_text('[content]\nexclude = ["a.md"]')
    with pytest.raises(SettingsError, match=f"{name} is not read"):
        vault.write({"a.md": "Private."}).build()


def test_a_command_in_a_subfolder_names_the_project(vault):
    with pytest.raises(SettingsError, match=re.escape(f"wikic.toml is in {vault.root}, ")):
        build(vault.write({"a.md": "One."}).configure().content)


def test_a_tilde_is_the_home_folder(vault, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(vault.root))
    vault.write({"a.md": "One."}).configure('[content]\npath = "~/content"\n[site]\noutput = "~/site"').build()
    assert vault.article("a") == "<p>One.</p>"


def test_check_names_an_exclusion_that_hides_nothing(vault):
    vault.write({"a.md": "One.", "Team/Pay/b.md": "Two.", "c.md": "Three."})
    vault.configure('[content]\nexclude = ["team/pay/", "Pay", "./c.md", "!a.md", "Taem/"]')
    assert look_json(vault, "check")["idle_exclusions"] == ["Taem/"]
    assert "`Taem/` matches no file" in look(vault, "check").stderr
