"""A claim, left at a remote place, to be its only writer for a while."""

import time

from msgspec import Struct

LEASE_SECONDS = 600


class Lease(Struct, frozen=True):
    holder: str  # random, so that it says nothing about the machine
    expires: int  # in seconds since 1970

    @property
    def seconds_left(self) -> float:
        return self.expires - time.time()
