"""Apart from the code that finds it, which an unchanged build does not import."""

from msgspec import Struct


class Evidence(Struct, frozen=True, array_like=True, gc=False):
    """What one page says of one concept."""

    name: str
    text: str
