"""Times `wikic publish` beside `wikic build`, to a folder and to a bare git repository on this machine.

python -m benchmarks.publishing 6000
"""

import argparse
import subprocess
import tempfile
from pathlib import Path
from statistics import median

from benchmarks import changes, tools
from benchmarks.compare import wiki_arguments, wiki_for

_GIT = 'type = "git"\nurl = "../remote.git"\nbranch = "pages"\n'
_DESTINATIONS = {
    "folder": '[destinations.website]\nurl = "../public"\n',
    "git, site": f"[destinations.site]\n{_GIT}",
    "git, markdown": f'[destinations.markdown]\n{_GIT}format = "markdown"\n',
}
_CASES = ("nothing changed", "one paragraph changed")


def measure(wiki: Path, work: Path, table: str, rounds: int) -> dict[str, tuple[float, float]]:
    """By case, the median seconds of a build and of a publish."""
    tool = tools.wikic(work, wiki, table)
    subprocess.run(["git", "init", "--quiet", "--bare", work / "remote.git"], check=True)
    subprocess.run(["git", "-C", work / "remote.git", "config", "uploadpack.allowFilter", "true"], check=True)
    tool.seconds("publish")
    figures = {}
    for case in _CASES:
        samples: dict[str, list[float]] = {"build": [], "publish": []}
        for number in range(rounds):
            for turn, command in enumerate(samples):
                changes.make(case, tool.folder / "content", 2 * number + turn)
                samples[command].append(tool.seconds(command))
                tool.seconds("publish")  # so that the next one starts level
        figures[case] = median(samples["build"]), median(samples["publish"])
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    wiki_arguments(parser)
    options = parser.parse_args()
    print("| destination | case | build | publish |\n|---|---|--:|--:|")
    for name, table in _DESTINATIONS.items():
        with tempfile.TemporaryDirectory() as work:
            figures = measure(wiki_for(options, Path(work)), Path(work), table, options.rounds)
        for case, (build, publish) in figures.items():
            print(f"| {name} | {case} | {build:.2f} s | {publish:.2f} s |")


if __name__ == "__main__":
    main()
