"""Values as Bases prints them."""

from collections.abc import Mapping

from compiler.query.bases.moments import rough_length
from compiler.query.javascript import number_text
from compiler.query.values import Date, Duration, ExternalLink, File, Html, Icon, Image, Link, Value


def to_text(value: Value) -> str:
    """Return plain data as `toString()` does. Null is empty."""
    match value:
        case None:
            return ""
        case str():
            return str(value)
        case bool():
            return str(value).lower()
        case int() | float():
            return number_text(value)
        case Date(moment, has_time):
            return moment.replace(tzinfo=None).isoformat(timespec="seconds") if has_time else moment.date().isoformat()
        case Duration():
            return rough_length(value)
        case Link(display=display):
            return f"[[{target_of(value)}{'' if display is None else '|' + display}]]"
        case Image(source):
            return f"![]({source})" if isinstance(source, str) else f"!{to_text(source)}"
        case ExternalLink(text) | File(text) | Html(text) | Icon(text):
            return text
        case list():
            return ", ".join(map(to_text, value))
        case Mapping():
            return "{" + ", ".join(f"{key}: {to_text(item)}" for key, item in value.items()) + "}"
    return str(value)


def target_of(link: Link) -> str:
    """Return a link's target as it was written."""
    return link.path + link.subpath if link.written is None else link.written
