"""Times wikic beside Hugo, Hugo with Pagefind, and Zensical: whole processes, interleaved, medians. For Linux.

python -m benchmarks.compare FOLDER-OR-PAGE-COUNT... --peers VIRTUAL-ENVIRONMENT
"""

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks import changes, tools
from benchmarks.generated import generate

COLD, MEMORY, MAIN_SHARE = "from nothing", "peak memory", "main process's share of CPU time"
_FORMATS = {MEMORY: "{:.0f} MB", MAIN_SHARE: "{:.0%}"}
WITH_SEARCH = "Hugo with Pagefind"

Figures = dict[str, dict[str, float]]  # by case and tool


def measure(wiki: Path, work: Path, options: argparse.Namespace) -> Figures:
    """Return each tool's median time in each case, its peak memory, and the share of wikic's main process."""
    compared = {"wikic": tools.wikic(work, wiki)}
    if options.peers:
        compared["Hugo"] = tools.hugo(work, wiki, options.peers)
    samples: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    zensical = tools.zensical(work, wiki, options.peers) if options.peers and options.zensical_rounds else None

    for name, tool in compared.items():
        samples[MEMORY][name].append(tool.peak_megabytes())
    compared["wikic"].clean()
    samples[MAIN_SHARE]["wikic"].append(compared["wikic"].main_share())
    for number in range(options.cold_rounds):
        for name, tool in compared.items():
            tool.clean()
            samples[COLD][name].append(tool.seconds())
        if options.peers:
            search = tools.pagefind(compared["Hugo"], options.peers).seconds()
            samples[COLD][WITH_SEARCH].append(samples[COLD]["Hugo"][-1] + search)
        if zensical and number < options.zensical_rounds:
            zensical.clean()
            samples[COLD]["Zensical"].append(zensical.seconds())
    for number in range(options.rounds):
        for change in changes.CHANGES:
            for name, tool in compared.items():
                changes.make(change, tool.folder / "content", number)
                samples[change][name].append(tool.seconds())
    cases = [*changes.CHANGES, COLD, MEMORY, MAIN_SHARE]
    return {case: {name: median(values) for name, values in samples[case].items()} for case in cases if samples[case]}


def table(figures: Figures) -> str:
    """Format the figures as a Markdown table. A ratio is the other tool's figure divided by wikic's."""
    lines = ["| case | wikic | peer | ratio |", "|---|--:|--:|--:|"]
    for case, by_tool in figures.items():
        shown = {name: _FORMATS.get(case, "{:.2f} s").format(value) for name, value in by_tool.items()}
        ratios = {name: value / by_tool["wikic"] for name, value in by_tool.items() if name != "wikic"}
        for name, ratio in ratios.items():
            lines.append(f"| {case} | {shown['wikic']} | {name}, {shown[name]} | {ratio:.2f} |")
        if not ratios:
            lines.append(f"| {case} | {shown['wikic']} | | |")
    return "\n".join(lines)


def wiki_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments that choose the wikis and the number of rounds."""
    parser.add_argument("wikis", nargs="+", help="each a folder of Markdown, or a number of pages to generate")
    parser.add_argument("--hub", action="store_true", help="every generated page links to one")
    parser.add_argument("--flat", action="store_true", help="all generated pages lie in one folder")
    parser.add_argument("--rounds", type=int, default=5)


def each_wiki(options: argparse.Namespace) -> Iterator[tuple[Path, Path]]:
    """Yield each wiki's folder, with a temporary folder to work in."""
    for wiki in options.wikis:
        print(f"\n{wiki}\n", flush=True)
        with tempfile.TemporaryDirectory() as work:
            if wiki.isdecimal():
                generate(Path(work, "generated"), int(wiki), hub=options.hub, flat=options.flat)
            yield Path(work, "generated") if wiki.isdecimal() else Path(wiki), Path(work)


def main() -> None:
    """Print a table for each wiki that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__)
    wiki_arguments(parser)
    parser.add_argument("--peers", type=Path, help="a virtual environment with hugo, pagefind[bin] and zensical")
    parser.add_argument("--cold-rounds", type=int, default=3)
    parser.add_argument("--zensical-rounds", type=int, default=1, help="it takes minutes")
    options = parser.parse_args()
    for wiki, work in each_wiki(options):
        print(table(measure(wiki, work, options)), flush=True)


if __name__ == "__main__":
    main()
