"""Compares the wanted files with those at a destination, and leaves alone what is not wikic's to change."""

from compiler.problems import Problem
from publishers.files.record import Record
from publishers.files.store import Store
from publishers.planner.plan import Context

FILE = "file"  # the kind of entity in the log; its value is the file's digest


class Reconciliation:
    def __init__(
        self,
        wanted: dict[str, str],
        record: Record,
        context: Context,
        store: Store,
        pages_by_file: dict[str, str],
        turned_private: set[str],
        *,
        has_record: bool,
    ) -> None:
        self.writes: list[str] = []
        self.deletions: list[str] = []
        self.blocked: set[str] = set()
        self.problems: list[Problem] = []
        self.owned = dict(wanted)  # once the change is made
        self._options = options = context.options
        self._pages_by_file, self._turned_private = pages_by_file, turned_private

        logged, pending = context.live.possible(FILE, str), record.pending or {}
        disputed = {path for path, digests in logged.items() if digests != [record.files.get(path)]} | pending.keys()
        everything = wanted.keys() | record.files.keys()
        if not (options.force or options.deep or options.overwrite):
            everything = {path for path in everything if wanted.get(path) != record.files.get(path)}
        in_question = sorted(everything | disputed, key=lambda path: (path.endswith((".html", ".md")), path))

        self.found = store.digests(in_question)
        for path in in_question:
            ours = [*logged.get(path, ()), *pending.get(path, ()), *filter(None, [record.files.get(path)])]
            # Once a complete record has let go of a path, only wikic's very bytes there are still wikic's.
            is_ours = path in record.files or (bool(ours) and not has_record)
            self._decide(path, wanted.get(path), self.found.get(path), ours, is_ours)

    def _decide(self, path: str, wanted: str | None, found: str | None, ours: list[str], is_ours: bool) -> None:
        if found == wanted and not (wanted and self._options.force):
            return
        if found not in (None, wanted, *ours):
            if not is_ours and wanted is None:
                return
            if not self._may_replace(path, is_ours):
                self.blocked.add(path)
                self.owned.pop(path, None)
                if is_ours:
                    self.owned[path] = ours[-1]
                return
        (self.writes if wanted else self.deletions).append(path)

    def _may_replace(self, path: str, is_ours: bool) -> bool:
        page = self._pages_by_file.get(path)
        if self._options.overwrites(page) if is_ours else self._options.adopt:
            return True
        if is_ours and path in self._turned_private:
            message = f"{path} was edited there, and is removed all the same because this page is now private"
            self.problems.append(Problem("removed-edit", message, path=page or path))
            return True
        if is_ours:
            code, message = (
                "edited-there",
                f"{path} was edited there, so it is left alone; pass --overwrite to replace it",
            )
        else:
            code, message = "occupied", f"someone else's file is at {path}; pass --adopt to replace it"
        self.problems.append(Problem(code, message, path=page or path, severity="error"))
        return False
