"""The theme's own words and dates in a language. A label is known by its English text."""

import re
from codecs import BOM_UTF8
from datetime import date
from functools import lru_cache

import msgspec

from compiler.engine.database import Input, Table
from compiler.errors import SettingsError
from compiler.settings import LANGUAGE_TAG
from compiler.site.writing import direction_of_language

LABELS = "labels/"  # in the theme, with a file for each language
_ENGLISH = "en"
_VALUE = r"\{(\w+)\}"
_TRADITIONAL_CHINESE = {"zh-tw", "zh-hk", "zh-mo"}

OwnLabels = dict[str, dict[str, str]]  # by language, and then by English text


class Labels(msgspec.Struct, frozen=True):
    """The labels that differ from English in one language. Templates call this as `label`."""

    language: str
    texts: dict[str, str] = {}
    for_scripts: dict[str, str] = {}  # the part of them that each page carries along

    def __call__(self, text: str, /, **values: object) -> str:
        """Return a label, with each `{name}` in it filled in."""
        translated = self.texts.get(text, text)
        return re.sub(_VALUE, lambda name: str(values.get(name[1], name[0])), translated) if values else translated

    @property
    def direction(self) -> str:
        """Return which way the language is written."""
        return direction_of_language(self.language)

    def date(self, moment: str) -> str:
        """Return the day of an ISO date as the language writes it."""
        return _written(moment[:10], self.language, "yMMMMd") or moment[:10]

    def month(self, year: int, month: int) -> str:
        """Return a month with its year, or nothing if the language has no form of its own."""
        return _written(date(year, month, 1).isoformat(), self.language, "yMMMM")

    def weekday(self, number: int) -> str:
        """Return the short name of a day, counted from Monday, or nothing if the language has none of its own."""
        return _written(date.fromisocalendar(2000, 1, number + 1).isoformat(), self.language, "E")


def _written(day: str, language: str, fields: str) -> str:
    if language == _ENGLISH:  # which has no one order for a date without a region
        return ""
    from babel import Locale, UnknownLocaleError
    from babel.dates import format_date, format_skeleton

    try:
        locale = Locale.parse(language, sep="-")
    except (UnknownLocaleError, ValueError):
        return ""
    when = date.fromisoformat(day)
    return format_date(when, "long", locale) if "d" in fields else format_skeleton(fields, when, locale=locale)


def labels_for(theme: Table[bytes], own: OwnLabels, language: str) -> Labels:
    """Return a language's labels. The owner's come before the theme's, and a region's before its language's."""
    tags = _general_to_specific(language)
    texts: dict[str, str] = {}
    for tag in tags:
        if tag != _ENGLISH and (file := theme.get(f"{LABELS}{tag}.toml")):
            texts |= _texts(file)
    for tag in tags:
        texts |= next((each for name, each in own.items() if name.lower() == tag), {})
    in_scripts = _tables(theme[f"{LABELS}{_ENGLISH}.toml"]).get("scripts", {}) if texts else {}
    return Labels(language, texts, {text: texts[text] for text in in_scripts if text in texts})


def page_language(theme: Table[bytes], own: Input[OwnLabels], typed: str) -> tuple[str, Labels | None]:
    """Return the language that a page's `lang` names, if it names one, and the labels in it, if there are any."""
    language = typed.replace("_", "-")
    if not (language and re.fullmatch(LANGUAGE_TAG, language)):
        return "", None
    labels = labels_for(theme, own.get(), language)
    return language, labels if labels.texts or _general_to_specific(language)[0] == _ENGLISH else None


def check_own_labels(theme: Table[bytes], own: OwnLabels) -> None:
    """Raise if the owner replaces a label that does not exist, or uses a value that it is not given."""
    for language, texts in own.items():
        known, table = _texts(theme[f"{LABELS}{_ENGLISH}.toml"]), f"wikic.toml: [site.labels.{language}]"
        for text, replacement in texts.items():
            if text not in known:
                from difflib import get_close_matches

                advice = "".join(f'; did you mean "{other}"?' for other in get_close_matches(text, known, 1))
                raise SettingsError(f'{table}: the theme has no label "{text}"{advice}')
            if strange := [name[0] for name in re.finditer(_VALUE, replacement) if name[0] not in text]:
                raise SettingsError(f'{table}: "{text}" has no value for {strange[0]}')


def _general_to_specific(language: str) -> list[str]:
    parts = language.lower().split("-")
    tags = ["-".join(parts[:count]) for count in range(1, len(parts) + 1)]
    return [tags[0], "zh-hant", *tags[1:]] if _TRADITIONAL_CHINESE.intersection(tags) else tags


def _texts(file: bytes) -> dict[str, str]:
    return {text: translated for table in _tables(file).values() for text, translated in table.items()}


@lru_cache(maxsize=32)
def _tables(file: bytes) -> dict[str, dict[str, str]]:
    try:
        return msgspec.toml.decode(file.removeprefix(BOM_UTF8), type=dict[str, dict[str, str]])
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise SettingsError(f"a file in templates/{LABELS} cannot be read: {error}") from None
