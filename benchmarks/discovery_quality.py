"""Measures how well related pages, `wikic suggest` and `wikic search` do on a real wiki, with the local model.

    python -m benchmarks.discovery_quality WIKI WORK

WIKI is a folder of notes with [[wikilinks]] and descriptions. WORK keeps copies of it, and the vectors between runs.
docs/search.md gives the method and the results.
"""

import math
import random
import re
import shutil
import sys
from collections import Counter, defaultdict
from pathlib import Path
from zlib import crc32

import wikic
from compiler.build import build
from compiler.markdown.rules.links import WIKILINK, split_wikilink, wiki_reference
from compiler.models.chunks import page_text
from compiler.search.corpus import read_corpus
from compiler.search.search import Searcher
from compiler.search.suggest import missing_links
from compiler.settings import Options
from compiler.words import terms
from wikic.config import read_config

FOLDS, TOP_LINKS, TOP_HITS = 5, 5, 3
SETTINGS = '[content]\npublish = "all"\n'
EMBEDDING = '[embedding]\nprovider = "local"\n'


def with_built_copy(source, work, edit, use, settings=SETTINGS + EMBEDDING):
    """Build a copy of the notes, each passed through `edit`, and return what `use` makes of the wiki."""
    shutil.rmtree(work / "content", ignore_errors=True)
    for file in source.rglob("*.md"):
        path = file.relative_to(source)
        (work / "content" / path).parent.mkdir(parents=True, exist_ok=True)
        (work / "content" / path).write_text(edit(path.as_posix(), file.read_text("utf-8")), "utf-8")
    (work / "wikic.toml").write_text(settings)
    wikic.build(work)
    config = read_config(work)
    return build(config.settings, Options(), wikic.Progress(), use)


def links_and_descriptions(wiki):
    """Return where each page's wikilinks lead, by their typed names, and each page's description."""
    targets = {
        (path, reference.name): target.path
        for path in wiki.pages.paths
        for reference, target in zip(wiki.pages.compiled[path].references, wiki.links.linked[path].targets, strict=True)
        if target.kind == "page" and target.path != path and reference.wiki
    }
    return targets, {
        path: text for path in wiki.pages.paths if (text := wiki.sources.front_matter[path].metadata.description)
    }


def by_shared_words(wiki):
    """Rank all other pages for each page by plain TF-IDF. This is the baseline, so it shares no code with wikic's."""
    counts = {path: Counter(terms(page_text(wiki.pages.compiled[path]))) for path in wiki.pages.paths}
    spread = Counter(term for own in counts.values() for term in own)
    vectors = {}
    for path, own in counts.items():
        weights = {term: (1 + math.log(n)) * math.log(len(counts) / spread[term]) for term, n in own.items()}
        length = math.hypot(*weights.values()) or 1
        vectors[path] = {term: weight / length for term, weight in weights.items()}

    def distance(one, other):
        return -sum(vectors[one][term] * vectors[other][term] for term in vectors[one].keys() & vectors[other].keys())

    return {path: sorted(sorted(vectors.keys() - {path}), key=lambda other: distance(path, other)) for path in vectors}


def suggested(wiki):
    """Return the pairs of pages that `wikic suggest` would link."""
    return {(link.path, link.target) for link in missing_links(wiki, read_corpus(wiki), wiki.pages.paths, TOP_LINKS)}


def guesses(wiki):
    """Return the pairs of pages that each method would link."""
    ranked, linked = by_shared_words(wiki), wiki.links.linked
    unlinked = {path: [each for each in ranked[path] if each not in linked[path].sentences] for path in ranked}
    nearest = wiki.enrichment.embeddings.neighbours
    return {
        "related pages, vectors alone": {
            (path, other) for path in nearest.keys() for other in list(nearest[path].cosines)[:TOP_LINKS]
        },
        "related pages": {(path, other) for path in ranked for other in wiki.enrichment.related(path)},
        "related pages, words-only baseline": {(path, other) for path in ranked for other in ranked[path][:TOP_LINKS]},
        "suggest": suggested(wiki),
        "suggest, words-only baseline": {(path, other) for path in ranked for other in unlinked[path][:TOP_LINKS]},
    }


def hiding(hidden, targets, *, keep_words):
    """Return an edit that removes the hidden links from a note, with or without their words."""

    def edit(path, text):
        def replace(link):
            target, label = split_wikilink(link[2])
            if (path, targets.get((path, wiki_reference(target).name))) not in hidden:
                return link[0]
            return label or target if keep_words and not link[1] else ""

        return WIKILINK.sub(replace, text)

    return edit


def is_held_out(link):
    """Tell whether a link is in the half that must not be looked at while a ranking is tuned."""
    return crc32(link[0].encode()) % 2 == 1


def link_recovery(source, work, targets):
    """Hide the wiki's links a fifth at a time, and print how many of them each method finds again."""
    links = sorted({(path, target) for (path, _), target in targets.items()})
    random.Random(0).shuffle(links)
    held_out = set(filter(is_held_out, links))
    halves = (set(links) - held_out, held_out)
    for keep_words in (True, False):
        recovered = defaultdict(set)
        for fold in range(FOLDS):
            hidden = set(links[fold::FOLDS])
            edit = hiding(hidden, targets, keep_words=keep_words)
            found = with_built_copy(source, work, edit, guesses)
            found["suggest, without [embedding]"] = with_built_copy(source, work, edit, suggested, SETTINGS)
            for method, pairs in found.items():
                recovered[method] |= pairs & hidden
        print(f"\nLinks hidden a fifth at a time, their words {'kept' if keep_words else 'deleted'}")
        print(f"  {'':36}{f'{len(halves[0])} to tune on':>16}{f'{len(held_out)} held out':>16}")
        for method, pairs in recovered.items():
            print(
                f"  {method:36}"
                + "".join(f"{len(pairs & half):9} {len(pairs & half) / len(half):6.1%}" for half in halves)
            )


def search_quality(source, work, descriptions):
    """Search for each page's description, and print how often the page is among the first hits."""

    def measure(wiki):
        assert not links_and_descriptions(wiki)[1], "a description is still in the index"
        print(f"\n{len(descriptions)} descriptions as queries, with their page in the top {TOP_HITS}")
        for method in ("words", "vectors", "both"):
            with Searcher(wiki) as searcher:
                hits = {path: searcher.search(text, TOP_HITS, method) for path, text in descriptions.items()}
            count = sum(hit.path == path for path in hits for hit in hits[path])
            print(f"  {method:36} {count:4} {count / len(descriptions):6.1%}")

    with_built_copy(source, work, lambda _, text: re.sub(r"(?m)^description:", "unused:", text), measure)


if __name__ == "__main__":
    source, work = (Path(argument).resolve() for argument in sys.argv[1:])
    targets, descriptions = with_built_copy(source, work, lambda _, text: text, links_and_descriptions)
    search_quality(source, work, descriptions)
    link_recovery(source, work, targets)
