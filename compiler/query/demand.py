"""Reads each kind of fact only of the files of which a query has wanted it, and from then on keeps it current."""

from functools import partial

from msgspec.structs import replace

from compiler.engine.database import EVERYTHING
from compiler.engine.runner import Engine
from compiler.query.facts import BASICS, FIELDS, STEPS, Facts, FactSources, KnownFacts, LoadedFacts, Wanted
from compiler.query.file_facts import read_facts


def update_facts(
    engine: Engine, origin: FactSources, files: list[str], wanted: list[Wanted], *, in_workers: bool
) -> KnownFacts:
    """Bring the facts of these files up to date, and add the wanted ones. Without any file, all are forgotten."""
    is_complete = engine.database.table("query-complete", bool)  # by kind
    known = KnownFacts({}, set())
    for kind, step in STEPS.items():
        paths = {path for each in wanted for path in each.get(kind, ())}
        if kind == BASICS or EVERYTHING in paths or is_complete.get(kind):
            subjects = files
        else:
            paths.update(engine.database.table(kind, Facts, step.index_specs).keys())
            subjects = sorted(paths.intersection(files)) if paths else []
            if len(subjects) > len(files) / 2:  # a query of so many would run twice whenever a file is added
                subjects = files
        if subjects is files:
            known.complete.add(kind)
        is_complete.put(kind, True if files and subjects is files else None)
        known.tables[kind] = engine.derive(step, subjects, partial(_read, origin, kind), in_workers=in_workers)
    return known


def with_loaded(engine: Engine, known: KnownFacts, loaded: LoadedFacts) -> KnownFacts:
    """Decode the most used of the facts that this build has read, or else each worker of each step would have to.

    `loaded` has those of the earlier rounds, and takes the new ones.
    """
    with engine.database.untracked():
        for kind in (BASICS, FIELDS):
            facts, table = loaded.setdefault(kind, {}), known.tables[kind]
            facts |= {path: table.get(path) for path in engine.ran[kind] if not facts.get(path)}
    return replace(known, loaded=loaded)


def _read(origin: FactSources, kind: str, path: str) -> Facts:
    return read_facts(origin, kind, path).stored()
