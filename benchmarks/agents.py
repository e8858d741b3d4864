"""Times a warm `search` of `wikic mcp` against one `wikic search` process, and checks that an edit shows at once.

    python -m benchmarks.agents WORK NOTES

It copies the folder NOTES into WORK, and talks to the `wikic` on the PATH through the official client.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

import anyio
from mcp import Client, StdioServerParameters

from benchmarks.search_quality import built_copy

QUERIES = ["sync conflict", "embed a pdf", "graph view filters", "Vorlage einfügen", "как создать ссылку", "同步"]
ROUNDS = 3


async def measure(command, notes):
    """Print the times, with the two ways taking turns."""
    async with Client(
        StdioServerParameters(command=command[0], args=[*command[1:], "mcp"], env=dict(os.environ))
    ) as client:

        async def search(query):
            started = time.perf_counter()
            result = await client.call_tool("search", {"query": query, "by": "words"})
            return time.perf_counter() - started, result.structured_content["results"]

        print(f"the first search: {(await search('start'))[0]:.3f} s")
        warm, cold = [], []
        for query in QUERIES * ROUNDS:
            started = time.perf_counter()
            done = subprocess.run([*command, "search", query, "--by", "words", "--json"], capture_output=True)
            cold.append(time.perf_counter() - started)
            seconds, hits = await search(query)
            warm.append(seconds)
            assert hits == json.loads(done.stdout)["results"], query
        print(f"medians: {median(warm):.3f} s warm, {median(cold):.3f} s by `wikic search`")
        print(f"so the server is {median(cold) / median(warm):.1f} times as fast")

        note = notes / hits[0]["path"]
        note.write_bytes(note.read_bytes() + b"\n\nZyzzyva quokka.\n")
        seconds, found = await search("zyzzyva quokka")
        assert [hit["path"] for hit in found] == [hits[0]["path"]]
        print(f"an edit shows in the next answer, which takes {seconds:.3f} s")


if __name__ == "__main__":
    work, source = (Path(argument).resolve() for argument in sys.argv[1:])
    built_copy(source, work)
    command = ["wikic", "-C", str(work)]
    subprocess.run([*command, "build"], capture_output=True, check=True)  # with the cache of that very program
    anyio.run(measure, command, work / "content")
