"""Packs finished tokens into few bytes, for a tree that has no note from which it could be parsed again."""

from typing import Any, Literal

from msgspec import Raw, Struct
from msgspec.msgpack import Decoder

from compiler.document.page import pack
from compiler.document.tree import Token
from compiler.engine.store import decode


class _Packed(Struct, array_like=True, omit_defaults=True, gc=False):
    type: str
    content: str = ""
    tag: str = ""
    nesting: Literal[-1, 0, 1] = 0
    children: "list[_Packed] | None" = None
    meta: dict[str, Any] = {}
    attrs: dict[str, str | int | float] = {}
    info: str = ""
    markup: str = ""


_TOKENS = Decoder(list[_Packed])


def pack_tokens(tokens: list[Token]) -> Raw:
    """Encode tokens, without their lines and without what only the layout of HTML needs."""
    return pack(list(map(_packed, tokens)))


def unpack_tokens(packed: Raw) -> list[Token]:
    """Decode what `pack_tokens` returned."""
    return list(map(_unpacked, decode(packed, _TOKENS)))


def _packed(token: Token) -> _Packed:
    if formula := token.meta.get("formula"):  # its plain TeX is enough to typeset it again
        token = token.copy(content=formula.for_katex(), meta={})
    children = None if token.children is None else list(map(_packed, token.children))
    return _Packed(
        token.type, token.content, token.tag, token.nesting, children, token.meta, token.attrs, token.info, token.markup
    )


def _unpacked(packed: _Packed) -> Token:
    token = Token(packed.type, packed.tag, packed.nesting, content=packed.content, meta=packed.meta, attrs=packed.attrs)
    token.info, token.markup = packed.info, packed.markup
    token.children = None if packed.children is None else list(map(_unpacked, packed.children))
    return token
