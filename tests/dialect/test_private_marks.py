"""Notes that their authors marked in another tool's words, or whose mark an accident moved."""

import pytest

from tests.dialect.reading import build_each, header
from tests.support.vault import WEBSITE, codes, files_in

PRIVATE = header("title: Pay", "private: true")
CONFLICT = "<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> other\n"

# A note's start, and what is reported as it is kept private.
KEPT_PRIVATE = [
    *((header(line), None) for line in ["public: false", "share: no", "Public: 0", "public:", "unpublished: true"]),
    *((header(line), None) for line in ["visibility: private", "visibility: Internal", "status: private"]),
    *((header(line), None) for line in ["password: hunter2", "password: [a, b]", "confidential: yes"]),
    *((header(line), None) for line in ["tags: [private]", "tag: a, Private", "tags:\n  - '#private/health'"]),
    *((header(line), None) for line in ["visibility:\n  - private", "status: [done, private]", "public: [false]"]),
    *((header(line), None) for line in ["hidden: true", "sensitive: yes", "classification: Internal", "shared: no"]),
    *((header(line), None) for line in ["tags: [PRİVATE]", "VİSİBİLİTY: PRİVATE", "HİDDEN: true"]),
    (header("tags: work private"), None),
    (header("dg-publish: flase"), "doubtful-value"),
    *(
        (f"x\n{header(line, 'private: true')}", "withheld")
        for line in ["#remark", "tags: [\na,\nb\n]", 'title: "a\nb"', "title: a\n  ", "a: b\nc/d: e"]
    ),
    ("x\n+++\ndraft = true\n\n[params]\na = 1\n+++\n", "withheld"),
    ("ours\n=======\ntheirs\n>>>>>>> 12ab34c (Reword)\n", "withheld"),
    (header("excalidraw-plugin: parsed"), None),
    (header("publish: true", "password: x"), None),
    ("+++\ntags = ['private']\n+++\n", None),
    ("title:: Pay\npublic:: false\n\n", None),
    ("- public:: false\n", None),
    ("tags:: [[work]], [[private]]\n", None),
    ("Some prose.\n\nMore of it. #private\n\n", None),
    ("%% #Private %%\n", None),
    *((header(line), "doubtful-value") for line in ["privat: true", "drafts: true", "darft: yes", "prviate: true"]),
    *((header(line), "doubtful-value") for line in ["is_draft: true", "pubish: false", "dg-publsh: false"]),
    (header("public: flase"), "doubtful-value"),
    (header("privat: true", "publish: true"), "doubtful-value"),
    *((f"{above}\n{PRIVATE}", "withheld") for above in ["x", "- [ ] call Ann", "#inbox", "![[Pasted image 1.png]]"]),
    *((f"{above}\n{PRIVATE}", "withheld") for above in ["<<<<<<< HEAD", "```", "A thought.\n\n" * 200, "> quoted"]),
    (f"x{PRIVATE}", "withheld"),
    (f"A thought.\n{header('tags:', '  - work', '  - private')}", "withheld"),
    (f"A thought.\n{header('password: hunter2')}", "withheld"),
    (f"A thought.\n{header('', 'share: false', '')}", "withheld"),
    (f"{header('title: Merged')}Prose.\n\n```\ncode\n```\n\n{PRIVATE}", "withheld"),
    ("A thought.\n+++\ndraft = true\n+++\n", "withheld"),
    ('{"title": "a", "draft": true}\n', "withheld"),
    ('---json\n{"public": false}\n---\n', "withheld"),
    ("#+TITLE: a\n#+DRAFT: true\n", "withheld"),
    ("Prose.\n\nIt is [private:: true].\n", "withheld"),
    (header("title: [unclosed", " a: b: c", "visibility: private"), "withheld"),
    (header("title: [unclosed", " a: b: c", "password: hunter2"), "withheld"),
    (f"Prose.\n\n{CONFLICT}", "withheld"),
    (f"---\n{CONFLICT}---\n", "withheld"),
]
PUBLISHED = [
    *map(header, ["status: draft", "tags: [draft, privacy, private-equity]", "visibility: 10 km", "password:"]),
    *map(header, ["share: https://a.org", "public: children", "craft: true", "drift: true", "publisher: no"]),
    *map(header, ["drafts: 3", "privat: false", "privat: true\nprivate: false", "tags: [private]\npublish: true"]),
    header("tags: [private]", "dg-publish: true"),
    *map(header, ["tags: [private equity]", "status: [draft]", "publicity: false", "classification: mammal"]),
    "Login\n---\nUser: ann\nPassword: see the safe\n\nLogout\n---\n",
    ">>>>>>> what she wrote first\n",
    f"Like this:\n\n```yaml\n{PRIVATE}```\n",
    f"Like this:\n\n````md\n```\n{PRIVATE}```\n````\n",
    "Like this:\n\n    ---\n    private: true\n    ---\n\n",
    f"Git shows:\n\n```\n{CONFLICT}```\n",
    "Tag it `a #private b`, or see [it](#private), [[#private]] and a.html#private or #privateer.\n",
    "Write `public:: false`, or std::private.\n",
    "Prose.\n\n---\n\nDraft: the second one is better.\n\n---\n",
]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    texts = [f"{start}\nSECRET" for start, _ in KEPT_PRIVATE]
    public = {f"public/{number}.md": f"{start}\n# private\n" for number, start in enumerate(PUBLISHED)}
    return build_each(tmp_path_factory.mktemp("marks"), texts, public, settings='publish = "all"')


@pytest.mark.parametrize("number", range(len(KEPT_PRIVATE)), ids=[repr(start[-60:]) for start, _ in KEPT_PRIVATE])
def test_a_mark_keeps_a_note_private(built, number):
    code = KEPT_PRIVATE[number][1]
    reported = [problem.code for problem in built.report.problems if problem.path == f"{number}.md"]
    assert ((built.site / str(number)).exists(), reported) == (False, [code] if code else [])


@pytest.mark.parametrize("number", range(len(PUBLISHED)), ids=[repr(start) for start in PUBLISHED])
def test_what_only_resembles_a_mark_is_published(built, number):
    assert (built.site / "public" / str(number)).exists()


def test_no_message_or_state_file_repeats_a_private_header(built):
    assert "hunter2" not in str(built.report.problems)
    assert not [path for path, data in files_in(built.state).items() if b"hunter2" in data or b"Merged" in data]


@pytest.mark.parametrize(
    "mark", [*map(header, ["dg-publish: true", "share: true", "public: yes"]), "public:: true\n\n"]
)
def test_another_tools_mark_counts_as_publish_true(vault, mark):
    vault.write({"a.md": f"{mark}Hello", "diary.md": "SECRET\n\n- a block\n  public:: true"})
    assert vault.run("init").returncode == 0
    assert vault.build().pages == 1 and "Hello" in vault.html("a")


@pytest.mark.parametrize("settings_file", ["hugo.toml", "_config.yml"])
def test_a_themes_keys_say_nothing_about_privacy(vault, settings_file):
    notes = {"a.md": header("share: true"), "b.md": header("share: false"), "c.md": header("hidden: true"), "d.md": "d"}
    assert vault.write(notes).build().pages == 1
    (vault.root / settings_file).write_text("# a site\n")
    assert vault.build().pages == 4
    (vault.root / ".obsidian").mkdir()
    assert vault.build().pages == 1
    (vault.root / ".obsidian").rmdir()
    assert vault.configure('[content]\npublish = "marked"').build().pages == 1


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("mkdocs.yml", "docs_dir: content\nexclude_docs: |\n  pay.md    # not for clients\n"),
        ("quartz.config.yaml", "ignorePatterns: [pay.md]"),
    ],
)
def test_a_pattern_counts_although_its_own_tool_would_miss_it(vault, name, text):
    (vault.write({"a.md": "Hello", "pay.md": "SECRET"}).root / name).write_text(text)
    assert vault.build().pages == 1


def test_a_setting_that_is_defined_by_itself_gets_a_plain_error(vault):
    script = "const a = [...a]; export default {configuration: {ignorePatterns: a}}"
    (vault.write({"a.md": "Hello"}).root / "quartz.config.ts").write_text(script)
    done = vault.run("build")
    assert done.returncode == 2 and "ignorePatterns is defined in terms of itself" in done.stderr


def test_a_comment_in_a_header_is_cut_even_if_it_is_never_closed(vault):
    vault.write({"a.md": header("title: Open %% SECRET", "description: 100%% sure <!-- SECRET")}).build()
    assert 'content="100%% sure"' in vault.html("a") and "SECRET" not in vault.html("a")


def test_drafts_folders_and_drawings_are_no_pages(vault):
    names = ["_drafts/a.md", "blog/_Drafts/b.md", "Drawing.excalidraw.md"]
    report = vault.write(dict.fromkeys(names, "SECRET") | {"my_drafts/c.md": "Hello"}).build()
    assert (report.pages, report.private) == (1, 3)


def test_a_live_page_is_withdrawn_although_its_new_mark_is_misplaced(vault):
    vault.configure(WEBSITE).write({"a.md": "Hello", "pay.md": "SECRET"}).publish()
    report = vault.write({"pay.md": f"x\n{PRIVATE}SECRET"}).publish()
    assert (report.exit_status(), codes(report)) == (0, ["withheld"])
    assert not any(b"SECRET" in data for data in files_in(vault.public).values())


def test_a_merge_conflict_in_a_live_page_stops_the_publish(vault):
    vault.configure(WEBSITE).write({"a.md": "Hello", "b.md": "Before"}).publish()
    before = files_in(vault.public)
    report = vault.write({"b.md": f"Before\n\n{CONFLICT}"}).publish()
    assert [(problem.code, problem.line) for problem in report.problems] == [("withheld", 3), ("live-page-unknown", 1)]
    assert files_in(vault.public) == before


def test_a_link_to_a_private_notes_alias_is_known_for_what_it_is(vault):
    report = vault.write({"a.md": "[[Bonus]]", "pay.md": header("aliases: [bonus]", "draft: true")}).build()
    assert codes(report) == ["private-link"]


def test_build_counts_private_notes_and_check_gives_the_reasons(vault):
    vault.configure('[content]\nexclude = ["hr/"]')
    vault.write({"index.md": "Hello", "a.md": PRIVATE, "b.md": PRIVATE, "c.md": "#private", "hr/d.md": "x"})
    assert vault.run("build").stderr.endswith(" s; 4 notes kept private\n")
    done = vault.run("check")
    assert "Kept private because it says `private: true`: 2 notes\n  a.md\n  b.md\n" in done.stderr
    assert sorted(vault.json("check")["private"].values()) == [["a.md", "b.md"], ["c.md"], ["hr/d.md"]]
    assert vault.run("explain", "c").stdout.startswith("c.md is private: it has the tag `private`\n")
