"""Add the rules of a dialect's markdown-it plugins to a parser, and name the plugin when one of them raises."""

from collections.abc import Iterable, Mapping
from functools import partial
from pkgutil import resolve_name
from traceback import walk_tb
from types import CodeType

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML

from compiler.dialects import MarkdownPlugin
from compiler.errors import PluginFailed
from compiler.plugins import reporting_faults


def use_plugins(markdown: MarkdownIt, plugins: Iterable[MarkdownPlugin]) -> dict[CodeType, str]:
    """Set the plugins up, and return the plugin's name by the code of each rule that it added."""
    names: dict[CodeType, str] = {}
    for plugin in plugins:
        name, before = _name(plugin), _code_of_rules(markdown)
        with reporting_faults(f"the dialect's plugin {name}"):
            markdown.use(resolve_name(plugin) if isinstance(plugin, str) else plugin)
        names |= dict.fromkeys(_code_of_rules(markdown) - before, name)
    return names


def plugin_fault(error: BaseException, names: Mapping[CodeType, str]) -> PluginFailed | None:
    """Return the error as a plugin's, if one of its rules raised it. Its message is left out, as it may be private."""
    name = place = ""
    for frame, line in walk_tb(error.__traceback__):
        if frame.f_globals.get("__name__", "").startswith("compiler."):
            name = ""  # a plugin's container has wikic parse what it holds
        name, place = names.get(frame.f_code, name), f"{frame.f_code.co_filename}:{line}"
    return PluginFailed(f"the dialect's plugin {name} failed with {type(error).__name__} at {place}") if name else None


def _name(plugin: MarkdownPlugin) -> str:
    if isinstance(plugin, str):
        return plugin
    function = _unwrapped(plugin)
    return f"{function.__module__}:{getattr(function, '__qualname__', type(function).__name__)}"


def _code_of_rules(markdown: MarkdownIt) -> set[CodeType]:
    assert isinstance(markdown.renderer, RendererHTML)
    rulers = (markdown.core.ruler, markdown.block.ruler, markdown.inline.ruler, markdown.inline.ruler2)
    rules = [*(rule for ruler in rulers for rule in ruler.getRules("")), *markdown.renderer.rules.values()]
    return {code for rule in rules if (code := getattr(_unwrapped(rule), "__code__", None))}


def _unwrapped(function: object) -> object:
    return function.func if isinstance(function, partial) else function
