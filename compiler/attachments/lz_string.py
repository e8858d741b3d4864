"""Decompresses the base64 form of lz-string, in which Excalidraw's Obsidian plugin stores a scene.

The libraries for this take no limit, and a few kilobytes can expand to gigabytes.
"""

import base64
import re

_NARROW, _WIDE, _END = 0, 1, 2  # the codes for a new character of 8 or 16 bits, and for the end


def decompress(text: str, limit: int) -> str:
    """Return the original text. Raise `ValueError` if it is damaged, or has more than `limit` characters."""
    digits = re.sub(r"[\s=]", "", text)
    data = base64.b64decode(digits + "A" * (-len(digits) % 4))
    bits, position = f"{int.from_bytes(data):0{8 * len(data)}b}", 0

    def read(count: int) -> int:
        nonlocal position
        position += count
        return int(bits[position - count : position][::-1], 2)  # past the end, this raises

    phrases, parts, size = ["", "", ""], [""], 0
    while (code := read(len(phrases).bit_length())) != _END:
        if code in (_NARROW, _WIDE):
            phrases.append(chr(read(16 if code == _WIDE else 8)))
            code = len(phrases) - 1
        if code > len(phrases) or size > limit:
            raise ValueError("the text is damaged or too long")
        last = parts[-1]
        phrase = phrases[code] if code < len(phrases) else last + last[:1]
        if last:
            phrases.append(last + phrase[0])
        parts.append(phrase)
        size += len(phrase)
    # The characters are JavaScript's, so an emoji comes as two.
    return "".join(parts).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
