"""What wikic keeps of a note's front matter. The rest is dropped here."""

from msgspec import Struct

from compiler.problems import Reporting

MAX_TAG_CHARACTERS = 200  # each level of a nested tag gets a page


class Metadata(Struct, frozen=True, gc=False, omit_defaults=True):
    title: str = ""
    description: str = ""
    tags: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    permalink: str = ""
    cover: str = ""
    css_classes: tuple[str, ...] = ()
    created: str = ""  # an ISO date, or date and time
    updated: str = ""
    properties: tuple[tuple[str, tuple[str, ...]], ...] = ()  # those listed in the settings, in that order


class Header(Reporting, gc=False, omit_defaults=True):
    metadata: Metadata = Metadata()
    # Every value typed for a key that bears on privacy; more than one where a key is repeated.
    switches: dict[str, list[str]] = {}
    withheld: str = ""  # why the header cannot say whether the note is public
    unused_keys: tuple[str, ...] = ()
    lines: dict[str, int] = {}  # for messages: where each switch stands, and each value that can name a page or file
