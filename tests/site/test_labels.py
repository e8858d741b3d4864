"""The theme's labels and dates follow the site's language or the page's, and the owner can replace them."""

import json
import re
import tomllib

import pytest
from selectolax.lexbor import LexborHTMLParser

from compiler.errors import SettingsError
from tests.support.vault import REPOSITORY, Vault, files_in

THEME = REPOSITORY / "templates"
BODY = """
> [!warning]
> Hot.

> [!tip]- Note
> Mine.

- [ ] Task[^1] ![[missing]] `No results.`

```dataview
LIST FROM #none
```

```dataview
CALENDAR file.mday WHERE file.name = "index"
```

[^1]: Foot.
"""
SETTINGS = '[site]\nlanguage = "de-AT"\n[site.labels.de]\nSearch = "</script><b>Finden"'


def catalog(file):
    return {
        (name, text): each for name, table in tomllib.loads(file.read_text()).items() for text, each in table.items()
    }


def test_each_language_has_every_label_with_its_values():
    english, files = catalog(THEME / "labels/en.toml"), list((THEME / "labels").iterdir())
    assert len(files) > 10
    for labels in map(catalog, files):
        assert labels.keys() == english.keys()
        for (_, text), translated in labels.items():
            assert sorted(re.findall(r"\{\w+\}", translated)) == sorted(re.findall(r"\{\w+\}", text))


def test_the_theme_has_no_words_but_the_listed_labels():
    english = catalog(THEME / "labels/en.toml")
    call = r"""\blabel\((["'])(.+?)\1"""
    for script in THEME.rglob("*.js"):
        assert {("scripts", text) for _, text in re.findall(call, script.read_text())} <= english.keys(), script
    for template in THEME.glob("*.html"):
        source = template.read_text()
        assert {text for _, text in re.findall(call, source)} <= {text for _, text in english}, template
        markup = re.sub(r"(?s)<script.*?</script>|\{#.*?#\}|\{%.*?%\}|\{\{.*?\}\}", "", source)
        assert not re.search(r'aria-label="\w', markup), template
        assert not re.search("[A-Za-z]", re.sub(r'<[^>]*>|\w+="[^"]*"', "", markup)), template


@pytest.fixture(scope="module")
def wiki(tmp_path_factory):
    languages = {"index": "", "japanese": "ja", "arabic": "ar", "english": "en", "taiwan": "zh_TW", "swedish": "sv"}
    notes = {
        f"{name}.md": f"---\nupdated: 2024-01-05\nlang: {tag}\n---\n{BODY}"
        for name, tag in (languages | {"code": "Python 3"}).items()
    }
    vault = Vault(tmp_path_factory.mktemp("labels") / "wiki").configure(SETTINGS).write(notes)
    vault.build()
    return vault


def shown(wiki, address, selector):
    return [node.text() for node in LexborHTMLParser(wiki.html(address)).css(selector)]


def test_the_sites_language_reaches_templates_content_and_dates(wiki):
    assert shown(wiki, "", ".callout-title") == ["Warnung", "Note"]
    assert shown(wiki, "", ".query-notice, article code") == ["No results.", "Keine Ergebnisse."]
    assert shown(wiki, "", ".query-group") == ["Jänner 2024"]
    assert shown(wiki, "", ".query-calendar th")[1].startswith("Di")
    assert shown(wiki, "", ".page-about span") == ["Aktualisiert am 5. Jänner 2024"]
    for text in ('aria-label="Offen"', 'aria-label="Zurück zum Text"', "[nicht verfügbar]"):
        assert text in wiki.article("")
    assert shown(wiki, "-/recent", "h1, main h2") == ["Letzte Änderungen", "5. Jänner 2024"]


def test_a_page_has_the_labels_of_its_own_language_and_no_others(wiki):
    assert shown(wiki, "japanese", ".page-about span") == ["2024年1月5日 更新"]
    assert json.loads(*shown(wiki, "japanese", "#-labels"))["Search"] == "検索"
    assert "Finden" not in wiki.html("japanese")
    assert '<html lang="ar" dir="rtl">' in wiki.html("arabic")
    assert shown(wiki, "taiwan", ".open-search") == ["搜尋"]
    assert shown(wiki, "english", ".open-search, #-labels, .page-about span") == ["Search", "Updated 2024-01-05"]
    assert '<html lang="de-AT"' in wiki.html("swedish") and 'class="prose" lang="sv"' in wiki.html("swedish")
    assert "Python" not in wiki.html("code")


def test_the_owners_label_stays_text(wiki):
    assert shown(wiki, "", ".open-search") == ["</script><b>Finden"]
    assert json.loads(*shown(wiki, "", "#-labels"))["Search"] == "</script><b>Finden"


def test_a_label_of_one_pages_language_can_change(vault):
    vault.write({"a.md": "---\nlang: fr\n---\nUn.", "b.md": "One."}).build()
    assert vault.configure('[site.labels.fr]\nSearch = "Trouver"').build().steps["render"].ran == 1
    assert "Trouver" in vault.html("a") and files_in(vault.site) == vault.clean_build()
    for line, message in (('Serch = "x"', 'did you mean "Search"'), ('"{count} pages" = "{n}"', "no value for {n}")):
        with pytest.raises(SettingsError, match=re.escape(message)):
            vault.configure(f"[site.labels.en]\n{line}").build()
