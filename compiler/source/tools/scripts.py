"""Reads the literal values in JavaScript and TypeScript, in which some tools keep their settings."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from compiler.source.patterns import NotUnderstood
from compiler.source.tools.settings_files import Computed, read_text

if TYPE_CHECKING:
    from tree_sitter import Node

SPREAD = "..."  # the key under which an object holds a part that is computed

_CONSTANTS = {"true": True, "false": False, "null": None, "undefined": None}
_WRAPPERS = ("parenthesized_expression", "as_expression", "satisfies_expression", "non_null_expression")
_CHANGING_METHODS = ("push", "unshift", "splice", "pop", "shift")
_MOST_VALUES = 100_000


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
