import os
import shutil
import tempfile
from pathlib import Path

import pytest

from tests.notion.server import NotionServer
from tests.support.vault import Vault

both_layouts = pytest.mark.parametrize("layout", ["tree", "database"])
IS_LONG_RUN = "WIKIC_LONG_TESTS" in os.environ
long_run_only = pytest.mark.skipif(not IS_LONG_RUN, reason="WIKIC_LONG_TESTS is not set")


def in_either_layout(cases):
    """Parameters that add a layout to each case: the two take turns, and a long run tries both on all."""
    return [
        pytest.param(*case, layout, marks=[long_run_only] * ((number + turn) % 2))
        for number, case in enumerate(cases)
        for turn, layout in enumerate(("tree", "database"))
    ]


def counts(report):
    """Those that are not zero."""
    return {name: count for name, count in report.destinations["notion"].items() if count and name != "writes"}


def errors(report):
    return [(problem.code, problem.path) for problem in report.problems if problem.severity == "error"]


def paragraphs(*texts):
    return "\n\n".join(texts)


def published_afresh(vault, layout):
    """The snapshot that one publish of the vault's text gives."""
    with tempfile.TemporaryDirectory() as folder, NotionServer() as notion:
        copy = Vault(Path(folder, vault.root.name)).configure(notion.settings(layout))
        shutil.copytree(vault.content, copy.content, dirs_exist_ok=True)
        assert copy.publish().exit_status() == 0
        return notion.snapshot()
