"""Reads settings files in YAML, TOML, JSON and JavaScript, and takes values of the expected kind from them."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from compiler.source.patterns import NotUnderstood

if TYPE_CHECKING:
    from tree_sitter import Node

SPREAD = "..."  # the key under which an object holds a part that is computed

_CONSTANTS = {"true": True, "false": False, "null": None, "undefined": None}
_WRAPPERS = ("parenthesized_expression", "as_expression", "satisfies_expression", "non_null_expression")
_CHANGING_METHODS = ("push", "unshift", "splice", "pop", "shift")
_MOST_VALUES = 100_000


class Computed:
    """Stands for a value that only running the tool would tell, such as `!ENV NAME` or a function's result."""


class Tagged(Computed):
    """A value in YAML with a tag of the tool's own, such as `!ENV` or `!!python/name:`."""

    def __init__(self, tag: str, value: object) -> None:
        self.tag, self.value = tag.removeprefix("tag:yaml.org,2002:"), value


def plain(value: Any) -> Any:
    """Return settings as JSON can hold them, for uses on which no privacy depends.

    `!ENV` gives its default, another tag a table of `tag` and `value`, and anything else that is computed gives None.
    """
    match value:
        case Tagged(tag="!ENV"):
            return plain(value.value[-1]) if isinstance(value.value, list) and len(value.value) > 1 else None
        case Tagged():
            return {"tag": value.tag, "value": plain(value.value)}
        case dict():
            return {str(key): plain(item) for key, item in value.items()}
        case list() | tuple():
            return list(map(plain, value))
    return value if isinstance(value, str | int | float) else None


def read_text(file: Path) -> str:
    """Return a settings file's text, or raise `NotUnderstood`."""
    try:
        return file.read_text("utf-8-sig")
    except OSError as error:
        raise NotUnderstood(f"{file.name} cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise NotUnderstood(f"{file.name} is not UTF-8") from None


def require_text(file: Path) -> None:
    """Refuse an empty file, for a tool that would too. An unfinished sync may have left it so."""
    if not read_text(file).strip():
        raise NotUnderstood(f"{file.name} is empty")


def read_data(file: Path) -> Any:
    """Parse a file in the format that its suffix names."""
    text = read_text(file)
    try:
        if file.suffix == ".json":
            return msgspec.json.decode(text)
        return msgspec.toml.decode(text) if file.suffix == ".toml" else _parse_yaml(text)
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise NotUnderstood(f"{file.name} is not valid {file.suffix[1:].upper()}: {error}") from None


def read_table(file: Path) -> dict[str, Any]:
    """Parse a file that must hold a table of settings."""
    return table(read_data(file), file.name)


@lru_cache(maxsize=16)  # a run reads a file for the settings, and again for the build; neither changes the result
def _parse_yaml(text: str) -> Any:
    import yaml

    class Loader(yaml.CSafeLoader):
        def flatten_mapping(self, node: yaml.MappingNode) -> None:
            super().flatten_mapping(node)
            for key, _ in node.value:  # `no` is the code of a language
                key.tag = key.tag.replace(":bool", ":str")

    def tagged(loader: Loader, tag: str, node: yaml.Node) -> Tagged:
        if isinstance(node, yaml.MappingNode):
            return Tagged(tag, loader.construct_mapping(node, deep=True))
        is_list = isinstance(node, yaml.SequenceNode)
        return Tagged(tag, [loader.construct_object(each, deep=True) for each in node.value] if is_list else node.value)

    Loader.add_multi_constructor("", tagged)
    try:
        return yaml.load(text, Loader)
    except yaml.MarkedYAMLError as error:
        where = f" on line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise ValueError(f"{error.problem}{where}") from None
    except yaml.YAMLError as error:
        raise ValueError(str(error).splitlines()[0]) from None


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Return the base with the changes applied. Tables are merged, and any other value is replaced."""
    result = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        result[key] = merged(base[key], value) if both_tables else value
    return result


def table(value: object, name: str) -> dict[str, Any]:
    """Return a setting that must be a table. One that is unset is empty."""
    if value is None or isinstance(value, dict):
        return {str(key): item for key, item in (value or {}).items()}
    raise _unexpected(value, name, "a table of settings")


def items(value: object, name: str) -> list[Any]:
    """Return a setting that must be a list. One that is unset is empty."""
    if value is None or isinstance(value, list):
        return value or []
    raise _unexpected(value, name, "a list")


def text(value: object, name: str, default: str = "") -> str:
    """Return a setting that must be text. YAML reads a folder named 2024 as a number, so numbers count."""
    if value is None:
        return default
    if isinstance(value, str | int) and not isinstance(value, bool):
        return str(value)
    raise _unexpected(value, name, "text")


def texts(value: object, name: str) -> tuple[str, ...]:
    """Return a setting that must be one text or a list of them, without the empty ones."""
    return tuple(filter(None, [text(item, name) for item in (value if isinstance(value, list) else [value])]))


def _unexpected(value: object, name: str, expected: str) -> NotUnderstood:
    is_computed = isinstance(value, Computed)
    return NotUnderstood(f"{name} is computed when the tool runs" if is_computed else f"{name} is not {expected}")


class Call(Computed):
    """A call of a function, such as `Plugin.RemoveDrafts()`, by the last part of its name."""

    def __init__(self, name: str) -> None:
        self.name = name


def read_script(file: Path) -> "Script":
    """Parse a JavaScript or TypeScript file, or raise `NotUnderstood` if it has a syntax error."""
    import tree_sitter_typescript
    from tree_sitter import Language, Parser

    parser = Parser(Language(tree_sitter_typescript.language_typescript()))
    root = parser.parse(read_text(file).encode()).root_node
    if root.has_error:
        broken = next((node for node in _walk(root) if node.is_error or node.is_missing), root)
        raise NotUnderstood(f"{file.name} has a syntax error on line {broken.start_point.row + 1}")
    return Script(root)


def parse_jsx(source: str) -> "Node":
    """Parse JavaScript or TypeScript that may hold JSX. The tree's `has_error` says whether that went well."""
    import tree_sitter_typescript
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_typescript.language_tsx())).parse(source.encode()).root_node


class Script:
    """The literal values in a JavaScript or TypeScript file, which is parsed and never run.

    Objects become dicts and arrays become lists. A variable that is set once stands for its value.
    """

    def __init__(self, root: "Node") -> None:
        self._nodes = list(_walk(root))
        self._variables: dict[str, Node | None] = {}
        self._values_read = 0
        for node in self._nodes:
            if node.type == "variable_declarator":
                name = _source(node.child_by_field_name("name"))
                self._variables[name] = None if name in self._variables else node.child_by_field_name("value")
        self._changed = [_source(target).split(".") for node in self._nodes if (target := _changed_by(node))]
        self._variables |= {names[0]: None for names in self._changed}

    def values_of(self, key: str) -> list[Any]:
        """Return the value of each property with this name, in whichever object it stands."""
        found = [self._property(node) for node in self._nodes if _key(node) == key]
        return found + [Computed() for names in self._changed if names[-1] == key and len(names) > 1]

    def object_with(self, key: str) -> dict[str, Any]:
        """Return the first object that has a property with this name, or an empty one."""
        found = self._whole(next((node.parent for node in self._nodes if _key(node) == key), None), key)
        return found if isinstance(found, dict) else {}

    def exported(self) -> Any:
        """Return the value that the script exports by default, or as `module.exports`."""
        for node in self._nodes:
            if node.type == "export_statement" and (value := node.child_by_field_name("value")):
                return self._whole(value, "the export")
            if node.type == "assignment_expression" and _source(node.child_by_field_name("left")) == "module.exports":
                return self._whole(node.child_by_field_name("right"), "the export")
        return Computed()

    def value_of(self, expression: str) -> Any:
        """Return the value of an expression that may use the script's variables."""
        root = parse_jsx(f"({expression}\n)")
        if root.has_error or root.named_child_count != 1:
            return Computed()
        return self._whole(root.named_children[0].named_children[0], "an expression")

    def local_imports(self) -> list[str]:
        """Return the paths of the other files of its project that the script loads, or names."""
        strings = (self._value(node) for node in self._nodes if node.type == "string")
        return [text for text in strings if text.startswith(("./", "../"))]

    def _property(self, node: "Node") -> Any:
        return self._whole(node.child_by_field_name("value") or node, _key(node))

    def _whole(self, node: "Node | None", name: str) -> Any:
        try:
            return self._value(node)
        except RecursionError:
            raise NotUnderstood(f"{name} is defined in terms of itself") from None

    def _value(self, node: "Node | None") -> Any:
        self._values_read += 1
        if node is None or self._values_read > _MOST_VALUES:
            return Computed()
        parts = [child for child in node.named_children if child.type != "comment"]
        match node.type:
            case "string" | "template_string" if all(part.type != "template_substitution" for part in parts):
                return "".join(map(_characters, parts))
            case "number" if re.fullmatch(r"\d{1,15}(?:\.\d+)?", number := _source(node)):
                return float(number) if "." in number else int(number)
            case "array":
                return [item for part in parts for item in self._items(part)]
            case "object":
                return {key: value for part in parts for key, value in self._entries(part).items()}
            case "identifier" | "shorthand_property_identifier":
                return self._value(self._variables.get(_source(node)))
            case "call_expression":
                name = _source(node.child_by_field_name("function"))
                arguments = parts[-1].named_children
                is_path = name == "require.resolve" and arguments
                return self._value(arguments[0]) if is_path else Call(name.rpartition(".")[2])
            case kind if kind in _WRAPPERS:
                return self._value(parts[0])
        return _CONSTANTS.get(node.type, Computed())

    def _items(self, node: "Node") -> list[Any]:
        if node.type != "spread_element":
            return [self._value(node)]
        spread = self._value(node.named_children[-1])
        return spread if isinstance(spread, list) else [Computed()]

    def _entries(self, node: "Node") -> dict[str, Any]:
        if key := _key(node):
            return {key: self._property(node)}
        if node.type == "method_definition":
            return {_source(node.child_by_field_name("name")): Computed()}
        spread = self._value(node.named_children[-1]) if node.type == "spread_element" else None
        return spread if isinstance(spread, dict) else {SPREAD: Computed()}


def _walk(root: "Node") -> Iterator["Node"]:
    waiting = [root]
    while waiting:
        yield (node := waiting.pop())
        waiting += reversed(node.children)


def _source(node: "Node | None") -> str:
    return (node.text or b"").decode() if node else ""


def _key(node: "Node") -> str:
    """Return the name of an object's property, or nothing for any other node."""
    if node.type == "shorthand_property_identifier":
        return _source(node)
    key = node.child_by_field_name("key") if node.type == "pair" else None
    return _source(key).strip("'\"") if key and key.type != "computed_property_name" else ""


def _changed_by(node: "Node") -> "Node | None":
    """Return what an assignment, or a call such as `list.push(item)`, changes."""
    if node.type in ("assignment_expression", "augmented_assignment_expression"):
        return node.child_by_field_name("left")
    if node.type == "member_expression" and _source(node.child_by_field_name("property")) in _CHANGING_METHODS:
        return node.child_by_field_name("object")
    return None


def _characters(part: "Node") -> str:
    source = _source(part)
    if part.type != "escape_sequence":
        return source
    code = re.fullmatch(r"\\[xu]\{?([0-9a-fA-F]{2,5})\}?", source)
    return chr(int(code[1], 16)) if code else {"n": "\n", "t": "\t", "\n": ""}.get(source[1:], source[1:])
