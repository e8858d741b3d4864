"""Write a drawn formula as one line of plain text, such as `x² + 1`, for places that cannot hold markup."""

from xml.etree.ElementTree import Element, fromstring

_RAISED = dict(zip("0123456789+−=()ni′″∗†∘", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾ⁿⁱ′″*†°", strict=True))
_LOWERED = dict(zip("0123456789+−=()aeijkmnoptx", "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₐₑᵢⱼₖₘₙₒₚₜₓ", strict=True))
_ACCENTS = {"ˆ": "\u0302", "˜": "\u0303", "¯": "\u0304", "˙": "\u0307", "¨": "\u0308", "\u20d7": "\u20d7"}
_SPACED = frozenset("=+−×<>≤≥≠≈≡∈⊂⊆→⇒↔⇔∪∩±")
_INVISIBLE = dict.fromkeys(map(ord, "\u2063\ufe00\ufe01"))


def linear(mathml: str) -> str:
    """Return the text of a formula's MathML."""
    root = fromstring(f"<math>{mathml.replace('&ApplyFunction;', ' ')}</math>")
    return " ".join(_text(root).translate(_INVISIBLE).split()).replace(" (", "(")


def _text(element: Element) -> str:
    parts = [_text(child) for child in element]
    match element.tag, parts:
        case "mo", _ if element.text in _SPACED and element.get("lspace") != "0":
            return f" {element.text} "
        case "mfrac", [above, below]:
            return f"{_operand(above)}/{_operand(below)}"
        case "msqrt", _:
            return "√" + _operand("".join(parts))
        case "mroot", [body, degree]:
            return _script(degree, _RAISED, "^") + "√" + _operand(body)
        case "mover", [base, accent] if accent in _ACCENTS:
            return base + _ACCENTS[accent]
        case "msup" | "mover", [base, above]:
            return base + _script(above, _RAISED, "^")
        case "msub" | "munder", [base, below]:
            return base + _script(below, _LOWERED, "_")
        case "msubsup" | "munderover", [base, below, above]:
            return base + _script(below, _LOWERED, "_") + _script(above, _RAISED, "^")
    if element.tag == "mphantom":
        return ""
    is_space = element.tag == "mspace" and not element.get("width", "-").startswith("-")
    return " " if is_space else (element.text or "") + {"mtable": "; ", "mtr": " "}.get(element.tag, "").join(parts)


def _operand(text: str) -> str:
    text = text.strip()
    return text if len(text) < 2 or text.isalnum() else f"({text})"


def _script(text: str, small: dict[str, str], mark: str) -> str:
    packed = "".join(text.split())
    return "".join(map(small.__getitem__, packed)) if set(packed) <= small.keys() else mark + _operand(text)
