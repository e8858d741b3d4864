"""wikic compiles a folder of Markdown, and publishes only what changed."""

from importlib import import_module
from typing import TYPE_CHECKING

from compiler import __version__

if TYPE_CHECKING:
    from compiler.errors import SettingsError, WikicError
    from compiler.problems import Problem
    from compiler.progress import Progress
    from compiler.search.search import Hit
    from compiler.steps.page import Page, step
    from wikic.api import PageEntry, Project, build, open, publish
    from wikic.asking.run import Answer
    from wikic.explain import Explanation
    from wikic.plan import ProjectPlan
    from wikic.pull import Pulled
    from wikic.report import Report
    from wikic.status import Status

__all__ = [
    "Answer",
    "Explanation",
    "Hit",
    "Page",
    "PageEntry",
    "Problem",
    "Progress",
    "Project",
    "ProjectPlan",
    "Pulled",
    "Report",
    "SettingsError",
    "Status",
    "WikicError",
    "__version__",
    "build",
    "open",
    "publish",
    "step",
]

# Each name is imported on first use, because the command line passes through this file even for `wikic --help`.
_MODULES = {
    "Answer": "wikic.asking.run",
    "Explanation": "wikic.explain",
    "Hit": "compiler.search.search",
    "Page": "compiler.steps.page",
    "PageEntry": "wikic.api",
    "Problem": "compiler.problems",
    "Progress": "compiler.progress",
    "Project": "wikic.api",
    "ProjectPlan": "wikic.plan",
    "Pulled": "wikic.pull",
    "Report": "wikic.report",
    "SettingsError": "compiler.errors",
    "Status": "wikic.status",
    "WikicError": "compiler.errors",
    "build": "wikic.api",
    "open": "wikic.api",
    "publish": "wikic.api",
    "step": "compiler.steps.page",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'wikic' has no attribute {name!r}")
        return getattr(import_module(_MODULES[name]), name)
