"""How long work makes itself seen."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Progress:
    """Shows nothing. The command line has a subclass that draws."""

    @contextmanager
    def track(self, label: str, total: int) -> Iterator[Callable[[int], None]]:
        """Yields a function to call with the number of items just finished."""
        yield lambda _: None

    def say(self, message: str) -> None:
        """Tells the user something that is no problem."""
