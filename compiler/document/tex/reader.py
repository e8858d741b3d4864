"""Split TeX into tokens, and read a command's arguments from them."""

import re

# A token is a command with its backslash, one space for any run of them, or one other character.
Tokens = list[str]

# Before a command's name, this means that command even where a macro has taken the name, as after `\let`.
ORIGINAL = "\0"

_TOKEN = re.compile(r"\\[a-zA-Z]+|\\?\s+|\\?.")
_DIMENSION = re.compile(r"\s*([-+]?)\s*(\d{1,4}(?:[.,]\d*)?|[.,]\d+)\s*(em|ex|mu|pt|pc|px|in|cm|mm)")
_EMS = {"em": 1, "ex": 0.43, "mu": 1 / 18, "pt": 0.1, "pc": 1.2, "px": 0.1, "in": 7.2, "cm": 2.83, "mm": 0.283}
_LONGEST_DIMENSION = 20  # in tokens


class TexError(Exception):
    """A formula cannot be drawn. The message says why, to its author."""


def tokenize(tex: str) -> Tokens:
    """Return the tokens of TeX that has no comments."""
    return [token.strip() + " " if token[-1].isspace() else token for token in _TOKEN.findall(tex)]


def join(tokens: Tokens) -> str:
    """Return the TeX of these tokens, or of longer pieces, with a space where a command would run into what follows."""
    parts: list[str] = []
    for token in filter(None, tokens):
        if parts and (token[0].isalpha() or token[0] == "*") and _ends_in_command(parts[-1]):
            parts.append(" ")
        parts.append(token)
    return "".join(parts)


def _ends_in_command(tex: str) -> bool:
    _, backslash, name = tex.rpartition("\\")
    return bool(backslash) and name.isalpha()


def is_command(token: str) -> bool:
    """Tell whether a token is a command whose name is a word."""
    return token[:1] == "\\" and token[1:].isalpha()


def in_ems(dimension: str) -> str:
    """Return a dimension such as `2pt` in ems, or an empty string if it is none."""
    match = _DIMENSION.fullmatch(dimension.strip())
    return f"{round(float(match[1] + match[2].replace(',', '.')) * _EMS[match[3]], 3):g}em" if match else ""


class Reader:
    """Reads tokens one by one. What a macro expands to is put back in front of the rest."""

    def __init__(self, tokens: Tokens) -> None:
        self._stack = tokens[::-1]
        self.warning = ""  # set by a command that is not drawn as MathJax draws it

    def push(self, tokens: Tokens) -> None:
        """Make these tokens the next to be read."""
        self._stack += reversed(tokens)

    def pop(self) -> str:
        """Read the next token, which may be a space. At the end it is empty."""
        return self._stack.pop() if self._stack else ""

    def peek(self) -> str:
        """Skip spaces, and return the next token without reading it."""
        while self._stack and self._stack[-1] == " ":
            self._stack.pop()
        return self._stack[-1] if self._stack else ""

    def take(self, token: str = "") -> str:
        """Skip spaces and read the next token. If one is named, read only that one."""
        return self.pop() if self.peek() == token or not token else ""

    def argument(self) -> Tokens:
        """Read one token, or the content of a pair of braces."""
        token = self.take()
        if token in ("", "}"):
            raise TexError("a command lacks its argument")
        return self.until("}") if token == "{" else [token]

    def word(self) -> str:
        """Read an argument that is a name or a number."""
        return join(self.argument()).strip()

    def option(self) -> Tokens | None:
        """Read the argument in square brackets, if there is one."""
        return self.until("]") if self.take("[") else None

    def until(self, closer: str, opener: str = "") -> Tokens:
        """Read up to a closer that is outside braces, and outside any further pair of `opener` and `closer`."""
        tokens: Tokens = []
        braces = pairs = 0
        while (token := self.pop()) != closer or braces or pairs:
            braces += (token == "{") - (token == "}")
            if not token or braces < 0:
                raise TexError(f"a {closer} is missing")
            if opener and not braces:
                pairs += (token == opener) - (token == closer)
            tokens.append(token)
        return tokens

    def dimension(self) -> str:
        """Read a dimension, in braces or not, and return it in ems."""
        if self.peek() == "{":
            typed = self.word()
        else:
            match = _DIMENSION.match("".join(self._stack[: -_LONGEST_DIMENSION - 1 : -1]))
            typed = "".join(self.pop() for _ in match[0]) if match else ""
        if not (ems := in_ems(typed)):
            raise TexError("a length such as 2em is missing")
        return ems

    def gap(self) -> str:
        """Read the dimension in brackets that may cling to the end of a row. Other brackets start the next row."""
        ahead = "".join(self._stack[: -_LONGEST_DIMENSION - 1 : -1])
        match = re.match(r"\*?\[([^\]]*)\]", ahead)
        if ems := in_ems(match[1]) if match else "":
            self.until("]")
        return ems
