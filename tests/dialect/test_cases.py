"""Faults that users of other publishers met. Those of Notion and of redirects are tested with their destinations."""

import os

import pytest

import wikic
from tests.dialect.reading import BASE, PNG, article, attachments, backlinks, compiled, crawl, faults, header, links
from tests.support.notes import long_note
from tests.support.system import needs_any_name
from tests.support.vault import Vault, codes, files_in, git, write_marks
from wikic import WikicError

DRAFT = header("draft: true")


def tagged(vault, tag):
    """Which of the one-letter pages a tag's page lists."""
    return sorted({address[0] for address in links(vault, f"-/tags/{tag}") if len(address) == 2})


def tags(vault):
    return sorted(page.parent.name for page in (vault.site / "-/tags").glob("*/index.html"))


def test_only_attachments_of_public_text_are_published(watched, vault):
    images = dict.fromkeys(["scan.png", "both.png", "hid.png", "tax.pdf"], PNG)
    watched.publish(
        {"d.md": f"{DRAFT}![[scan.png]] ![[both.png]]", "p.md": "![[both.png]] %% ![[hid.png]] %%", **images}
    )
    assert attachments(vault.site) == attachments(vault.public) == ["both.png"]
    assert not any(watched.leaks(name) for name in ("scan.png", "hid.png", "tax.pdf"))


def test_only_a_plain_yes_marks_a_note(watched):
    notes = {"a.md": 'publish: "false"', "b.md": "publish: 9"}
    files = {path: header(line) + "SECRET" for path, line in notes.items()} | {"c.md": header("publish: true") + "ok"}
    report = watched.publish(files, 'publish = "marked"')
    assert (report.pages, faults(report), watched.leaks()) == (1, [("doubtful-value", "b.md", 2)], [])


@pytest.mark.parametrize("was_public", [False, True])
def test_an_embedded_private_note_stays_private(watched, models, was_public):
    files = {"p.md": "![[mid]]", "mid.md": "![[s]] ![[s#H]] ![[s#^b]]", "s.md": "# H\nSECRET ^b"}
    if was_public:
        watched.publish(files)
        assert watched.leaks()
        models.requests.clear()
    report = watched.publish(files | {"s.md": header("publish: false") + files["s.md"]})
    assert (set(faults(report)), watched.leaks()) == ({("private-link", "mid.md", 1)}, [])


def test_a_comment_may_hold_a_code_block(watched, vault, models):
    text = "one\n\n%%\nSECRET #secret [[b]]\n\n```\nSECRET\n```\n%%\n\ntwo <!-- SECRET -->"
    watched.publish({"a.md": text, "b.md": "b"})
    assert (article(vault, "a").text, backlinks(vault, "b"), watched.leaks()) == ("one two", [], [])
    models.take_counts()
    report = watched.publish({"a.md": text.replace("SECRET", "SECRET\nand more")})
    assert (models.take_counts(), report.written) == ((0, 0), 0)


def test_a_draft_is_in_no_listing(watched, vault):
    draft = header("draft: true", "title: SECRET", "tags: [x, secret]", "aliases: [SECRETb]") + "[[p]]"
    watched.publish({"d.md": draft, "p.md": header("tags: [x]", "date: 2024-01-01") + "ok"})
    assert (watched.leaks(), tagged(vault, "x"), backlinks(vault, "p")) == ([], ["p"], [])


def test_a_query_lists_only_public_pages(watched):
    files = {
        "list.md": '```dataview\nLIST FROM "n"\n```',
        "n/ok.md": "ok",
        "n/SECRET.md": header("publish: false") + "x",
    }
    assert (faults(watched.publish(files)), watched.leaks()) == ([], [])
    assert links(watched.vault, "list") == ["n/ok/"]


def test_exclusion_works_or_stops_the_run(watched):
    watched.publish({"internal/a.md": "SECRET", "index.md": "ok"}, 'exclude = ["internal/"]')
    with pytest.raises(WikicError, match=r"exlude.*exclude"):
        watched.publish({}, 'exlude = ["internal/"]')
    assert watched.leaks() == []


def test_hosts_follow_their_embeds(vault):
    vault.write({"a.md": "![[b]]", "b.md": "![[c]]", "c.md": "STALE", "z.md": "z"}).build()
    before = write_marks(vault.site / "z")
    vault.write({"c.md": "NEW"}).build()
    assert [article(vault, page).text for page in "abc"] == ["b c NEW", "c NEW", "NEW"]
    assert not any(b"STALE" in data for data in files_in(vault.site).values())
    assert (write_marks(vault.site / "z"), files_in(vault.site)) == (before, vault.clean_build())


def test_removed_and_hidden_pages_go(watched, vault, models):
    watched.publish({"a.md": "SECRET one", "b.md": "SECRET two", "i.md": "[[a]] [[b]]"})
    (vault.public / "CNAME").write_text("example.com")
    (vault.site / "CNAME").write_text("example.com")
    models.requests.clear()
    watched.publish({"a.md": None, "b.md": f"{DRAFT}SECRET two"})
    assert (watched.leaks(), links(vault, "i")) == ([], [None, None])
    assert (vault.public / "CNAME").exists() and (vault.site / "CNAME").exists()
    assert "secret" not in vault.run("search", "two", "--json").stdout.lower()


def test_the_search_index_follows_edits(vault):
    def has(word):
        return any(word in data for path, data in files_in(vault.site).items() if path.startswith("-/search/"))

    vault.write({"a.md": "apple", "b.md": "banana"}).build()
    assert (has(b"appl"), vault.build().written) == (True, 0)
    vault.write({"a.md": "cherry"}).build()
    assert [has(word) for word in (b"appl", b"banana", b"cherr")] == [False, True, True]


def test_a_rename_of_letter_case_keeps_one_page(vault):
    vault.write({"Ideas.md": "x", "i.md": "[[Ideas]]"}).build()
    vault.move("Ideas.md", "ideas.md")
    vault.build()
    assert [path for path in files_in(vault.site) if path.lower() == "ideas/index.html"] == ["ideas/index.html"]
    assert (links(vault, "i"), article(vault, "ideas").text) == (["ideas/"], "x")


def test_a_moved_note_keeps_its_image_and_its_answers(watched, vault, models):
    watched.publish({"a/n.md": f"{long_note('bees')}![[p.png]]", "p.png": PNG})
    assert all(models.take_counts())
    vault.move("a/n.md", "b/n.md")
    watched.publish({})
    assert (models.take_counts(), attachments(vault.site)) == ((0, 0), ["p.png"])
    assert (vault.site / "b/n").exists() and not (vault.site / "a/n").exists()


def test_an_image_goes_with_its_last_page(vault):
    files = {"a.md": "![[my pic.png]] ![[shared.png]]", "b.md": header("cover: c.png") + "![[shared.png]]"}
    vault.write(files | dict.fromkeys(["my pic.png", "shared.png", "c.png"], PNG)).build()
    assert attachments(vault.site) == ["c.png", "my pic.png", "shared.png"]
    vault.write({"a.md": None}).build()
    assert attachments(vault.site) == ["c.png", "shared.png"]


def test_names_in_any_script_have_their_own_addresses(vault):
    texts = {"日记": "A", "笔记": "B", "🌱": "C", "🌳": "D"}
    vault.write({f"{name}.md": text for name, text in texts.items()})
    vault.write({"i.md": " ".join(f"[[{name}]]" for name in texts)}).build()
    assert links(vault, "i") == [f"{name}/" for name in texts]
    assert all((article(vault, name).text, backlinks(vault, name)) == (text, ["i/"]) for name, text in texts.items())


@needs_any_name
def test_hashes_and_question_marks_in_names(vault):
    files = {"C# tips.md": "A", "Why?.md": "B", "Why.md": "C", "i.md": "[a](C%23%20tips.md) [[Why?]] [[Why]]"}
    vault.write(files).build()
    assert [article(vault, address).text for address in links(vault, "i")] == ["A", "B", "C"]
    reached, dead = crawl(vault.site)
    assert reached >= set(links(vault, "i")) and not dead


def test_similar_names_and_tags_stay_apart(vault):
    files = {"x y.md": header('tags: [a b, "C#"]') + "A", "x-y.md": header("tags: [a-b, C, C++]") + "B"}
    vault.write(files | {"i.md": "[[x y]] [[x-y]]"}).build()
    assert [article(vault, address).text for address in links(vault, "i")] == ["A", "B"]
    assert (len(tags(vault)), files_in(vault.site)) == (5, vault.clean_build())


def test_a_note_and_a_folder_share_a_name(vault):
    vault.write({"Pets.md": "A [[Cat]]", "Pets/Cat.md": "B [[Pets]]", "Pets/index.md": "C", "tags.md": "D #x"}).build()
    reached, dead = crawl(vault.site)
    assert {article(vault, address).text for address in reached} >= {"A Cat", "B Pets", "C", "D #x"} and not dead
    assert article(vault, links(vault, "pets/cat")[0]).text == "A Cat"


def test_aliases_never_take_a_page_or_loop(vault):
    files = {"a.md": header("aliases: [a, b, old]", "permalink: a") + "A", "b.md": header("aliases: [old]") + "B"}
    vault.write(files).build()
    with wikic.open(vault.root) as project:
        report = project.check()
    report.problems = [problem for problem in report.problems if problem.code != "orphan"]
    assert (article(vault, "a").text, article(vault, "b").text) == ("A", "B")
    assert faults(report) == [("address-clash", "a.md", 2), ("address-clash", "b.md", 2)]
    assert "/b/" in report.problems[0].message and "/old/" in report.problems[1].message
    assert "url=../a/" in vault.html("old")


def test_links_ignore_letter_case(vault):
    vault.write({"Solar Wind.md": "x", "Ωmega.md": "y", "i.md": "[[solar wind]] [[ωMEGA]]"}).build()
    assert (article(vault, "i").text, links(vault, "i")) == ("solar wind ωMEGA", ["solar-wind/", "ωmega/"])
    assert backlinks(vault, "solar-wind") == backlinks(vault, "ωmega") == ["i/"]


def test_the_site_works_under_a_path(vault):
    vault.write({"f/g/a.md": "[[b]] ![[p.png]] #t", "b.md": "b", "p.png": PNG}).configure(
        f'[site]\nurl = "{BASE}"'
    ).build()
    reached, dead = crawl(vault.site)
    assert reached >= {"f/g/a/", "b/", "-/tags/t/"} and not dead


def test_a_bom_or_crlf_hides_no_front_matter(watched, vault, models):
    files = {
        "a.md": f"\ufeff{DRAFT}SECRET",
        "b.md": f"{DRAFT}SECRET".replace("\n", "\r\n"),
        "c.md": "---\ntitle: C\n---",
    }
    watched.publish(files | {"d.md": long_note("bees")})
    assert (watched.leaks(), "<title>C" in vault.html("c")) == ([], True)
    models.take_counts()
    watched.publish({"d.md": long_note("bees").replace("\n", "\r\n")})
    assert models.take_counts() == (0, 0)


def test_titles_stay_as_typed(vault):
    titles = dict(zip("abcde", ["20250101", "1.10", "010", "No", "12:30"], strict=True))
    vault.write({f"{name}.md": header(f"title: {title}", "tags: [x, 2024]") for name, title in titles.items()}).build()
    assert all(f">{title}</h1>" in vault.html(name) for name, title in titles.items())
    assert tagged(vault, "2024") == list("abcde")


def test_tags_come_as_a_list_or_a_string(vault):
    lines = {"a": "tags: red, blue\naliases: Old name", "b": "tags: red", "c": "tags: ", "d": 'tags: ["#Red", null]'}
    vault.write({f"{name}.md": header(line) for name, line in lines.items()}).build()
    assert (tags(vault), tagged(vault, "red"), tagged(vault, "blue")) == (["blue", "red"], ["a", "b", "d"], ["a"])
    assert "url=../a/" in vault.html("old-name")


def test_a_bad_header_costs_only_its_page(vault):
    files = {"a.md": header("title: Re: plans draft: true") + "SECRET", "b.md": "---\ndraft: true\n--\nSECRET"}
    report = vault.write(files | {"c.md": header("date: 2024-13-45") + "x", "ok.md": "ok"}).build()
    assert faults(report) == [("withheld", "a.md", 2), ("withheld", "b.md", 1), ("bad-date", "c.md", 2)]
    assert (article(vault, "ok").text, article(vault, "c").text, "<time" in vault.html("c")) == ("ok", "x", False)
    assert not any(b"SECRET" in data for data in files_in(vault.site).values())


def test_placeholders_are_text(vault):
    template = header("title: {{title}}", "week: {{date:WW}}_log") + "x"
    report = vault.write({"Templates/day.md": template, "a.md": "Type {{ name }} or {% raw %}."}).build()
    assert (codes(report), article(vault, "a").text) == (["bad-front-matter"], "Type {{ name }} or {% raw %}.")
    report = vault.write({".obsidian/templates.json": '{"folder": "Templates"}'}).build()
    assert (report.problems, report.pages) == ([], 1)


def test_dates_come_from_history_and_never_from_the_clock(vault, tmp_path):
    vault.write({"a.md": "a"}).commit("2020-05-05T12:00:00+00:00")
    vault.write({"b.md": "b"}).commit("2023-05-05T12:00:00+00:00")
    git(tmp_path, "clone", vault.root, "full")
    git(tmp_path, "clone", "--depth=1", vault.root.as_uri(), "shallow")
    full, shallow = Vault(tmp_path / "full"), Vault(tmp_path / "shallow")
    full.build()
    assert 'datetime="2020-05-05' in full.html("a") and 'datetime="2023-05-05' in full.html("b")
    for note in full.content.iterdir():
        os.utime(note)
    assert full.build().written == 0
    assert (codes(shallow.build()), "<time" in shallow.html("a")) == (["shallow-clone"], False)


def test_git_dates_reach_names_in_any_script(vault):
    vault.write({"żółw.md": "a", "plain.md": "b"}).commit("2021-03-04T12:00:00+00:00")
    vault.build()
    assert all('datetime="2021-03-04' in vault.html(name) for name in ("żółw", "plain"))


def test_prices_are_no_math(show):
    page = show("Tea is $4 and cake is $7.\n\nRange $5-$9.\n\nArea is $r^2$.")
    assert ([math["alttext"] for math in page.all("math")], page.text.count("$")) == (["r^2"], 4)


def test_code_is_left_alone(show):
    text = "```r\nn %% 2\n```\n\nKEEP\n\n```sh\n[[ -f x ]] && echo 5%% #t ^id\n```"
    assert show(text).text == "n %% 2 KEEP [[ -f x ]] && echo 5%% #t ^id"
    assert (compiled(text).references, compiled(text).outline.ids) == ([], [])


def test_only_real_tags_are_tags(show, vault):
    page = show(r"\#no [Part #2/5](https://example.com/#top) #1984 C# #Yes #yes #🌱")
    assert (tags(vault), page.values("href")[0]) == (["yes", "🌱"], "https://example.com/#top")
    assert page.text == "#no Part #2/5 #1984 C# #Yes #yes #🌱"


def test_line_breaks_follow_the_vault(show):
    assert len(show("one\ntwo", {".obsidian/app.json": '{"strictLineBreaks": false}'}).all("br")) == 1
    assert len(show("one\ntwo", {".obsidian/app.json": '{"strictLineBreaks": true}'}).all("br")) == 0


@pytest.mark.parametrize(("dialect", "label", "text"), [("github-wiki", "Help", "G"), ("obsidian", "Get Started", "H")])
def test_the_dialect_decides_which_half_is_the_label(vault, dialect, label, text):
    vault.write({"Home.md": "[[Help|Get Started]]", "Help.md": "H", "Get-Started.md": "G"})
    vault.configure(f'[content]\ndialect = "{dialect}"').build()
    assert (article(vault, "").text, article(vault, links(vault, "")[0]).text) == (label, text)
