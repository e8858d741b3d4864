"""Measures the site of a wiki: what edits rewrite, what a reader loads, how search ranks, how soon a save shows.

python -m benchmarks.website WIKI [rewrites] [weight] [search] [reload]
"""

import gzip
import json
import random
import re
import shutil
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from tests.site.browsing import Reader, chromium, hosted
from tests.site.serving import served
from tests.support.vault import Vault, write_marks

_ROUNDS = 10
_TITLES = 200
_PARAGRAPH = re.compile(r"(?<=\n\n)[^\W\d][^\n\[`]{60,}(?=\n)")
_SENTENCE = "This sentence about synchronizing community plugins was added to see what one edit costs."


def _notes(vault: Vault, purpose: str) -> list[Path]:
    notes = sorted(vault.content.rglob("*.md"))
    random.Random(purpose).shuffle(notes)
    return [note for note in notes if _PARAGRAPH.search(note.read_text())][:_ROUNDS]


def _replace_paragraph(note: Path, replacement: str) -> None:
    note.write_text(_PARAGRAPH.sub(replacement, note.read_text(), count=1))


def _rewritten(vault: Vault) -> list[Path]:
    before = write_marks(vault.site)
    vault.build()
    after = write_marks(vault.site).items()
    return [file for file, mark in after if before.get(file) != mark and file.parent.name != ".wikic"]


def _size(files: list[Path]) -> int:
    return sum(file.stat().st_size for file in files)


def rewrites(vault: Vault) -> None:
    """Print how many files and bytes of the site an edit rewrites."""
    whole = _size(list(write_marks(vault.site)))
    print(f"whole site: {whole / 1e6:.0f} MB")
    for change, replacement in (("two words added", r"\g<0> Orange kumquat."), ("a paragraph replaced", _SENTENCE)):
        rounds = []
        for note in _notes(vault, change):
            _replace_paragraph(note, replacement)
            files = _rewritten(vault)
            shown = [file.read_text() for file in files if file.suffix == ".html"]
            needless = sum(replacement.split()[-1] not in html for html in shown)
            rounds.append((len(files), _size(files) / whole, needless))
        files, share, needless = map(max, zip(*rounds, strict=True))
        print(f"{change}: at most {files} files and {share:.2%} of the bytes; {needless} HTML files do not show it")
    pages = []
    for number, note in enumerate(_notes(vault, "add")):
        note.with_stem(f"Newcomer {number}").write_text(f"{_SENTENCE} See [[{note.stem}]].")
        pages.append([f"Newcomer {number}" in file.read_text() for file in _rewritten(vault) if file.suffix == ".html"])
    needless = sum(names_it.count(False) for names_it in pages)
    print(f"a page added: at most {max(map(len, pages))} HTML files; {needless} do not name it")


def _pages(vault: Vault, count: int) -> list[tuple[str, str]]:
    """Return the titles and addresses of pages drawn at random."""
    rows = [row for shard in sorted(vault.site.glob("-/titles/*")) for row in json.loads(shard.read_bytes())]
    return [(title, address) for _, title, address, _ in random.Random(0).sample(rows, min(count, len(rows)))]


def weight(vault: Vault) -> None:
    """Print the bytes that a reader loads for a first page and for a first search."""
    with hosted(vault.site) as url, chromium() as browser:
        largest = max(_pages(vault, sys.maxsize), key=lambda page: len(gzip.compress(vault.html(page[1]).encode())))
        print(
            f"first view of the largest page: {_load(Reader(browser, url), *largest, None)[0] / 1e3:.1f} KB with gzip"
        )
        for how, delay in (("pasted", None), ("typed letter by letter", 150), ("typed slowly", 400)):
            loads = [_load(Reader(browser, url), *page, delay) for page in _pages(vault, _ROUNDS)]
            for name, sizes in zip(("first page view", f"first query, {how}"), zip(*loads, strict=True), strict=True):
                print(f"{name}: median {median(sizes) / 1e3:.0f} KB, at most {max(sizes) / 1e3:.0f} KB with gzip")


def _load(reader: Reader, title: str, address: str, delay: int | None) -> tuple[int, int]:
    """Return the bytes loaded for a page, and then for a search of its title."""
    responses: list = []
    reader.page.on("response", responses.append)
    reader.open(address).wait_for_load_state("networkidle")
    view = _compressed(responses, reader.url)
    if delay:
        reader.page.keyboard.press("/")
        reader.page.keyboard.type(title, delay=delay)
    reader.search(title)
    reader.page.wait_for_timeout(1500)  # for the snippets
    query = _compressed(responses, reader.url) - view
    reader.context.close()
    return view, query


def _compressed(responses: list, url: str) -> int:
    own = [each for each in responses if each.url.startswith(url) and "/-/files/" not in each.url]
    return sum(len(gzip.compress(response.body(), 6)) for response in own)


def search(vault: Vault) -> None:
    """Print how many titles find their page among the first three hits."""
    with hosted(vault.site) as url, chromium() as browser:
        reader = Reader(browser, url)
        reader.open()
        titles = [title for title, _ in _pages(vault, _TITLES)]
        missed = [title for title in titles if title not in reader.search(title)[:3]]
    print(f"titles found in the top three: {len(titles) - len(missed)} of {len(titles)}", *missed, sep="\n  ")


def reload(vault: Vault) -> None:
    """Print the time from saving a note under `wikic serve` until the browser shows it."""
    seconds, notes = [], _notes(vault, "reload")
    for number, note in enumerate(notes):
        header = f"---\npermalink: r{number}\n---\n"  # so that the page's address is known
        note.write_text(re.sub(r"\A(---\n.*?\n---\n)?", header, note.read_text(), flags=re.DOTALL))
    with served(vault) as (url, _), chromium() as browser:
        reader = Reader(browser, url)
        for number, note in enumerate(notes):
            page = reader.open(f"r{number}/")
            page.wait_for_timeout(1500)
            started = time.perf_counter()
            _replace_paragraph(note, rf"\g<0> Save number {number}.")
            page.wait_for_function("text => document.body.textContent.includes(text)", arg=f"Save number {number}.")
            seconds.append(time.perf_counter() - started)
    print(f"from save to updated page: median {median(seconds):.2f} s, at most {max(seconds):.2f} s")


def main(wiki: str, *wanted: str) -> None:
    """Build the wiki, and take the named measurements, or all of them."""
    with tempfile.TemporaryDirectory() as folder:
        vault = Vault(folder).configure('[site]\nurl = "https://example.org/"', '[content]\npublish = "all"')
        shutil.copytree(wiki, vault.content, dirs_exist_ok=True, copy_function=shutil.copyfile)
        vault.build()
        for measure in (weight, search, rewrites, reload):
            if measure.__name__ in wanted or not wanted:
                measure(vault)


if __name__ == "__main__":
    main(*sys.argv[1:])
