"""Times a vault with its queries against the same vault without them, and counts the queries that edits run again.

    python -m benchmarks.queries VAULT WORK [--note PATH] [--field KEY] [--rounds 3]

WORK is a new folder. The note must have the field in its front matter. The defaults suit the vault of Dan'a'yo, which
has 11,646 notes and about 1,900 queries. Needs a POSIX system, for its CPU times.
"""

import argparse
import re
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import median

from benchmarks.embedded_edit import build

QUERY = re.compile(r"(?ms)^```(?:dataview|base)[ \t]*\n.*?^```|!\[\[[^\]\n]*\.base\b[^\]\n]*\]\]")


def prepare(vault: Path, work: Path) -> tuple[Path, Path]:
    """Return a copy of the vault after `wikic init`, and one with the same settings and no queries."""
    with_queries, without = work / "with", work / "without"
    shutil.copytree(vault, with_queries, ignore=shutil.ignore_patterns(".git"))
    subprocess.run([sys.executable, "-m", "wikic", "-C", with_queries, "init"], check=True, capture_output=True)
    shutil.copytree(with_queries, without)
    for note in without.rglob("*.md"):
        text, count = QUERY.subn("", note.read_text(errors="replace"))
        if count:
            note.write_text(text)
    return with_queries, without


def from_nothing(project: Path) -> tuple:
    """Build without a cache or an output folder."""
    for folder in ("state", "site", ".site"):
        shutil.rmtree(project / folder, ignore_errors=True)
    return build(project)


def edited(project: Path, note: str, pattern: str, replacement: str) -> tuple:
    """Change one place in a note, and build."""
    text, count = re.subn(pattern, replacement, (project / note).read_text(), count=1)
    assert count, f"{note} has nothing that matches {pattern}"
    (project / note).write_text(text)
    return build(project)


def compare(label: str, runs: list[tuple], others: list[tuple]) -> None:
    """Print the ratios of two kinds of build, by the clock and in CPU time, and how many queries the first ran."""
    times = [[median(run[column] for run in each) for each in (runs, others)] for column in (0, 1)]
    ratios = " | ".join(f"{own / other:.2f} ({own:.2f} s, {other:.2f} s)" for own, other in times)
    queries = runs[-1][3]["steps"]["query"]
    print(f"| {label} | {ratios} | {queries['ran']:,} of {queries['ran'] + queries['skipped']:,} |", flush=True)


def main() -> None:
    """Run the benchmark that the command line describes."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("vault", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--note", default="characters/人 (char).md")
    parser.add_argument("--field", default="english")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with_queries, without = prepare(options.vault, options.work)
    note, field = options.note, re.escape(options.field)

    print("| | clock | CPU | queries run |\n|---|--:|--:|--:|")
    first = [(from_nothing(with_queries), from_nothing(without)) for _ in range(options.rounds)]
    compare("from nothing, against no queries", *zip(*first, strict=True))

    prose, plain, fields = [], [], []
    for number in range(2 * options.rounds + 1):
        prose.append(edited(with_queries, note, r"\Z", f"\n\nSentence {number}."))
        plain.append(edited(without, note, r"\Z", f"\n\nSentence {number}."))
        value = rf"(?m)^{field}:.*(?:\n[ \t-].*(?<!^---))*"
        fields.append(edited(with_queries, note, value, f"{options.field}: value {number}"))
    compare("an edit of prose, against no queries", prose, plain)
    compare("an edit of a field, against one of prose", fields, prose)


if __name__ == "__main__":
    main()
