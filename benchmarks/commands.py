"""Times the other commands on a published wiki; `plan` and `explain` with one edit pending.

python -m benchmarks.commands 20 10000
"""

import argparse
from pathlib import Path
from statistics import median

from benchmarks import changes, tools
from benchmarks.compare import each_wiki, wiki_arguments


def time_commands(wiki: Path, work: Path, rounds: int) -> None:
    tool = tools.wikic(work, wiki, '[destinations.website]\nurl = "../public"\n')
    content = tool.folder / "content"
    page = min(content.rglob("*.md"))
    for number in range(2):
        changes.make("one paragraph changed", content, number)
        tool.seconds("publish")
    print("| command | time |\n|---|--:|")

    def report(*command: str) -> None:
        seconds = median(tool.seconds(*command) for _ in range(rounds))
        print(f"| `{' '.join(command[: 1 + command[-1].startswith('-')])}` | {seconds:.2f} s |", flush=True)

    for command in ("--help", "status", "status --deep", "log", "diff 1 2", "check", "suggest", "gc"):
        report(*command.split())
    report("search", page.stem)
    changes.make("one paragraph changed", content, 2)
    report("plan")
    report("explain", page.relative_to(content).as_posix())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    wiki_arguments(parser)
    options = parser.parse_args()
    for wiki, work in each_wiki(options):
        time_commands(wiki, work, options.rounds)


if __name__ == "__main__":
    main()
