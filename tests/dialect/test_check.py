"""`wikic check`."""

import json
import shutil

import wikic
from tests.dialect.reading import PNG, article, faults, header
from tests.support.vault import REPOSITORY, Vault, files_in

FILES = {
    "index.md": "[[Tomatos]] [[Tomatoes#Wartering]]\n\n"
    "![[plna.png]] [[Secret plan]] [[Secret plot]] [t](old/Tomatoes.md)",
    "crops/Tomatoes.md": header("rating: 5", "title: Red") + "## Watering\n\n[[Twin]] [[x y]] [[x-y]] [[b/Twin]]",
    "Secret plan.md": header("draft: true", "salary: 1") + "[[Lonely]] [[nowhere]]",
    **dict.fromkeys(["a/Twin.md", "b/Twin.md", "x y.md", "x-y.md", "Lonely.md"], "text"),
    "plan.png": PNG,
}


def test_each_problem_has_its_place_and_a_hint_and_nothing_is_written(vault):
    before = files_in(vault.write(FILES).root)
    done = vault.run("check", "--json")
    assert done.stderr.splitlines()[-11:-1] == [
        "crops/Tomatoes.md:7: [[Twin]] could also mean b/Twin.md; it leads to a/Twin.md",
        "index.md:1: [[Tomatoes#Wartering]] names no heading or block of crops/Tomatoes.md; did you mean `Watering`?",
        "index.md:1: [[Tomatos]] leads to no page; did you mean `Tomatoes`?",
        "index.md:3: [[Secret plot]] leads to no page",
        "index.md:3: […](old/Tomatoes.md) leads to no page; did you mean `crops/Tomatoes.md`?",
        "index.md:3: ![[plna.png]] names no file; did you mean `plan.png`?",
        "index.md:3: [[Secret plan]] leads to Secret plan.md, which is not published",
        "x y.md:1: x-y.md has the address /x-y/, so this page gets another",
        "Lonely.md:1: no other page links to this one (an orphan)",
        "Front matter that is not published: rating. To show a key, list it in content.properties.",
    ]
    assert (done.returncode, json.loads(done.stdout)["keys_left_out"], files_in(vault.root)) == (
        0,
        {"rating": 1},
        before,
    )

    cold = vault.build().problems
    warm = vault.run("check", "--json", "--strict")
    assert (vault.build().problems, warm.stdout, warm.returncode) == (cold, done.stdout, 1)


def test_a_link_is_never_its_own_hint(vault):
    vault.write({"index.md": "[[keys]]", "keys": "a file with no suffix"})
    assert vault.run("check").stderr.splitlines()[0] == "index.md:1: [[keys]] leads to no page"


def test_a_long_list_is_summarized(vault):
    vault.write({"index.md": "\n".join(f"[[page {number}]]" for number in range(300))})
    assert vault.run("check").stderr.splitlines()[-2:] == [
        "… and 275 more; --all lists them",
        "1 page checked: 300 broken links",
    ]
    assert vault.run("check", "--all").stderr.count("leads to no page") == 300


def test_one_cause_is_one_line(vault):
    vault.write({f"{n}.md": "[[Plan]] [[gone]]\n\n[[Gone|x]]" for n in range(40)} | {"Plan.md": header("draft: true")})
    lines = [
        "0.md:1: [[gone]] leads to no page (and 79 more like it)",
        "0.md:1: [[Plan]] leads to Plan.md, which is not published (and 39 more like it)",
    ]
    assert vault.run("build").stderr.splitlines()[:-1] == lines
    done = vault.run("check", "--json")
    assert done.stderr.splitlines()[2:4] == lines and len(json.loads(done.stdout)["problems"]) == 160


def test_what_is_no_fault_passes_strict(vault):
    notes = {"index.md": "[[zen]] [[Zen]]", "a/zen.md": "a", "themes/Zen.md": "b", "Lonely.md": header("alias: ann")}
    vault.write(notes | {"ann.md": "c"})
    done = vault.run("check", "--strict", "--json")
    found = {(problem["code"], problem["severity"]) for problem in json.loads(done.stdout)["problems"]}
    assert (done.returncode, found) == (0, {("orphan", "notice"), ("address-clash", "notice")})
    assert vault.build().problems == []
    assert article(vault, "").values("href") == ["./a/zen/", "./themes/zen/"]


def test_warnings_are_ignored_by_code_and_by_either_path_but_errors_are_not(vault):
    private = header("draft: true")
    notes = {"index.md": "[[Ann]] [[Plan]] [[gone]]", "people/Ann.md": private, "Plan.md": private, "bad.md": b"\xff"}
    vault.write(notes | {"old/a.md": "[[Plan]] [[gone]]", "people/list.md": "[[Plan]]"})
    vault.configure('[check]\nignore = ["orphan", "private-link:people/**", "*:old/", "not-utf-8", "broken-links"]')
    left = [("not-utf-8", "bad.md", 1), ("broken-link", "index.md", 1), ("private-link", "index.md", 1)]
    assert faults(vault.build()) == left
    with wikic.open(vault.root) as project:
        checked = project.check()
    assert faults(checked)[:-1] == left and "did you mean `broken-link`" in checked.problems[-1].message


def test_the_example_wiki_is_healthy(tmp_path):
    shutil.copy(REPOSITORY / "wikic.toml", tmp_path)
    shutil.copytree(REPOSITORY / "content", tmp_path / "content")
    done = Vault(tmp_path).run("check", "--strict", "--json")
    healthy = {"pages": 13, "problems": [], "keys_left_out": {}, "idle_exclusions": []}
    found = json.loads(done.stdout)
    assert [len(paths) for paths in found.pop("private").values()] == [1, 1]
    assert (done.returncode, found) == (0, healthy)
