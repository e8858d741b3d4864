"""After any edits, what was built and published step by step equals a build from nothing."""

import json
import os
import shutil
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.model_server import ModelServer
from tests.support.notes import paragraph
from tests.support.vault import WEBSITE, Vault, files_in

EXAMPLES = int(os.environ.get("WIKIC_EXAMPLES", "12"))

PATHS = ["a.md", "b.md", "c d.md", "c-d.md", "f.md", "f/a.md", "f/index.md", "f/g/B.md", "README.md", "hidden/b.md"]
IMAGES = ["p.png", "f/p.png"]
NAMES = ["a", "b", "c d", "f", "f/a", "g/B", "nickname", "missing", "../a", ""]

references = st.builds(
    lambda form, name, anchor: form.format(name + anchor),
    st.sampled_from(["See [[{}]] now.", "![[{}]]", "[a label](<{}>)", "- item\n  ![[{}]]", "%% [[{}]] %%"]),
    st.sampled_from(NAMES),
    st.sampled_from(["", "", "#Part", "#^key"]),
)
blocks = references | st.sampled_from(
    [
        *(paragraph(topic) for topic in ("tides", "bread", "chess")),
        *("# Title", "## Part", "Keyed text. ^key", "#tag and #tag/inner", "![[p.png]]", "[folder](f/)", "日本語の文"),
        *("A note.[^1]\n\n[^1]: Its text.", "> [!tip] Hint\n> $x^2$", '<div><a href="a.md">raw</a></div>'),
    ]
)
HEADER_LINES = [
    *("draft: true", "publish_at: 2030-01-01", "title: Named", "tags: [tag, other]", "aliases: [nickname, b]"),
    *("permalink: a", "permalink: /", "date: 2021-02-03", "description: Its own.", 'author: "[[a]]"', "cover: p.png"),
]
headers = st.lists(st.sampled_from(HEADER_LINES), max_size=2, unique=True)
paths = st.sampled_from(PATHS)
edits = st.one_of(
    st.tuples(st.just("write"), paths, headers, st.lists(blocks, max_size=4)),
    st.tuples(st.just("append"), paths, blocks),
    st.tuples(st.just("set_header"), paths, headers),
    st.tuples(st.just("switch_draft"), paths),
    st.tuples(st.just("rename"), paths, paths),
    st.tuples(st.just("delete"), st.sampled_from(PATHS + IMAGES)),
    st.tuples(st.just("draw"), st.sampled_from(IMAGES), st.binary(max_size=2)),
    st.tuples(st.just("configure"), st.sampled_from(["One", "Two"]), st.booleans(), st.booleans()),
    st.tuples(st.just("travel"), st.sampled_from([2020, 2040])),
    st.tuples(st.just("lose"), st.sampled_from(["state/cache", "state/log", "site/a", "site/-"])),
    st.tuples(st.sampled_from(["commit", "override_template"])),
)


class Author:
    def __init__(self, vault, models):
        self.vault, self.models, self.notes, self.commits = vault, models, {}, 0
        self.travel(2020)
        self.configure("One", False, False)
        vault.write({"always.md": "[[a]] [[b#Part]]\n\n![[f/a]]"})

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

    def configure(self, title, with_models, excluding):
        site = f'[site]\ntitle = "{title}"\nurl = "https://example.org/wiki/"'
        content = f'[content]\nproperties = ["author"]\nexclude = {["hidden/"] * excluding}'
        tables = [self.models.summary_table(), self.models.embedding_table()] * with_models
        self.vault.configure(site, content, WEBSITE, *tables)

    def travel(self, year):
        self.now = datetime(year, 1, 1, tzinfo=UTC)

    def lose(self, folder):
        shutil.rmtree(self.vault.root / folder, ignore_errors=True)

    def commit(self):
        self.commits += 1
        self.vault.commit(f"{2000 + self.commits}-01-01T00:00:00+00:00")

    def override_template(self):
        template = self.vault.root / "templates/redirect.html"
        template.parent.mkdir(exist_ok=True)
        template.unlink() if template.exists() else template.write_text("moved")


@settings(max_examples=EXAMPLES)
@given(
    start=st.dictionaries(paths, st.tuples(headers, st.lists(blocks, min_size=1, max_size=4)), min_size=4),
    rounds=st.lists(st.lists(edits, min_size=1, max_size=3), min_size=3, max_size=6),
)
def test_incremental_equals_clean(start, rounds):
    with tempfile.TemporaryDirectory() as folder, ModelServer() as models:
        vault = Vault(Path(folder, "wiki"))
        author = Author(vault, models)
        for round_of_edits in [[("write", path, *note) for path, note in start.items()], *rounds]:
            for action, *arguments in round_of_edits:
                getattr(author, action)(*arguments)
            report = vault.publish(now=author.now, allow_deletions=True)
            assert report.exit_status() == 0, report.problems
            models.take_counts()

            clean, problems = vault.clean_build(now=author.now), vault.clean_problems
            assert files_in(vault.site) == clean
            assert report.problems == problems
            assert models.take_counts() == (0, 0)
            redirects = json.loads((vault.public / ".wikic/generation.json").read_text())["redirects"]
            published = {path: data for path, data in files_in(vault.public).items() if path not in redirects}
            assert published == clean | dict.fromkeys(published.keys() & {".nojekyll"}, b"")
