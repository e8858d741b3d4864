"""Measures nDCG@10 of the search in a browser and of `wikic search`, beside bm25s, on sets that people have judged.

    python -m benchmarks.search_quality WORK CORPUS[:LANGUAGE]... [--model]

A CORPUS has `content/` with the notes, and `queries.jsonl` with a `query` and its `relevant` paths on each line.
LANGUAGE, such as `ru`, is told to bm25s only. `--model` adds the local model, whose vectors WORK keeps between runs.
"""

import json
import math
import re
import shutil
import sys
from pathlib import Path
from statistics import mean

import bm25s
import Stemmer

import wikic
from compiler.build import build
from compiler.search.search import Searcher
from compiler.settings import Options
from compiler.words import words
from tests.site.browsing import Reader, chromium, hosted
from wikic.config import read_config

TOP = 10


def built_copy(notes, work, settings=""):
    """Copy the notes into a project, and build it."""
    shutil.rmtree(work / "content", ignore_errors=True)
    shutil.copytree(notes, work / "content", copy_function=shutil.copyfile)
    (work / "wikic.toml").write_text(f'[content]\npublish = "all"\n{settings}')
    wikic.build(work)


def with_wiki(work, use):
    """Return what `use` makes of the project's wiki."""
    return build(read_config(work).settings, Options(), wikic.Progress(), use)


def by_command(work, queries, method="words"):
    """Return the first paths for each query, from the object that `wikic search` calls."""

    def ask(wiki):
        with Searcher(wiki) as searcher:
            return [list(searcher.rank(query, TOP, method).scores) for query in queries]

    return with_wiki(work, ask)


def by_browser(work, queries):
    """Return the first paths for each query, from the site's own scripts in Chromium."""
    paths = with_wiki(work, lambda wiki: {address: path for path, address in wiki.catalog.addresses().items()})
    with hosted(work / "site") as url, chromium() as browser:
        reader = Reader(browser, url)
        reader.open("-/recent/")
        return [[paths[address] for address in found] for found in reader.rankings(queries, TOP)]


def by_bm25s(notes, queries, language):
    """Return the first paths for each query, with Snowball's stems and bm25s's stop words, or pairs of characters."""
    files = sorted(notes.rglob("*.md"))

    def split(texts):
        if language in ("zh", "ja"):
            return [words(text) for text in texts]
        stemmer = Stemmer.Stemmer(language)
        return bm25s.tokenize(texts, stopwords=language, stemmer=stemmer, return_ids=False, show_progress=False)

    model = bm25s.BM25()
    model.index(split([re.sub(r"(?m)^title:", "", file.read_text("utf-8")) for file in files]), show_progress=False)
    numbers, _ = model.retrieve(split(queries), k=TOP, show_progress=False)
    return [[files[number].relative_to(notes).as_posix() for number in row] for row in numbers]


def ndcg(paths, relevant):
    """Return the normalized discounted cumulative gain of one ranking."""

    def gain(grades):
        return sum(grade / math.log2(place + 2) for place, grade in enumerate(grades[:TOP]))

    return gain([relevant.get(path, 0) for path in paths]) / gain(sorted(relevant.values(), reverse=True))


def measure(corpus, language, work, with_model):
    """Print the mean nDCG of each way to search one corpus."""
    rows = [json.loads(line) for line in (corpus / "queries.jsonl").read_text("utf-8").splitlines()]
    queries = [row["query"] for row in rows]
    built_copy(corpus / "content", work, '[embedding]\nprovider = "local"\n' if with_model else "")
    found = {
        "bm25s": by_bm25s(corpus / "content", queries, language),
        "browser": by_browser(work, queries),
        "command, words": by_command(work, queries),
    }
    if with_model:
        found |= {f"command, {method}": by_command(work, queries, method) for method in ("vectors", "both")}
    same = sum(one == other for one, other in zip(found["browser"], found["command, words"], strict=True))
    print(f"{corpus.name}: the browser and the command give the same {TOP} for {same} of {len(queries)} queries")
    for name, rankings in found.items():
        score = mean(ndcg(paths, row["relevant"]) for paths, row in zip(rankings, rows, strict=True))
        print(f"  {name:18}{score:.4f}", flush=True)


if __name__ == "__main__":
    work, *corpora = [argument for argument in sys.argv[1:] if argument != "--model"]
    for each in corpora:
        folder, language = re.fullmatch(r"(.*?)(?::([a-z]{2}))?", each).groups("en")
        measure(Path(folder), language, Path(work, Path(folder).name).resolve(), "--model" in sys.argv)
