"""Times one edit in a wiki of 10,000 embedded pages, whose vectors come from a loopback server.

    python benchmarks/embedded_edit.py WORK [PAGES]

WORK keeps the wiki between runs, since the first build takes minutes. Needs a POSIX system, for its memory figure.
"""

import json
import os
import random
import statistics
import subprocess
import sys
import time
from pathlib import Path
from zlib import crc32

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.support.loopback import LoopbackServer, Response

DIMENSIONS, TOPICS, PARAGRAPHS, EDITS = 384, 200, 8, 5


class SyntheticModel(LoopbackServer):
    """A text's vector is its topic's, which is its first word, with as much noise."""

    def answer(self, request):
        def noise(text):
            return np.random.default_rng(crc32(text.encode())).integers(-99, 100, DIMENSIONS)

        vectors = [noise(text.split()[0]) + noise(text) for text in request.json["input"]]
        return Response(200, {"data": [{"embedding": vector.tolist()} for vector in vectors]})


def note(number, pages):
    chance, topic = random.Random(number), f"Topic{number % TOPICS}"
    texts = (" ".join(f"word{int(chance.paretovariate(0.3)) % 20_000}" for _ in range(60)) for _ in range(PARAGRAPHS))
    return f"## {topic}\n\n" + "\n\n".join(texts) + f" [[note{chance.randrange(pages)}]]\n"


def build(work):
    """Seconds on the clock, seconds of CPU, peak megabytes, and the report."""
    started = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, "-m", "wikic", "-C", work, "build", "--json"],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as run:
        report = json.loads(run.stdout.read())
        _, status, usage = os.wait4(run.pid, 0)
    assert status == 0, report
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, megabytes, report


def show(label, runs):
    clock, cpu, megabytes, reports = zip(*runs, strict=True)
    counts = ", ".join(f"{reports[-1]['steps'][step]['ran']} {step}" for step in ("embedding", "related", "render"))
    timing = f"{statistics.median(clock):.2f} s ({statistics.median(cpu):.2f} s of CPU), {max(megabytes):.0f} MB"
    print(f"{label}: {timing}; {counts}", flush=True)


def main(work, pages=10_000):
    files = [Path(work, "content", f"part{number % 100}", f"note{number}.md") for number in range(int(pages))]
    for number, file in enumerate(files):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(note(number, len(files)))

    def edit(number):
        files[number].write_text(note(number, len(files)) + f"\nA new paragraph, written at {time.time()}.\n")
        return build(work)

    with SyntheticModel() as server:
        settings = f'[embedding]\nprovider = "openai"\nmodel = "synthetic"\nbase_url = "{server.url}"\n'
        Path(work, "wikic.toml").write_text(settings)
        show("first build", [build(work)])
        show("nothing changed", [build(work) for _ in range(EDITS)])
        show("one edit", [edit(number) for number in range(EDITS)])


if __name__ == "__main__":
    main(*sys.argv[1:])
