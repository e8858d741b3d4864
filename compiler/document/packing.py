"""Packs finished tokens into few bytes, for a tree that has no note from which it could be parsed again."""

from msgspec import Raw
from msgspec.msgpack import Decoder

from compiler.document.page import pack
from compiler.document.tree import Token
from compiler.engine.encoding import decode

_TOKENS = Decoder(list[Token])


def pack_tokens(tokens: list[Token]) -> Raw:
    """Encode tokens that have been rendered. This takes their lines and their typeset formulas from them."""
    pending = list(tokens)
    for token in pending:
        token.map = None
        if token.children:
            pending += token.children
        if "formula" in token.meta:  # its plain TeX is enough to typeset it again
            token.content, token.meta = token.meta["formula"].for_katex(), {}
    return pack(tokens)


def unpack_tokens(packed: Raw) -> list[Token]:
    """Decode what `pack_tokens` returned."""
    return decode(packed, _TOKENS)
