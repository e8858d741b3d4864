"""After any edits, what was built and published step by step equals a build from nothing."""

import json
import os
import shutil
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from zlib import crc32

from hypothesis import event, given, settings
from hypothesis import strategies as st

from tests.canvas.boards import canvas, card, edge
from tests.destinations.bare import Bare
from tests.destinations.places import RECORD, FolderPlace
from tests.support.model_server import ModelServer
from tests.support.notes import paragraph
from tests.support.vault import WEBSITE, Vault, files_in

EXAMPLES = int(os.environ.get("WIKIC_EXAMPLES", "6"))

PATHS = ["a.md", "b.md", "c d.md", "c-d.md", "f.md", "f/a.md", "f/index.md", "f/g/B.md", "README.md", "hidden/b.md"]
IMAGES = ["p.png", "f/p.png"]
CANVASES = ["a.canvas", "f/k.canvas"]
NAMES = ["a", "b", "c d", "f", "f/a", "g/B", "nickname", "missing", "../a", "", "Tides (concept)"]
NAMES += ["a.canvas", "k.canvas"]
TOPICS = ("tides", "bread", "chess")
FEATURES = ["models", "concepts", "steps", "markdown", "exclude"]
MARKDOWN = '[destinations.markdown]\ntype = "git"\nurl = "../markdown.git"\nbranch = "wiki"\nformat = "markdown"'
TEMPLATES = {
    "footer.html": "{% if page is defined %}{{ page.steps }}{% endif %}",
    "backlinks.html": "No backlinks.",
    "redirect.html": "Moved.",
    "site.css": "p { color: teal }",
}
STEPS = """
import wikic

@wikic.step(version="1")
def reach(page):
    return {}

@wikic.step(version="1")
def verdict(page, reach):
    return [page.title, reach, {}]
"""
READINGS = [
    "len(page.text)",
    "page.links + page.backlinks",
    "[page.tags, page.properties]",
    "[page.summary, page.related]",
]

references = st.builds(
    lambda form, name, anchor: form.format(name + anchor),
    st.sampled_from(["See [[{}]] now.", "![[{}]]", "[a label](<{}>)", "- item\n  ![[{}]]", "%% [[{}]] %%"]),
    st.sampled_from(NAMES),
    st.sampled_from(["", "", "#Part", "#^key"]),
)
BASES = ["s.base", "hidden/s.base"]
VIEWS = [
    "views: [{type: table, order: [file.name, author, rank, file.backlinks], groupBy: {property: author}}]",
    "filters: file.hasLink(this) || rank > 1\nviews: [{type: cards, image: cover}, {type: list, name: L}]",
]
queries = st.sampled_from(
    [
        "```dataview\nTABLE author, mood, file.tags, file.inlinks, file.mtime SORT rank DESC\n```",
        '```dataview\nTABLE rank, embed(link("p.png")) FROM "f" OR #tag OR [[]] WHERE rank = 1 OR mood\n```',
        "```dataview\nTASK WHERE due < date(today)\n```",
        *("```tasks\nnot done\n```", "```query\ntides -path:f/\n```", "`= [[a]].mood`", "mood:: [[b]]", "mood:: 2"),
        *("- [ ] Ask [[a]] [due:: 2030-01-01]", "![[s.base]]", "![[s.base#L]]", "[[s.base]]"),
    ]
)
blocks = references | st.sampled_from(
    [
        *(paragraph(topic, number) for topic in TOPICS for number in range(3)),
        *("# Title", "## Part", "Keyed text. ^key", "#tag and #tag/inner", "![[p.png]]", "[folder](f/)", "日本語の文"),
        *("A note.[^1]\n\n[^1]: Its text.", "> [!tip] Hint\n> $x^2$", '<div><a href="a.md">raw</a></div>'),
    ]
)
blocks |= queries
HEADER_LINES = [
    *("draft: true", "publish_at: 2030-01-01", "title: Named", "tags: [tag, other]", "aliases: [nickname, b]"),
    *("permalink: a", "permalink: /", "date: 2021-02-03", "description: Its own.", 'author: "[[a]]"', "cover: p.png"),
    *("rank: 1", "rank: 2"),
]
headers = st.lists(st.sampled_from(HEADER_LINES), max_size=2, unique=True)
paths = st.sampled_from(PATHS)
switched_off = st.sets(st.sampled_from(FEATURES), max_size=2)
edits = st.one_of(
    st.tuples(st.just("write"), paths, headers, st.lists(blocks, max_size=4)),
    st.tuples(st.just("append"), paths, blocks),
    st.tuples(st.just("set_header"), paths, headers),
    st.tuples(st.just("switch_draft"), paths),
    st.tuples(st.just("rename"), paths, paths),
    st.tuples(st.just("delete"), st.sampled_from(PATHS + IMAGES + CANVASES + BASES)),
    st.tuples(st.just("draw"), st.sampled_from(BASES), st.sampled_from(VIEWS)),
    st.tuples(st.just("draw"), st.sampled_from(IMAGES), st.binary(max_size=2)),
    st.tuples(st.just("lay_out"), st.sampled_from(CANVASES), st.lists(blocks, max_size=3), paths),
    st.tuples(st.just("configure"), st.sampled_from(["One", "Two"]), switched_off),
    st.tuples(st.just("rewrite_steps"), st.sampled_from(READINGS)),
    st.tuples(st.just("switch_template"), st.sampled_from(list(TEMPLATES))),
    st.tuples(st.just("travel"), st.sampled_from([2020, 2040])),
    st.tuples(st.just("lose"), st.sampled_from(["state/cache", "state/log", "site/a", "site/-"])),
    st.tuples(st.sampled_from(["commit", "build"])),
)


class Author:
    def __init__(self, vault, models, switched_off):
        self.vault, self.models, self.notes, self.commits = vault, models, {}, 0
        self.travel(2020)
        self.reading = READINGS[1]
        self.configure("One", switched_off)
        self.switch_template("footer.html")
        self.lay_out("a.canvas", ["[[k.canvas]]"], "b.md")
        self.lay_out("f/k.canvas", ["[[a.canvas]] #tag"], "f/a.md")
        vault.write({"s.base": VIEWS[0], "queries.md": "![[s.base]]"})
        vault.write({"always.md": f"[[a]] [[b#Part]]\n\n![[f/a]]\n\n{paragraph('tides', 9)}"})

    def write(self, path, header, body):
        self.notes[path] = (header, body)
        self.vault.write({path: "\n".join(["---", *header, "---", "\n\n".join(body)])})

    def append(self, path, block):
        header, body = self.notes.get(path, ([], []))
        self.write(path, header, [*body, block])

    def set_header(self, path, header):
        self.write(path, header, self.notes.get(path, ([], []))[1])

    def switch_draft(self, path):
        self.set_header(path, sorted({*self.notes.get(path, ([], []))[0]} ^ {"draft: true"}))

    def rename(self, old, new):
        if old in self.notes:
            self.vault.move(old, new)
            self.notes[new] = self.notes.pop(old)

    def delete(self, path):
        self.notes.pop(path, None)
        (self.vault.content / path).unlink(missing_ok=True)

    def draw(self, path, data):
        self.vault.write({path: data})

    def lay_out(self, path, texts, file):
        cards = [card(f"n{number}", text) for number, text in enumerate(texts)]
        self.vault.write({path: canvas(*cards, card("file", file=file), edge("n0", "file"))})

    def configure(self, title, switched_off):
        self.features = on = set(FEATURES) - switched_off
        site = f'[site]\ntitle = "{title}"\nurl = "https://example.org/wiki/"'
        content = f'[content]\nproperties = ["author"]\nexclude = {["hidden/"] * ("exclude" in on)}'
        tables = ['[steps]\nmodules = ["steps.py"]'] * ("steps" in on) + [MARKDOWN] * ("markdown" in on)
        if "models" in on:
            tables += [self.models.summary_table(), self.models.embedding_table(), "[concepts]" * ("concepts" in on)]
        self.vault.configure(site, content, WEBSITE, *tables)
        self.rewrite_steps(self.reading)

    def rewrite_steps(self, reading):
        self.reading, asking = reading, "page.ask(page.title)" if "models" in self.features else "None"
        (self.vault.root / "steps.py").write_text(STEPS.format(reading, asking))

    def build(self):
        """The steps that only a publish runs fall behind."""
        self.vault.build(now=self.now)

    def travel(self, year):
        self.now = datetime(year, 1, 1, tzinfo=UTC)

    def lose(self, folder):
        shutil.rmtree(self.vault.root / folder, ignore_errors=True)

    def commit(self):
        self.commits += 1
        self.vault.commit(f"{2000 + self.commits}-01-01T00:00:00+00:00")

    def switch_template(self, name):
        template = self.vault.root / "templates" / name
        template.parent.mkdir(exist_ok=True)
        template.unlink() if template.exists() else template.write_text(TEMPLATES[name])


def reply(instructions, text):
    if "key concepts" in instructions:
        return "\n".join(topic for topic in TOPICS if topic in text) or "None"
    return f"Reply {crc32(text.encode())} [1]."


def without_redirects(files):
    redirects = json.loads(files[RECORD])["redirects"]
    return {path: data for path, data in files.items() if path not in redirects and not path.startswith(".")}


def clean_publish(vault, now):
    """The report, the site and the Markdown that come of the same sources and answers, and nothing else."""
    with tempfile.TemporaryDirectory() as folder:
        copy, repository = Vault(Path(folder, "wiki")), Bare(Path(folder, "markdown.git"))
        shutil.copytree(
            vault.root, copy.root, ignore=shutil.ignore_patterns("site", "cache", "log"), dirs_exist_ok=True
        )
        return copy.publish(now=now), files_in(copy.site), repository.files("wiki")


@settings(max_examples=EXAMPLES)
@given(
    switched_off=switched_off,
    start=st.dictionaries(paths, st.tuples(headers, st.lists(blocks, min_size=1, max_size=4)), min_size=4),
    rounds=st.lists(st.lists(edits, min_size=1, max_size=3), min_size=3, max_size=6),
)
def test_incremental_equals_clean(switched_off, start, rounds):
    with tempfile.TemporaryDirectory() as folder, ModelServer() as models:
        vault, repository = Vault(Path(folder, "wiki")), Bare(Path(folder, "markdown.git"))
        models.reply = reply
        author = Author(vault, models, switched_off)
        for round_of_edits in [[("write", path, *note) for path, note in start.items()], *rounds]:
            for action, *arguments in round_of_edits:
                getattr(author, action)(*arguments)
            report = vault.publish(now=author.now, allow_deletions=True, allow_additions=True)
            assert report.exit_status() == 0, report.problems
            models.take_counts()

            clean, site, markdown = clean_publish(vault, author.now)
            assert files_in(vault.site) == site
            assert report.problems == clean.problems
            assert models.take_counts() == (0, 0)
            assert without_redirects(FolderPlace(vault.public).everything()) == site
            if "markdown" in author.features:
                assert without_redirects(repository.files("wiki")) == without_redirects(markdown)
            event("concept pages", payload=str(any(path.startswith("concepts/") for path in site)))
