"""Values as Dataview prints them."""

import re
from collections.abc import Mapping
from datetime import UTC

from compiler.query import dates
from compiler.query.date_formats import format_date
from compiler.query.javascript import grouped, number_text
from compiler.query.values import Date, Duration, ExternalLink, Link, QueryError, Value, file_title

_CURRENCY_SIGNS = {
    "USD": "$",
    "EUR": "€",
    "GBP": "£",
    "JPY": "¥",
    "INR": "₹",
    "KRW": "₩",
    "ILS": "₪",
    "VND": "₫",
    "PHP": "₱",
    "CNY": "CN¥",
    "CAD": "CA$",
    "AUD": "A$",
    "NZD": "NZ$",
    "HKD": "HK$",
    "MXN": "MX$",
    "BRL": "R$",
    "TWD": "NT$",
}
_CURRENCY_DIGITS = {
    **dict.fromkeys("JPY KRW VND CLP ISK PYG UGX".split(), 0),
    **dict.fromkeys("BHD JOD KWD OMR TND".split(), 3),
}
# Each pattern of Markdown, with what stays of it. The bounds keep the time in proportion to the text.
_MARKUP = (
    (r"\[\[(?:[^|\[\]]{0,300}+\|)?([^\[\]]{0,300}+)\]\]", r"\1"),
    (r"(?m)^([ \t]*+)(?:[*+-]|\d++\.)[ \t]+", r"\1"),
    (r"<[^<>]*+>", ""),
    (r"!?\[([^\[\]]*+)\]\([^()]*+\)", r"\1"),
    (r"(?m)^ {0,3}(?:>|#{1,6} ) ?", ""),
    (r"(\*{1,3}+)(\S.{0,300}?)??(?<=\S)\1", r"\2"),
    (r"(?<!\w)(_{1,3}+)(\S.{0,300}?)??(?<=\S)\1(?!\w)", r"\2"),
    (r"(`{1,3}+|~{1,2}+)(.{1,300}?)\1", r"\2"),
)


def to_text(value: Value) -> str:
    """Return a value of a result as Markdown on one line."""
    return _text(value, in_utc=True, nested=False)


def to_string(value: Value) -> str:
    """Return plain data as `string()` does. Unlike `to_text`, this leaves a date in the zone that it was written in."""
    return _text(value, in_utc=False, nested=False)


def _text(value: Value, in_utc: bool, nested: bool) -> str:
    match value:
        case None:
            return "\\-"
        case str():
            return value
        case bool():
            return str(value).lower()
        case int() | float():
            return number_text(value)
        case Date(moment):
            has_time = moment.hour or moment.minute or moment.second
            pattern = "h:mm a - MMMM dd, yyyy" if has_time else "MMMM dd, yyyy"
            return format_date(moment.astimezone(UTC) if in_utc else moment, pattern)
        case Duration():
            return _duration_text(value)
        case Link(path, subpath, display, embed):
            target = (path + subpath).replace("|", "\\|")
            return f"{'!' if embed else ''}[[{target}|{display or link_title(value)}]]"
        case ExternalLink(url, display):
            return f"[{url if display is None else display}]({url})"
        case list():
            items = ", ".join(_text(item, in_utc, nested=True) for item in value)
            return f"[{items}]" if nested else items
        case Mapping():
            return "{ " + ", ".join(f"{key}: {_text(item, in_utc, nested=True)}" for key, item in value.items()) + " }"
    return str(value)


def link_title(link: Link) -> str:
    """Return what is shown for a link that has no text of its own."""
    return file_title(link.path) + (f" > {link.subpath[1:].removeprefix('^')}" if link.subpath else "")


def _duration_text(duration: Duration) -> str:
    parts = []
    for unit, amount in zip(dates.UNITS, dates.normalize(duration), strict=True):
        if amount:
            number = grouped(amount, 3).replace(",", "").rstrip("0").removesuffix(".")
            parts.append(f"{number} {unit[:-1] if number in ('1', '-1') else unit}")
    return ", ".join(parts)


def currency_text(amount: float, currency: str = "USD") -> str:
    """Return an amount of money as US English writes it."""
    code = currency.upper()
    if not (len(code) == 3 and code.isascii() and code.isalpha()):
        raise QueryError("a currency's code has three letters")
    digits = grouped(abs(amount), _CURRENCY_DIGITS.get(code, 2)) if abs(amount) < 1e300 else "∞"
    return ("-" if amount < 0 else "") + _CURRENCY_SIGNS.get(code, f"{code}\xa0") + digits


def without_markup(markdown: str) -> str:
    """Return a text without its links, emphasis and other common marks, as `display()` does."""
    for pattern, kept in _MARKUP:
        markdown = re.sub(pattern, kept, markdown)
    return markdown
