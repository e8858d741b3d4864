"""What is added to each page on its way to the browser. None of it is in the output folder."""

from html import escape

from wikic.console import counted
from wikic.serving.preview import Outcome

LIVE = "-/live/"

_MOST_SHOWN = 30


def overlay(outcome: Outcome, version: str, address: str) -> str:
    live = outcome.base_path + LIVE
    script = f'<script type="module" src="{live}reload.js" data-version="{version}"></script>'
    if not outcome.failure and not outcome.problems:
        return script
    return f'{script}<link rel="stylesheet" href="{live}problems.css">{_problems(outcome, address)}'


def _problems(outcome: Outcome, address: str) -> str:
    """Errors first, then this page's warnings. The list starts closed if it has neither."""
    here = {path for path, its_address in outcome.addresses.items() if its_address == address}
    ranked = sorted(outcome.problems, key=lambda problem: (problem.severity != "error", problem.path not in here))
    own = sum(problem.path in here for problem in ranked)
    lines = [outcome.failure] if outcome.failure else [str(problem) for problem in ranked[:_MOST_SHOWN]]
    is_error = bool(outcome.failure) or ranked[0].severity == "error"
    summary = "The last build stopped" if outcome.failure else f"{counted(len(ranked), 'problem')}, {own} on this page"
    return (
        f'<aside class="wikic-problems{" error" * is_error}" aria-label="Build problems" dir="ltr">'
        f"<details{' open' * (is_error or own > 0)}><summary>{summary}</summary>"
        f'<ul tabindex="0">{"".join(f"<li>{escape(line)}</li>" for line in lines)}</ul></details></aside>'
    )
