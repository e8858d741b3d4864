"""Runs a workflow's job as GitHub's runner would: in a fresh clone, with no cache, and with nothing kept."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import pytest
import yaml

from tests.destinations.github_server import REPO, TOKEN
from tests.support.system import IS_WINDOWS
from tests.support.vault import REPOSITORY, git

# The install step's Python, unless WIKIC_LONG_TESTS asks for the real, slow thing. It only knows `-m venv ... DIR`.
# Like the one from setup-python in a container, it does not start unless it is told where its library is.
_NEEDS_LIBRARY = '[ -z "$RUNNER_TEMP" ] || [ "${LD_LIBRARY_PATH%%:*}" = "$RUNNER_TEMP/../lib" ] || exit 127'
_QUICK_PYTHON = f"""#!/bin/sh
{_NEEDS_LIBRARY}
for venv; do :; done
mkdir -p "$venv/bin"
printf '#!/bin/sh\\n' > "$venv/bin/python"
printf '#!/bin/sh\\nPYTHONPATH="{REPOSITORY}" exec "{sys.executable}" -m wikic "$@"\\n' > "$venv/bin/wikic"
chmod +x "$venv"/bin/*
"""


@dataclass
class Job:
    status: int = 0
    log: str = ""
    summary: str = ""
    outputs: str = ""
    permissions: dict = field(default_factory=dict)


def run_workflow(server, commit, event, secrets, temporary, *, frugal=False):
    """A `frugal` runner has only the GITHUB_* variables, and knows no step's output and no `github.token`."""
    if IS_WINDOWS:
        pytest.skip("the Action runs on Linux and macOS")
    folder = Path(tempfile.mkdtemp(dir=temporary))
    workspace = folder / "workspace"
    git(folder, "clone", "--no-checkout", server.bare.folder, workspace)
    git(workspace, "checkout", "--detach", commit)
    git(workspace, "remote", "set-url", "origin", f"{server.url}/{REPO}.git")
    python = folder / "python3"
    python.write_text(_QUICK_PYTHON)
    python.chmod(0o755)
    context = {f"secrets.{name}": value for name, value in secrets.items()}
    files = {name: folder / name for name in ("GITHUB_STEP_SUMMARY", "GITHUB_OUTPUT")}
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith(("GITHUB_", "RUNNER_", "PYTHON"))
    }
    variables = inherited | {name: str(file) for name, file in files.items()}
    variables |= {"GITHUB_ACTIONS": "true", "GITHUB_EVENT_NAME": event, "GITHUB_ACTION_PATH": str(REPOSITORY)}
    variables |= {"GITHUB_SERVER_URL": server.url, "GITHUB_API_URL": server.url, "GITHUB_WORKSPACE": str(workspace)}
    variables |= {"TMPDIR": str(folder)}
    if frugal:
        variables |= {"HOME": str(folder), "PATH": f"{folder}:{os.environ['PATH']}", "GITHUB_TOKEN": TOKEN}
    else:
        variables |= {"RUNNER_TEMP": str(folder)}
        chosen_python = sys.executable if "WIKIC_LONG_TESTS" in os.environ else str(python)
        context |= {"github.token": TOKEN, "steps.python.outputs.python-path": chosen_python}
        context["steps.uv.outputs.uv-path"] = shutil.which("uv" if "WIKIC_LONG_TESTS" in os.environ else "true") or ""

    jobs = yaml.safe_load((workspace / ".github/workflows/wikic.yml").read_text())["jobs"].values()
    (chosen,) = (job for job in jobs if _holds(job["if"], event))
    _, call = chosen["steps"]
    action = yaml.safe_load((REPOSITORY / "action.yml").read_text())
    given = {name: described["default"] for name, described in action["inputs"].items()} | call["with"]
    context |= {f"inputs.{name}": value for name, value in _expanded(given, context).items()}
    job = Job(permissions=chosen["permissions"])
    for step in action["runs"]["steps"]:
        if "run" in step and not job.status:
            done = subprocess.run(
                [step["shell"], "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
                cwd=workspace,
                env=variables | _expanded(call["env"] | step["env"], context),
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            )
            job.status, job.log = done.returncode, job.log + done.stdout
    job.summary, job.outputs = (file.read_text() if file.exists() else "" for file in files.values())
    return job


def _expanded(values, context):
    return {k: re.sub(r"\$\{\{ (.*?) \}\}", lambda match: context.get(match[1], ""), v) for k, v in values.items()}


def _holds(condition, event):
    facts = {"github.event_name": event, "github.ref": "refs/heads/main"}
    comparisons = (part.split() for part in condition.split(" && "))
    return all((facts[name] == value.strip("'")) == (sign == "==") for name, sign, value in comparisons)
