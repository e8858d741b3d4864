"""What several tests of destinations do."""

import shutil
from contextlib import contextmanager

from click.testing import CliRunner

import wikic
from tests.support.vault import Vault
from wikic.cli import wikic as command_line

IMAGE = b"\x89PNG\r\n\x1a\n\0\xff"


def init(root, *options):
    return CliRunner().invoke(command_line, ["-C", str(root), "init", *options], catch_exceptions=False)


def outcomes(report, place):
    """The page counts that are not zero."""
    counts = report.destinations[place.name]
    return {name: count for name, count in counts.items() if count and name not in ("writes", "unchanged")}


def forget(vault):
    """As a fresh clone would, where nothing under state/ is committed."""
    shutil.rmtree(vault.state)
    shutil.rmtree(vault.site)


def copy_of(vault, name="other"):
    """The same project on another machine."""
    return Vault(shutil.copytree(vault.root, vault.root.parent / name))


class BeforeSending(wikic.Progress):
    """Does something between the plan and the first write."""

    def __init__(self, meanwhile):
        self._meanwhile = meanwhile

    @contextmanager
    def track(self, label, total):
        if label == "publish":
            self._meanwhile()
        yield lambda _: None
