"""Turns the owner's colour into one that can be read on the light theme, and one for the dark."""

Colour = tuple[float, ...]  # red, green and blue, from 0 to 1

# The theme's --panel and --raised: of its backgrounds, each is the nearest to the text on it.
_LIGHT_BACKGROUND, _DARK_BACKGROUND = "#f5f3ef", "#23272c"
_TINT = 0.18  # the most of the accent that the theme mixes into a background behind it
_LEAST_CONTRAST = 4.5  # WCAG's level AA for text


def accent_style(accent: str) -> str:
    """Return the rule that sets the theme's accent."""
    light, dark = readable_on_light(accent), _readable(accent, _DARK_BACKGROUND, "#fff")
    return f":root {{\n  --accent: light-dark({light}, {dark});\n}}\n"


def readable_on_light(accent: str) -> str:
    """Return the colour, darkened as far as text on the light theme needs."""
    return _readable(accent, _LIGHT_BACKGROUND, "#000")


def _readable(accent: str, background: str, toward: str) -> str:
    for percent in range(101):
        written = "#" + "".join(
            f"{round(255 * part):02x}" for part in _mixed(_read(accent), _read(toward), percent / 100)
        )
        colour = _read(written)
        darker, lighter = sorted(map(_luminance, (colour, _mixed(_read(background), colour, _TINT))))
        if (lighter + 0.05) / (darker + 0.05) >= _LEAST_CONTRAST:
            break
    return written


def _read(text: str) -> Colour:
    digits = text[1:] if len(text) == len("#rrggbb") else "".join(2 * digit for digit in text[1:])
    return tuple(part / 255 for part in bytes.fromhex(digits))


def _mixed(colour: Colour, other: Colour, share: float) -> Colour:
    return tuple(own + (added - own) * share for own, added in zip(colour, other, strict=True))


def _luminance(colour: Colour) -> float:
    red, green, blue = (part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in colour)
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)
