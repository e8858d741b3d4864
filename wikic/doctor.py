"""Checks all the models and destinations of a project at once, and changes nothing."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from threading import Thread
from typing import Literal

from msgspec import Struct

from compiler.errors import describe
from publishers.state_branch import StateBranch
from wikic.config import Config

_SECONDS_ALLOWED = 10

Kind = Literal["model", "destination", "state"]


class Checkup(Struct, frozen=True):
    """What the check of one model or destination found."""

    kind: Kind
    name: str  # of its table in wikic.toml
    ok: bool
    message: str  # what was found or, if that is wrong, also how to fix it


class Diagnosis(Struct, frozen=True):
    """The result of `wikic doctor`."""

    ok: bool
    checks: list[Checkup]


def diagnose(config: Config) -> Diagnosis:
    """Run each check in a thread of its own. One that has not ended in time has failed, and is left behind."""
    checks = list(_checks(config))
    late = f"no answer within {_SECONDS_ALLOWED} s; check the network, any proxy, and its address in wikic.toml"
    results = [Checkup(kind, name, False, late) for kind, name, _ in checks]

    def run(position: int) -> None:
        kind, name, check = checks[position]
        try:
            results[position] = Checkup(kind, name, True, check())
        except Exception as error:  # a plugin may raise anything
            results[position] = Checkup(kind, name, False, describe(error).removeprefix(f"{name}: "))

    threads = [Thread(target=run, args=(position,), daemon=True) for position in range(len(checks))]
    deadline = time.monotonic() + _SECONDS_ALLOWED
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(max(deadline - time.monotonic(), 0))
    found = list(results)
    return Diagnosis(all(each.ok for each in found), found)


def _checks(config: Config) -> Iterator[tuple[Kind, str, Callable[[], str]]]:
    settings = config.settings
    for table, model in (("summary", settings.models.summary), ("embedding", settings.models.embedding)):
        if model:
            from compiler.models.diagnosis import diagnose_model

            yield "model", table, partial(diagnose_model, table, model, settings.root)
    for name, destination in config.destinations.items():
        yield "destination", name, partial(destination.diagnose, settings.root)
    if branch := config.state.branch:
        yield "state", "state", lambda: StateBranch(settings, branch).diagnose()
