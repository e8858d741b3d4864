"""Times a vault with its queries against the same vault without them, and counts the queries that edits run again.

    python -m benchmarks.queries VAULT WORK [--note PATH] [--fields KEY...] [--rounds 3]

WORK is a new folder. The note must have the fields in its front matter. The defaults suit the vault of Dan'a'yo, which
has 11,646 notes and about 1,900 queries: many small tables read the first field, a table of every file shows the
second, and that table is sorted by the third. Needs a POSIX system, for its CPU times.
"""

import argparse
import re
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import median

from benchmarks.embedded_edit import build

QUERY = re.compile(r"(?is)``` ?(?:dataview|base)\b.*?(?:```|\Z)|(?<!`)`=[^`\n]+`|!\[\[[^\]\n]*\.base\b[^\]\n]*\]\]")


def prepare(vault: Path, work: Path) -> tuple[Path, Path]:
    """Return a copy of the vault after `wikic init`, and one with the same settings and no queries."""
    with_queries, without = work / "with", work / "without"
    shutil.copytree(vault, with_queries, ignore=shutil.ignore_patterns(".git"))
    subprocess.run([sys.executable, "-m", "wikic", "-C", with_queries, "init"], check=True, capture_output=True)
    shutil.copytree(with_queries, without, ignore=shutil.ignore_patterns("*.base"))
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
    text, count = re.subn(pattern, lambda _: replacement, (project / note).read_text(), count=1)
    assert count, f"{note} has nothing that matches {pattern}"
    (project / note).write_text(text)
    return build(project)


def compare(label: str, runs: list[tuple], others: list[tuple]) -> None:
    """Print the ratios of two kinds of build, by the clock and in CPU time, and how many queries the first ran."""
    times = [[median(run[column] for run in each) for each in (runs, others)] for column in (0, 1)]
    ratios = " | ".join(f"{own / other:.2f} ({own:.2f} s, {other:.2f} s)" for own, other in times)
    steps = [runs[-1][3]["steps"][name] for name in ("query", "query-part")]
    counts = " | ".join(f"{step['ran']:,} of {step['ran'] + step['skipped']:,}" for step in steps)
    print(f"| {label} | {ratios} | {counts} |", flush=True)


def main() -> None:
    """Run the benchmark that the command line describes."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("vault", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--note", default="characters/人 (char).md")
    parser.add_argument("--fields", nargs="+", default=["skip_number", "english", "joyo_level"])
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with_queries, without = prepare(options.vault, options.work)
    note, edits = options.note, range(2 * options.rounds + 1)

    print("| | clock | CPU | queries run | parts of long tables run |\n|---|--:|--:|--:|--:|")
    first = [(from_nothing(with_queries), from_nothing(without)) for _ in range(options.rounds)]
    assert not first[0][1][3]["steps"]["query"]["ran"], "some queries were not removed"
    compare("from nothing, against no queries", *zip(*first, strict=True))

    prose, plain = [], []
    for number in edits:
        prose.append(edited(with_queries, note, r"\Z", f"\n\nSentence {number}."))
        plain.append(edited(without, note, r"\Z", f"\n\nSentence {number}."))
    compare("an edit of prose, against no queries", prose, plain)
    for field in options.fields:
        entry = rf"(?m)^{re.escape(field)}:.*(?:\n(?!---)[ \t-].*)*"
        typed = re.search(entry, (with_queries / note).read_text())[0]
        # The value leaves and comes back, so each edit changes the rows of the queries that look it up.
        runs = [edited(with_queries, note, entry, typed if number % 2 else f"{field}: other") for number in edits]
        compare(f"an edit of `{field}`, against one of prose", runs, prose)


if __name__ == "__main__":
    main()
