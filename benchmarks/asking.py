"""Measures whether `wikic ask` hands the model the answer, and whether it declines what a wiki cannot answer.

    python -m benchmarks.asking WORK CORPUS OTHER... [--model]

A corpus is as in search_quality.py, and its questions may have an `answer`. The questions of each OTHER are foreign to
CORPUS. Every second question chooses the threshold, and the rest are reported, with the threshold that wikic has.
"""

import json
import sys
from pathlib import Path
from statistics import mean

from benchmarks.search_quality import built_copy, with_wiki
from compiler.search.passages import find_passages
from compiler.search.search import Searcher


def questions_of(corpus):
    """Return a corpus's questions."""
    return [json.loads(line) for line in (corpus / "queries.jsonl").read_text("utf-8").splitlines()]


def best_threshold(own, foreign):
    """Return the threshold that leaves most room for 98% of the own questions to reach the model with their answer,
    and for 90% of the foreign to be declined. `own` pairs what was found with its question.
    """

    def worse_error(threshold):
        missed = mean(found.evidence < threshold or not holds_answer(found, row) for found, row in own)
        return max(missed / 0.02, mean(each.evidence >= threshold for each in foreign) / 0.1)

    return min((step / 100 for step in range(1, 100)), key=worse_error)


def holds_answer(found, row):
    """Tell whether a passage is from the right page and, if the answer is known, has it."""
    answer = " ".join(row.get("answer", "").split())
    return any(each.path in row["relevant"] and answer in " ".join(each.text.split()) for each in found.passages)


def measure(wiki, corpus, others):
    """Print the figures for one built wiki."""
    rows = questions_of(corpus)
    with Searcher(wiki, with_titles=False) as searcher:
        own = [find_passages(wiki, searcher, row["query"]) for row in rows]
        foreign = {o.name: [find_passages(wiki, searcher, row["query"]) for row in questions_of(o)] for o in others}
    all_pairs = list(zip(own, rows, strict=True))
    chosen = best_threshold(all_pairs[::2], [each for found in foreign.values() for each in found[::2]])
    print(f"{corpus.name}: the first half would choose the threshold {chosen}")
    pairs = all_pairs[1::2]
    print(f"  of the other {len(pairs)} questions, {mean(found.fits for found, _ in pairs):.1%} are not declined")
    print(f"  the passages hold the answer for {mean(holds_answer(*pair) for pair in pairs):.1%} of all,")
    print(f"  for {mean(holds_answer(*pair) for pair in pairs if pair[0].fits):.1%} of those that reach the model,")
    print(f"  and {mean(pair[0].fits and holds_answer(*pair) for pair in pairs):.1%} of all reach it with the answer")
    print(f"  a model reads {mean(sum(len(each.text) for each in found.passages) for found in own):,.0f} characters")
    for name, found in foreign.items():
        print(f"  of {len(found[1::2])} from {name}, {mean(not each.fits for each in found[1::2]):.1%} are declined")


if __name__ == "__main__":
    work, corpus, *others = [Path(argument) for argument in sys.argv[1:] if argument != "--model"]
    project = (work / corpus.name).resolve()
    built_copy(corpus / "content", project, '[embedding]\nprovider = "local"\n' if "--model" in sys.argv else "")
    with_wiki(project, lambda wiki: measure(wiki, corpus, others))
