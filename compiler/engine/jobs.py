"""A job is one subject's work with all that it needs, so that any process can do it."""

from collections.abc import Callable, Iterator
from functools import cache
from types import GenericAlias
from typing import Any, NamedTuple, get_type_hints

from msgspec import Raw
from msgspec.msgpack import Decoder

from compiler.engine.hashing import encode


class Job(NamedTuple):
    """The encoded inputs of one subject's work, and their fingerprint."""

    key: str
    inputs: bytes


Jobs = dict[str, Job]  # by subject
JobsFor = Callable[[Iterator[str]], tuple[int, Jobs]]  # takes some of the subjects, and says how many


class Task(NamedTuple):
    """All that a worker needs to do a step's jobs. It must be possible to pickle."""

    work: Callable[[Any, Any], Any]
    settings: object
    send: Callable[[dict[str, Any]], dict[str, Any]]  # gets a batch's products in the process that made them
    sent: type[Any]  # the type of what `send` returns for each subject
    seconds_each: float = 0  # as the step estimates

    def do(self, jobs: Jobs) -> dict[str, Any]:
        """Do the jobs in this process, and return what `send` makes of their products."""
        decode = _decoder_of_inputs(self.work).decode
        return self.send({subject: self.work(self.settings, decode(job.inputs)) for subject, job in jobs.items()})

    def do_for_reply(self, jobs: Jobs) -> bytes:
        """Do the jobs in a worker. Pickle would be several times slower for products of many small objects."""
        return encode(self.do(jobs))

    def decode(self, reply: bytes | Raw) -> dict[str, Any]:
        """Return the products in a worker's reply."""
        products: dict[str, Any] = Decoder(GenericAlias(dict, (str, self.sent))).decode(reply)
        return products


@cache
def _decoder_of_inputs(work: Callable[[Any, Any], Any]) -> "Decoder[Any]":
    _, inputs, _ = get_type_hints(work).values()
    return Decoder(inputs)


class Batch(NamedTuple):
    """Some subjects whose work is done."""

    subjects: int  # including those that needed no job
    jobs: Jobs
    products: dict[str, Any]
