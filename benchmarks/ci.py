"""Times a push in CI as a share of a first build, and measures the cache that CI must restore.

python -m benchmarks.ci FOLDER 10000

Each argument is a folder of notes, or the size of a wiki to generate. A push is `wikic publish` to a git branch in a
fresh clone that has one edit, the state of the publish before, and no output folder. Only the publish is timed.
"""

import argparse
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import median

from benchmarks import changes, tools
from benchmarks.generated import generate
from tests.support.vault import git

_DESTINATION = '[destinations.git]\nurl = "../pages.git"\nbranch = "pages"\n'
_PUBLISH = ("publish", "--destination", "git")


def _commit(folder: Path) -> None:
    git(folder, "add", "content", "wikic.toml")
    git(folder, "commit", "--quiet", "--message", "Edit")


def _set_output_on_publish(folder: Path, value: str) -> None:
    settings = folder / "wikic.toml"
    lines = [line for line in settings.read_text().splitlines(keepends=True) if "output_on_publish" not in line]
    settings.write_text("".join(lines).replace("[site]\n", f"[site]\noutput_on_publish = {value}\n"))


def _row(work: Path, name: str, wiki: Path, rounds: int) -> str:
    author = tools.wikic(work, wiki, _DESTINATION)
    runner = replace(author, folder=work / "runner")
    git(work, "init", "--bare", "pages.git")
    git(author.folder, "init")
    _commit(author.folder)
    author.seconds(*_PUBLISH)
    state = (author.folder / "state").rename(work / "state")

    def push(number: int, output_on_publish: str) -> float:
        changes.make("one paragraph changed", author.folder / "content", number)
        _set_output_on_publish(author.folder, output_on_publish)
        _commit(author.folder)
        git(work, "clone", "--quiet", author.folder, runner.folder)
        shutil.copytree(state, runner.folder / "state")
        seconds = runner.seconds(*_PUBLISH)
        shutil.rmtree(state)
        (runner.folder / "state").rename(state)
        runner.folder.rename(work / f"runner-{number}")
        return seconds

    def first_build() -> float:
        author.clean()
        return author.seconds()

    times = [(first_build(), push(2 * each, "true"), push(2 * each + 1, "false")) for each in range(rounds)]
    first, *pushes = map(median, zip(*times, strict=True))
    megabytes = sum(file.stat().st_size for file in (state / "cache").rglob("*")) / 1e6
    shares = " | ".join(f"{seconds:.2f} s, {seconds / first:.0%}" for seconds in pushes)
    return f"| {name} | {first:.2f} s | {shares} | {megabytes:.0f} MB |"


def main() -> None:
    """Print a row for each wiki."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("wikis", nargs="+", help="folders of notes, or the sizes of wikis to generate")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    print("| Wiki | First build | Push | With `output_on_publish = false` | Cache |\n|---|--:|--:|--:|--:|")
    for name in options.wikis:
        with tempfile.TemporaryDirectory() as temporary:
            work, wiki = Path(temporary), Path(name)
            if name.isdigit():
                generate(wiki := work / "generated", int(name))
            print(_row(work, Path(name).name, wiki, options.rounds), flush=True)


if __name__ == "__main__":
    main()
