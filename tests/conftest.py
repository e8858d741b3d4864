import os
import signal
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support.model_server import ModelServer
from tests.support.system import IS_WINDOWS
from tests.support.vault import Vault

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, suppress_health_check=HealthCheck)
settings.load_profile("seeded")

if IS_WINDOWS and not sys.flags.utf8_mode:
    raise pytest.UsageError("the tests read and write text as UTF-8; set PYTHONUTF8=1")

# A shell's background job ignores Ctrl-C, and so would every wikic that a test starts and then interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True, scope="session")
def _own_environment():
    """No test may see the developer's keys or git settings, and no command has to compile wikic's code again."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("OPENAI_", "ANTHROPIC_", "GITHUB_", "NOTION_", "AWS_", "GIT_", "PYTHONDONTWRITE")):
                patch.delenv(name)
        patch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        yield


@pytest.fixture
def vault(tmp_path):
    return Vault(tmp_path / "wiki")


@pytest.fixture
def models():
    with ModelServer() as server:
        yield server


@pytest.fixture(scope="session")
def corpus():
    """A function from the name of a real wiki to its folder, which no test may change."""

    def find(name):
        if "WIKIC_CORPORA" not in os.environ:
            pytest.skip("WIKIC_CORPORA does not name a folder of real wikis")
        return Path(os.environ["WIKIC_CORPORA"], name)

    return find
