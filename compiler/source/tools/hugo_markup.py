"""Reads what a Hugo site says about its Markdown: Goldmark's settings, `params`, and which shortcodes hide text."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from compiler.source.tools.settings_files import plain

_FOLDERS = ("layouts/*shortcodes", "themes/*/layouts/*shortcodes")
_INNER = r"\.Inner(?:Deindent)?\b"
# What is in an HTML comment, under a false condition, or merely tested or thrown away, reaches no reader.
_NEVER_SHOWN = (
    rf"(?s)/\*.*?\*/|<!--.*?-->|\bif\s+false\b.*?\{{\{{-?\s*(?:end|else)\b|\$_\w*\s*:?=[^}}]*|\bif\s+{_INNER}"
)
_DEPENDS_ON_BUILD = (
    r"(?i)\b(?:IsServer|IsDevelopment|IsProduction|hugo\.Environment|BuildDrafts|getenv)\b"
    r"|<\w+[^<>]*(?:(?<![\w-])hidden(?=[\s>])(?![^<>=]*\")|display:\s*none)[^<>]*>\s*\{\{[^{}]*\.Inner"
)


def markdown_options(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return the dialect's options."""
    values = dict(_flattened(plain({key: settings.get(key) for key in ("markup", "params")}), ""))
    goldmark = {key.removeprefix("markup.goldmark."): value for key, value in values.items()}
    params = {key.removeprefix("params."): str(value) for key, value in values.items() if key.startswith("params.")}
    return {
        "features": {
            "emoji": settings.get("enableemoji") is True,
            "math": goldmark.get("extensions.passthrough.enable") is True or params.get("math") == "True",
            "highlights": goldmark.get("extensions.extras.mark.enable") is True,
        },
        "block_attributes": goldmark.get("parser.attribute.block") is True,
        "definition_lists": goldmark.get("extensions.definitionlist") is not False,
        "typographer": goldmark.get("extensions.typographer") is not False
        and goldmark.get("extensions.typographer.disable") is not True,
        "id_type": goldmark.get("parser.autoidtype") or goldmark.get("parser.autoheadingidtype"),
        "term_ids": goldmark.get("parser.autodefinitiontermid") is True,
        "params": params,
        "hiding": sorted(set(_hiding_shortcodes(settings["project"]))) if "project" in settings else [],
    }


def _flattened(value: object, key: str) -> Iterator[tuple[str, object]]:
    """Yield each single value with its dotted key in lower case."""
    if isinstance(value, dict):
        for name, each in value.items():
            yield from _flattened(each, f"{key}.{name.lower()}".lstrip("."))
    elif isinstance(value, str | int | float):
        yield key, value


def _hiding_shortcodes(project: Path) -> Iterator[str]:
    """Yield the site's shortcodes whose templates take the inner text, and do not always show it."""
    for folder in (folder for pattern in _FOLDERS for folder in project.glob(pattern)):
        for file in filter(Path.is_file, folder.rglob("*.*")):
            template = file.read_text(encoding="utf-8", errors="replace")
            if re.search(_INNER, template) and _may_hide(template):
                yield file.relative_to(folder).as_posix().partition(".")[0]


def _may_hide(template: str) -> bool:
    shown = re.sub(_NEVER_SHOWN, "", template)
    # A variable that is never used again keeps the text to itself.
    for assignment in re.finditer(rf"(\$\w+)\s*:?=[^}}]*?{_INNER}", shown):
        if len(re.findall(rf"{re.escape(assignment[1])}\b", shown)) == 1:
            shown = shown.replace(assignment[0], "")
    return not re.search(_INNER, shown) or bool(re.search(_DEPENDS_ON_BUILD, shown))
