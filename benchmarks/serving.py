"""Times `wikic serve` and `hugo server` from a save until the new text is served: interleaved, medians. For Linux.

python -m benchmarks.serving FOLDER-OR-PAGE-COUNT... --peers VIRTUAL-ENVIRONMENT
"""

import argparse
import random
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from http.client import HTTPConnection, IncompleteRead
from pathlib import Path
from statistics import median
from urllib.parse import quote

from benchmarks import changes, tools
from benchmarks.compare import each_wiki, wiki_arguments

_HOST = "127.0.0.1"
_SECONDS_BETWEEN_REQUESTS = 0.002
_SECONDS_BETWEEN_SAVES = 1, 2  # not fixed, since Hugo looks for saves at fixed intervals
_MOST_SECONDS_TO_START, _MOST_SECONDS_TO_SERVE = 3600, 60


@contextmanager
def _serving(tool: tools.Tool, arguments: list[str]) -> Iterator[int]:
    """Run the tool's server, and yield its port."""
    with socket.create_server((_HOST, 0)) as free:
        port = free.getsockname()[1]
    with tool.start(*arguments, "--port", str(port)) as server:
        try:
            yield port
        finally:
            server.terminate()


def _wait_for(text: str, port: int, address: str, seconds: float) -> None:
    """Ask for a page again and again until it has the text."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        connection = HTTPConnection(_HOST, port, timeout=seconds)
        with closing(connection), suppress(OSError, IncompleteRead):  # it is starting, or is writing the page
            connection.request("GET", quote(f"/{address}"))
            if text.encode() in connection.getresponse().read():
                return
        time.sleep(_SECONDS_BETWEEN_REQUESTS)
    sys.exit(f"/{address} was not served with `{text}`")


def _copy_pages(wiki: Path, content: Path, count: int) -> list[Path]:
    """Copy some pages to names for which both tools give the same address, and return the copies."""
    copies = [content / f"saved-{number}.md" for number in range(count)]
    for number, copy in enumerate(copies):
        copy.write_text(changes.body_of(changes.pick_page(wiki, number, "saved")))
    return copies


def measure(wiki: Path, work: Path, options: argparse.Namespace) -> dict[str, list[float]]:
    """Return each tool's seconds in each round. Each round saves another page."""
    compared = {"wikic": (tools.wikic(work, wiki), ["serve"])}
    if options.peers:
        compared["hugo server"] = tools.hugo(work, wiki, options.peers), ["server"]
    samples: dict[str, list[float]] = {name: [] for name in compared}
    pages, ports, chance = {}, {}, random.Random(0)
    with ExitStack() as stack:
        for name, (tool, arguments) in compared.items():
            pages[name] = _copy_pages(wiki, tool.folder / "content", options.rounds)
            ports[name] = stack.enter_context(_serving(tool, arguments))
            _wait_for("<article", ports[name], "saved-0/", _MOST_SECONDS_TO_START)
        for number in range(options.rounds):
            for name in compared:
                page, addition = pages[name][number], f"This is edit number {number}."
                _wait_for("<article", ports[name], f"{page.stem}/", _MOST_SECONDS_TO_SERVE)  # the author has it open
                time.sleep(chance.uniform(*_SECONDS_BETWEEN_SAVES))
                started = time.perf_counter()
                changes.edit(page, addition)
                _wait_for(addition, ports[name], f"{page.stem}/", _MOST_SECONDS_TO_SERVE)
                samples[name].append(time.perf_counter() - started)
    return samples


def main() -> None:
    """Print a table for each wiki that the command line names. A ratio is the tool's median divided by wikic's."""
    parser = argparse.ArgumentParser(description=__doc__)
    wiki_arguments(parser)
    parser.add_argument("--peers", type=Path, help="a virtual environment with hugo")
    options = parser.parse_args()
    for wiki, work in each_wiki(options):
        samples = measure(wiki, work, options)
        print("| server | median | slowest | ratio |\n|---|--:|--:|--:|")
        for name, seconds in samples.items():
            ratio = median(seconds) / median(samples["wikic"])
            print(f"| {name} | {median(seconds):.3f} s | {max(seconds):.3f} s | {ratio:.1f} |", flush=True)


if __name__ == "__main__":
    main()
