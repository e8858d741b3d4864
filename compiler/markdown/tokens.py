"""markdown-it's token as a msgspec struct, which is made in a third of the time. A large wiki has millions.

The library's rules get their tokens from the parser's state, so they fill in these as they would their own.
"""

from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

__all__ = ["Token"]

if TYPE_CHECKING:
    from markdown_it.token import Token
else:

    class Token(Struct, gc=False):
        type: str
        tag: str
        nesting: int
        content: str = ""
        level: int = 0
        block: bool = False
        map: list[int] | None = None
        children: list["Token"] | None = None
        markup: str = ""
        info: str = ""
        hidden: bool = False
        attrs: dict[str, str | int | float] = {}
        meta: dict[str, object] = {}

        def attrSet(self, name: str, value: str) -> None:
            self.attrs[name] = value

        def copy(self, **changes: object) -> "Token":
            return replace(self, **changes)
