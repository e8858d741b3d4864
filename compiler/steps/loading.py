"""Loads the modules and plugins that [steps] names, and fingerprints and orders the steps that they declare."""

import ast
import inspect
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout, suppress
from functools import cache
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from symtable import SymbolTable, symtable
from types import ModuleType

import msgspec
from msgspec import Struct

from compiler import plugins
from compiler.engine.filesystem import expand_home
from compiler.engine.hashing import digest, digest_file
from compiler.errors import SettingsError
from compiler.settings import StepSettings
from compiler.steps.page import VERSION_ATTRIBUTE


class UserStep(Struct, frozen=True):
    """A step that a module or a plugin declares."""

    name: str
    version: str
    function: Callable[..., object]
    needs: tuple[str, ...]  # the steps whose results it takes
    code: str  # a fingerprint
    file: Path

    def describe(self, error: BaseException) -> str:
        """Say in one line what the step raised, and where."""
        return _describe_error(error, self.file)


def load_steps(root: Path, settings: StepSettings) -> list[UserStep]:
    """Load the plugins and modules that [steps] names, and return their steps, each after those that it needs."""
    steps: dict[str, UserStep] = {}

    def add(step: UserStep, source: str) -> None:
        other = steps.setdefault(step.name, step)
        if other.function is not step.function:  # one that is imported from a plugin is the plugin's
            raise SettingsError(f"{other.file.name} and {source} both have a step named {step.name}; rename one")

    for name in settings.plugins:
        for step in _plugin_steps(name):
            add(step, f"the plugin `{name}`")
    files = {root / expand_home(module): module for module in settings.modules}
    for file, module in files.items():
        for step in _module_steps(file):
            if _home(step.function) not in files.keys() - {file}:  # else it is imported from another of the modules
                add(step, module)
    return _in_order(steps)


def _in_order(steps: dict[str, UserStep]) -> list[UserStep]:
    for step in steps.values():
        if unknown := [name for name in step.needs if name not in steps]:
            rule = "after the page, each parameter names one of your steps"
            raise SettingsError(f"{step.file.name}: step {step.name} takes `{unknown[0]}`, but {rule}")
    try:
        return [steps[name] for name in TopologicalSorter({s.name: s.needs for s in steps.values()}).static_order()]
    except CycleError as error:
        raise SettingsError(f"steps need each other in a cycle: {' → '.join(reversed(error.args[1]))}") from None


def _describe_error(error: BaseException, file: Path) -> str:
    """Return one line that stands in for a traceback."""
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(file)]
    place = f"{file.name}:{lines[-1]}" if lines else file.name
    return f"{place}: {type(error).__name__}: {' '.join(str(error).split())}".removesuffix(": ")


def _home(function: Callable[..., object]) -> Path:
    """Return the file in which a function was written."""
    return Path(getattr(inspect.unwrap(function), "__globals__", {}).get("__file__", ""))


def _plugin_steps(name: str) -> Iterator[UserStep]:
    with redirect_stdout(sys.stderr):
        module = plugins.load("wikic.steps", name, {})
    if not isinstance(module, ModuleType) or not module.__file__:
        raise SettingsError(f"the entry point of the step plugin `{name}` must name a module, as in `my_package.steps`")
    file = Path(module.__file__)
    code = _plugin_fingerprint(name, module, file)
    return _declared(module, file, lambda _: code)


@cache
def _plugin_fingerprint(name: str, module: ModuleType, file: Path) -> str:
    """Digest a plugin's version and file, once for each import: a process keeps its old code after an upgrade."""
    return digest(plugins.versions("wikic.steps", [name], {}), digest_file(str(file)) if file.is_file() else "")


def _module_steps(file: Path) -> Iterator[UserStep]:
    if not file.is_file():
        raise SettingsError(f"wikic.toml: steps.modules names {file}, which is not a file")
    module = sys.modules[f"wikic_steps_{file.stem}"] = ModuleType(f"wikic_steps_{file.stem}")
    module.__file__ = str(file)
    try:
        tree = ast.parse(file.read_bytes(), str(file))
        with _importing_from(file.parent) as helpers, redirect_stdout(sys.stderr):
            exec(compile(tree, file, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise SettingsError(_describe_error(error, file)) from error

    imported = sorted(map(digest_file, helpers))
    return _declared(module, file, lambda name: digest(_fingerprint(tree, vars(module), name), imported))


def _declared(module: ModuleType, file: Path, code_of: Callable[[str], str]) -> Iterator[UserStep]:
    """Yield the steps in a module. `code_of` gives the fingerprint of the code behind a step's name."""
    for name, function in vars(module).items():
        # Not only plain functions: another decorator, such as `functools.cache`, may have wrapped one.
        if isinstance(version := inspect.getattr_static(function, VERSION_ATTRIBUTE, None), str):
            if inspect.iscoroutinefunction(function):
                raise SettingsError(f"{file.name}: step {name} must be a plain `def`, not `async def`")
            parameters = list(inspect.signature(function).parameters.values())
            if not parameters:
                raise SettingsError(f"{file.name}: step {name} must take a page, as in `def {name}(page):`")
            needs = tuple(each.name for each in parameters[1:] if each.default is each.empty)
            yield UserStep(name, version, function, needs, code_of(name), file)


@contextmanager
def _importing_from(folder: Path) -> Iterator[list[str]]:
    """Let a module import its neighbours, and list their files. They are unloaded, so each build reads them anew."""
    known, wrote_bytecode, files = set(sys.modules), sys.dont_write_bytecode, list[str]()
    sys.path.insert(0, str(folder))
    sys.dont_write_bytecode = True
    try:
        yield files
    finally:
        sys.path.remove(str(folder))
        sys.path_importer_cache.pop(str(folder), None)
        sys.dont_write_bytecode = wrote_bytecode
        for name in sys.modules.keys() - known:
            top, file = name.partition(".")[0], getattr(sys.modules[name], "__file__", None)
            if file and top not in known and Path(file).with_suffix("").is_relative_to(folder / top):
                files.append(file)
                del sys.modules[name]


def _fingerprint(module: ast.Module, namespace: Mapping[str, object], name: str) -> str:
    """Digest the top-level statement that defines a name, those that define what it uses, and so on.

    So editing another step, or a comment, does not run this step again.
    """
    statements = [(statement, _names_made(statement)) for statement in module.body if not _is_docstring(statement)]
    wanted, chosen = {name}, set[ast.stmt]()
    while more := [each for each, made in statements if each not in chosen and (made is None or made & wanted)]:
        chosen.update(more)
        wanted.update(name for each in more for name in _globals_used(symtable(ast.unparse(each), "", "exec")))
    code = [ast.dump(statement) for statement, _ in statements if statement in chosen]
    return digest(code, [_data(namespace.get(name)) for name in sorted(wanted) if not name.startswith("__")])


def _names_made(statement: ast.stmt) -> set[str] | None:
    """Return the names that a statement defines, or None if it may change anything."""
    match statement:
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            return {name}
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
            return {name}
        case ast.Import(names) | ast.ImportFrom(_, names) if names[0].name != "*":
            return {alias.asname or alias.name.partition(".")[0] for alias in names}
    return None


def _globals_used(scope: SymbolTable) -> Iterator[str]:
    yield from (symbol.get_name() for symbol in scope.get_symbols() if symbol.is_global())
    for inner in scope.get_children():
        yield from _globals_used(inner)


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _data(value: object) -> bytes:
    """Encode a constant, which may come from a file or the environment, so that its value counts too."""
    with suppress(TypeError, ValueError, OverflowError, RecursionError):
        return msgspec.json.encode(value, order="deterministic")
    return b""
