"""Builds documentation sites with their own tool and with `wikic init && wikic build`, and compares page by page.

python -m benchmarks.docs_sites FOLDER... --programs VENV/bin [--details] [--rounds 3]

Each folder has the tool's settings file. It is copied with the repository around it, and never changed.
"""

import argparse
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import wikic
from benchmarks import changes
from benchmarks.docs_pages import Page, read_site
from benchmarks.docs_tools import OUTPUT, TOOLS, RealTool
from benchmarks.tools import Tool
from wikic.config import read_config

_SAME_WORDS = 0.98
# These say nothing about a page's words.
_OTHER_WARNINGS = ("link", "anchor", "attachment", "orphan", "file")
_WORDS_SHOWN = 12


@dataclass
class Site:
    """A site's two copies, each with the tool that builds it."""

    name: str
    kind: RealTool
    real: Tool
    ours: Tool


def set_up(folder: Path, work: Path, programs: list[str]) -> Site:
    """Copy a site twice and build both. The real tool's copy is kept if `work` has it already."""
    kind, settings = next((tool, name) for tool in TOOLS for name in tool.settings if (folder / name).exists())
    program = shutil.which(kind.program, path=os.pathsep.join([*programs, os.environ["PATH"]]))
    if program is None:
        sys.exit(f"{kind.program} is not installed; name its folder with --programs")
    top = next((each for each in (folder, *folder.parents) if (each / ".git").exists()), folder)
    name, inner = folder.relative_to(top.parent).as_posix(), folder.relative_to(top)
    real, ours = (work / name.replace("/", "-") / side for side in ("real", "wikic"))
    if not real.exists():
        shutil.copytree(top, real, symlinks=True, ignore=shutil.ignore_patterns(".git"))
    shutil.rmtree(ours, ignore_errors=True)
    shutil.copytree(top, ours, symlinks=True)
    command = [str(Path(sys.executable).with_name("wikic")), "build"]
    theirs = Tool(real / inner, kind.prepare(real / inner / settings, program), (OUTPUT,))
    # A Docusaurus project often lies beside its docs, and then wikic starts above both.
    is_beside_docs = kind.program == "docusaurus" and not (folder / "docs").exists()
    site = Site(name, kind, theirs, Tool(ours if is_beside_docs else ours / inner, command, ("site", "state")))
    if not (theirs.folder / OUTPUT).exists():
        theirs.seconds()
    site.ours.seconds("init")
    site.ours.seconds()
    return site


def compare(site: Site, *, shows_details: bool) -> None:
    """Print the site's row of the table, and on request each difference."""
    real = read_site(site.real.folder / OUTPUT, site.kind.is_content, site.kind.unseen_classes)
    real = {file: page for file, page in real.items() if file not in site.kind.other_pages}
    real = {file: page for file, page in real.items() if page.has_content or page.is_redirect}
    output = read_config(site.ours.folder).settings.output_folder
    ours = read_site(output, lambda element: element.tag == "article", ("footnote-back",))
    with wikic.open(site.ours.folder) as project:
        report, addresses, *_ = project.preview()
    faulty = {each.path for each in report.problems if not any(word in each.code for word in _OTHER_WARNINGS)}
    named = {addresses[path] for path in faulty & addresses.keys()}
    # The warning about a page that has no note starts with its address.
    named |= {each.message[1:].partition(": ")[0] for each in report.problems if each.message.startswith("/")}
    warned = {name for address in named for name in (address, f"{address}index.html")}

    pairs = {file: (page, ours[file]) for file, page in real.items() if file in ours and page.words}
    pairs = {file: pair for file, pair in pairs.items() if not pair[1].is_redirect}
    extra = [file for file, page in ours.items() if file not in real and page.words and not page.is_redirect]
    ids = [name in mine.heading_ids for page, mine in pairs.values() for name in page.heading_ids]
    in_order = [page.next == mine.next for page, mine in pairs.values()]
    short = {file for file, (page, mine) in pairs.items() if page.likeness(mine) < _SAME_WORDS}
    cells = (
        f"{len(real.keys() & ours.keys())} of {len(real)}",
        len(extra),
        f"{sum(ids)} of {len(ids)}",
        f"{sum(in_order)} of {len(in_order)}",
        f"{len(pairs) - len(short)} of {len(pairs)}",
        len(short - warned),
    )
    print(f"| {site.name} | {' | '.join(map(str, cells))} |", flush=True)
    if shows_details:
        print(f"  missing: {sorted(real.keys() - ours.keys())}\n  extra: {extra}")
        for file, (page, mine) in pairs.items():
            for difference in _differences(page, mine):
                print(f"  {file}{' (warned)' if file in warned else ''}: {difference}")


def _differences(real: Page, ours: Page) -> Iterator[str]:
    if lost := [name for name in real.heading_ids if name not in ours.heading_ids]:
        yield f"lacks the ids {lost}, and has {[name for name in ours.heading_ids if name not in real.heading_ids]}"
    if real.next != ours.next:
        yield f"is followed by {ours.next}, and not by {real.next}"
    if (likeness := real.likeness(ours)) < _SAME_WORDS:
        lacks, adds = (" ".join(list(a.words - b.words)[:_WORDS_SHOWN]) for a, b in ((real, ours), (ours, real)))
        yield f"{likeness:.0%} alike; lacks `{lacks}`, and adds `{adds}`"


def time_builds(site: Site, rounds: int) -> None:
    """Print the median times from nothing and after an edit, for which the real tool builds everything again."""
    content = read_config(site.ours.folder).settings.content_folder.relative_to(site.ours.folder.resolve())
    times: dict[str, list[float]] = {name: [] for name in ("real", "ours", "real edit", "our edit")}
    unedited = {page: page.read_bytes() for page in (site.real.folder / content).rglob("*.md")}
    for number in range(rounds):
        for tool, from_nothing, after_edit in ((site.real, "real", "real edit"), (site.ours, "ours", "our edit")):
            tool.clean()
            times[from_nothing].append(tool.seconds())
            changes.make("one paragraph changed", tool.folder / content, number)
            times[after_edit].append(tool.seconds())
    for page, text in unedited.items():  # the next run may use this copy again
        page.write_bytes(text)
    site.real.clean()
    real, ours, real_edit, our_edit = map(median, times.values())
    cells = (f"{a:.2f} s | {b:.2f} s | {a / b:.1f}" for a, b in ((real, ours), (real_edit, our_edit)))
    print(f"| {site.name} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    """Compare each site that the command line names, and time it if rounds are asked for."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--programs", action="append", default=[], help="a folder that has a real tool's program")
    parser.add_argument("--work", type=Path, help="keep the builds here, and use the real tools' again next time")
    parser.add_argument("--details", action="store_true", help="list each difference")
    parser.add_argument("--rounds", type=int, default=0, help="also time both tools, this many times")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        print("| site | addresses | extra pages | heading ids | next page | 98% of words | short, with no warning |")
        print("|---|--:|--:|--:|--:|--:|--:|")
        sites = []
        for folder in options.folders:
            sites.append(set_up(folder.resolve(), (options.work or Path(temporary)).resolve(), options.programs))
            compare(sites[-1], shows_details=options.details)
        if options.rounds:
            print("\n| site | real tool | wikic | ratio | real tool, one edit | wikic, one edit | ratio |")
            print("|---|--:|--:|--:|--:|--:|--:|")
            for site in sites:
                time_builds(site, options.rounds)


if __name__ == "__main__":
    main()
