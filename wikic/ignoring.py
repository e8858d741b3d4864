"""Leave out the warnings that `[check] ignore` names."""

from collections.abc import Iterable

from compiler.errors import SettingsError
from compiler.problems import Problem
from compiler.settings import CheckSettings
from compiler.source.patterns import NotUnderstood, gitignore_lines


def worth_showing(settings: CheckSettings, problems: Iterable[Problem], *, notices: bool = False) -> list[Problem]:
    """Return the errors, and the warnings that are not ignored. With `notices`, return those that are not too."""
    return [
        problem
        for problem in problems
        if problem.severity == "error"
        or ((notices or problem.severity == "warning") and not any(_ignores(each, problem) for each in settings.ignore))
    ]


def _ignores(entry: str, problem: Problem) -> bool:
    """Return whether an entry names the problem's code, and the file in which it stands or to which it leads."""
    code, _, pattern = entry.partition(":")
    if code not in ("*", problem.code):
        return False
    if not pattern:
        return True
    try:
        matches = gitignore_lines((pattern.strip().removeprefix("./"),))
    except NotUnderstood as error:
        raise SettingsError(f'wikic.toml: check.ignore: "{entry}" has no valid pattern: {error}') from None
    return any(matches(path) for path in (problem.path, problem.other_path or problem.target) if path)
