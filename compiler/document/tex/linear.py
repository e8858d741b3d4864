"""Write a drawn formula as one line of plain text, such as `x² + 1`, for places that cannot hold markup."""

from selectolax.lexbor import LexborHTMLParser, LexborNode

_RAISED = dict(zip("0123456789+−=()ni′″∗†∘", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾ⁿⁱ′″*†°", strict=True))
_LOWERED = dict(zip("0123456789+−=()aeijkmnoptx", "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₐₑᵢⱼₖₘₙₒₚₜₓ", strict=True))
_ACCENTS = dict(zip("ˆ˜~¯˙¨→", "\u0302\u0303\u0303\u0304\u0307\u0308\u20d7", strict=True))
_SPACED = frozenset("=+−×<>≤≥≠≈≡∈⊂⊆→⇒↔⇔∪∩±")
_INVISIBLE = dict.fromkeys(map(ord, "\u2063\ufe00\ufe01"))


def linear(mathml: str) -> str:
    """Return the text of a formula's MathML."""
    (root,) = LexborHTMLParser(f"<math>{mathml.replace('&ApplyFunction;', ' ')}</math>").css("body > math")
    return " ".join(_text(root).translate(_INVISIBLE).split()).replace(" (", "(")


def _text(element: LexborNode) -> str:
    parts = [_text(child) for child in element.iter()]
    own, attributes = element.text(deep=False), element.attributes
    match element.tag, parts:
        case "mo", _ if own in _SPACED and attributes.get("lspace") != "0":
            return f" {own} "
        case "mfrac", [above, below]:
            return f"{_operand(above)}/{_operand(below)}"
        case "msqrt", _:
            return "√" + _operand("".join(parts))
        case "mroot", [body, degree]:
            return _script(degree, _RAISED, "^") + "√" + _operand(body)
        case "mover", [base, accent] if accent.strip() in _ACCENTS:
            return base + _ACCENTS[accent.strip()]
        case "msup" | "mover", [base, above]:
            return base + _script(above, _RAISED, "^")
        case "msub" | "munder", [base, below]:
            return base + _script(below, _LOWERED, "_")
        case "msubsup" | "munderover", [base, below, above]:
            return base + _script(below, _LOWERED, "_") + _script(above, _RAISED, "^")
    if element.tag == "mphantom":
        return ""
    is_space = element.tag == "mspace" and not (attributes.get("width") or "-").startswith("-")
    return " " if is_space else own + {"mtable": "; ", "mtr": " "}.get(element.tag or "", "").join(parts)


def _operand(text: str) -> str:
    text = text.strip()
    return text if len(text) < 2 or text.isalnum() else f"({text})"


def _script(text: str, small: dict[str, str], mark: str) -> str:
    packed = "".join(text.split())
    return "".join(map(small.__getitem__, packed)) if set(packed) <= small.keys() else mark + _operand(text)
