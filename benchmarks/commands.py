"""Times the commands other than `build` and `publish`, and searching through the API and MCP: medians.

python -m benchmarks.commands 20 10000

The models and Notion are the tests' loopback servers. Setting them up is slow, so their rows, and those of `import`
and of images, take only a sample of the pages.
"""

import argparse
import os
import random
import re
import resource
import shutil
import time
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median

from anyio.from_thread import start_blocking_portal
from mcp import Client
from PIL import Image

import wikic
from benchmarks import changes, tools
from benchmarks.compare import each_wiki, wiki_arguments
from tests.importing.documents import docx, pdf, pdf_text, run
from tests.notion.people import type_over, words_in
from tests.notion.server import NotionServer
from tests.support.model_server import ModelServer
from wikic.config import read_config

_SMALLEST_SAMPLE = 20
_PAGES_PER_PHOTO = 50
_PHOTO_SIZE = (2000, 1500)
_MOST_TAGS = 5  # a paragraph of more words is prose, and not a page's line of tags
_LONG_WORD = re.compile(r"\b[a-z]{6,}\b")


def _cpu_time_of_commands() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


class Table:
    """Times commands and calls, and prints a row for each."""

    def __init__(self, rounds: int, *, cpu: bool) -> None:
        self._rounds = rounds
        self._command_clock = _cpu_time_of_commands if cpu else time.perf_counter
        self._call_clock = time.process_time if cpu else time.perf_counter
        print("| command | time |\n|---|--:|")

    def command(
        self, tool: tools.Tool, name: str, *arguments: str, case: str = "", before: Callable[[], object] = lambda: None
    ) -> None:
        """Time a whole process. `before` prepares each round."""
        label = f"`{name}`, {case}" if case else f"`{name}`"
        self._row(label, partial(tool.seconds, *name.split(), *arguments), self._command_clock, before)

    def call(self, label: str, function: Callable[[], object]) -> None:
        """Time a call in this process, after a first one that does the importing and loading."""
        function()
        self._row(label, function, self._call_clock, lambda: None)

    def _row(
        self, label: str, function: Callable[[], object], clock: Callable[[], float], before: Callable[[], object]
    ) -> None:
        seconds = []
        for _ in range(self._rounds):
            before()
            os.sync()
            started = clock()
            function()
            seconds.append(clock() - started)
        print(f"| {label} | {median(seconds):.3f} s |", flush=True)


def _question(content: Path) -> str:
    """Return words that one page has."""
    return " ".join(_LONG_WORD.findall(changes.body_of(changes.pick_page(content, 0, "question")))[:5])


def time_without_services(table: Table, tool: tools.Tool) -> None:
    """Time the commands on a published wiki; `plan` and `explain` with one edit pending."""
    content = tool.folder / "content"
    page, question = min(content.rglob("*.md")), _question(content)
    for number in range(2):
        changes.make("one paragraph changed", content, number)
        tool.seconds("publish")
    for command in ("--help", "status", "status --deep", "log", "check", "doctor", "suggest"):
        table.command(tool, command)
    table.command(tool, "diff", "1", "2")
    table.command(tool, "gc")
    table.command(tool, "search", page.stem)
    table.command(tool, "ask", question)
    time_calls(table, tool.folder, page.stem, question)
    changes.make("one paragraph changed", content, 2)
    table.command(tool, "plan")
    table.command(tool, "explain", page.relative_to(content).as_posix())
    table.command(tool, "init", before=(tool.folder / "wikic.toml").unlink)


def time_calls(table: Table, root: Path, query: str, question: str) -> None:
    """Time an open project, and its MCP server through the official client in the same process."""
    with wikic.open(root) as project, start_blocking_portal() as portal:
        table.call("`search`, through the API", partial(project.search, query))
        table.call("`ask`, through the API", partial(project.ask, question))
        with portal.wrap_async_context_manager(Client(project.mcp_server())) as client:

            def call_tool(name: str, arguments: dict[str, str]) -> None:
                result = portal.call(client.call_tool, name, arguments)
                assert not result.is_error, result

            page = project.search(query)[0].path
            calls = {"search": {"query": query}, "read": {"page": page}, "query": {"query": "LIST LIMIT 10"}}
            for name, arguments in calls.items():
                table.call(f"`{name}`, through MCP", partial(call_tool, name, arguments))


def _reply(instructions: str, text: str) -> str:
    """Name a page's first long words as its concepts, and answer all else with a citation."""
    return "\n".join(_LONG_WORD.findall(text)[:3]) if "key concepts" in instructions else "The passage says so [1]."


def time_with_models(table: Table, sample: Path, work: Path, pages: int) -> None:
    """Time the commands on a wiki with summaries, vectors and concept pages. No question is asked twice."""
    with ModelServer() as models:
        models.reply = _reply
        settings = f"{models.summary_table()}{models.embedding_table()}[concepts]\n"
        tool, case = tools.wikic(work, sample, settings), f"{pages:,} pages with models"
        tool.seconds()
        question = _question(sample)
        for command in ("doctor", "review", "suggest"):
            table.command(tool, command, case=case)
        table.command(tool, "search", question, case=case)
        forget = partial(shutil.rmtree, read_config(tool.folder).settings.asked_folder, ignore_errors=True)
        table.command(tool, "ask", question, case=case, before=forget)


def time_pull(table: Table, sample: Path, work: Path, pages: int) -> None:
    """Time `pull` before and after a person changes a word in Notion."""
    with NotionServer() as notion:
        os.environ.update(notion.environment)
        tool = tools.wikic(work, sample, notion.settings())
        tool.seconds("publish", "--allow-additions")
        table.command(tool, "pull", case=f"{pages:,} pages, none edited")
        paragraphs = (each for page in notion.pages() for each in page.blocks if each.type == "paragraph")
        block = next(each for each in paragraphs if len(words_in(each)) > _MOST_TAGS)
        text, word = words_in(block)[0]
        type_over(block, text, *word.span(), "changed")
        table.command(tool, "pull", case=f"{pages:,} pages, one edited")


def time_import(table: Table, sample: Path, work: Path, pages: int) -> None:
    """Time the import of the sample's words as one long document of each kind, and as a folder of short ones."""
    texts = [re.findall(r"[A-Za-z]+", note.read_text())[:200] for note in sorted(sample.rglob("*.md"))]
    sheets = [[" ".join(words[start : start + 8]) for start in range(0, len(words), 8)] for words in texts]
    lines, tool = [line for sheet in sheets for line in sheet], tools.wikic(work, sample)
    documents = {
        "long.pdf": pdf(*("".join(pdf_text(line, 380 - 14 * at) for at, line in enumerate(each)) for each in sheets)),
        "long.docx": docx("".join(f"<w:p>{run(line)}</w:p>" for line in lines)),
        "long.html": "".join(f"<p>{line}</p>" for line in lines).encode(),
        **{f"short/{number}.html": f"<p>{' '.join(words)}</p>".encode() for number, words in enumerate(texts)},
    }
    (work / "short").mkdir()
    for name, data in documents.items():
        (work / name).write_bytes(data)
    remove = partial(shutil.rmtree, tool.folder / "content/imported", ignore_errors=True)
    sources = {"long.pdf": "one PDF", "long.docx": "one Word file", "long.html": "one HTML file", "short": "HTML files"}
    for name, kind in sources.items():
        table.command(tool, "import", str(work / name), case=f"{pages:,} pages as {kind}", before=remove)


def time_images(table: Table, sample: Path, work: Path, pages: int) -> None:
    """Time builds of a wiki whose pages each show a small image, and some of them a photo."""
    tool, chance = tools.wikic(work, sample), random.Random(0)
    content = tool.folder / "content"
    for number, note in enumerate(sorted(content.rglob("*.md"))):
        noise = Image.frombytes("RGB", (80, 60), chance.randbytes(3 * 80 * 60))
        image = noise if number % _PAGES_PER_PHOTO else noise.resize(_PHOTO_SIZE)
        image.save(content / f"image {number}.jpg", quality=90)
        note.write_text(f"{note.read_text()}\n![[image {number}.jpg]]\n")
    table.command(tool, "build", case=f"{pages:,} pages with images, from nothing", before=tool.clean)
    rounds = count()
    for change in ("nothing changed", "one paragraph changed"):
        case = f"{pages:,} pages with images, {change}"
        table.command(
            tool, "build", case=case, before=lambda change=change: changes.make(change, content, next(rounds))
        )


def copy_sample(wiki: Path, sample: Path, one_in: int) -> int:
    """Copy the wiki's first notes, and return how many those are."""
    notes = sorted(wiki.rglob("*.md"))
    chosen = notes[: max(len(notes) // one_in, _SMALLEST_SAMPLE)]
    for note in chosen:
        copy = sample / note.relative_to(wiki)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(note, copy)
    return len(chosen)


_ON_A_SAMPLE = {"models": time_with_models, "pull": time_pull, "import": time_import, "images": time_images}


def main() -> None:
    """Time the commands on each wiki that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    wiki_arguments(parser)
    parser.add_argument("--only", action="append", choices=["plain", *_ON_A_SAMPLE], help="these rows; repeatable")
    parser.add_argument("--sample", type=int, default=20, metavar="N", help="the sample has one page in N")
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a busy machine")
    parser.set_defaults(rounds=3)
    options = parser.parse_args()
    chosen = options.only or ["plain", *_ON_A_SAMPLE]
    for wiki, work in each_wiki(options):
        table, pages = Table(options.rounds, cpu=options.cpu), copy_sample(wiki, work / "sample", options.sample)
        if "plain" in chosen:
            time_without_services(table, tools.wikic(work, wiki, '[destinations.website]\nurl = "../public"\n'))
        for name, time_rows in _ON_A_SAMPLE.items():
            if name in chosen:
                time_rows(table, work / "sample", work / name, pages)


if __name__ == "__main__":
    main()
