"""A note's front matter as an object of a query."""

from collections.abc import Iterable, Sequence

from compiler.query.evaluation import Evaluator, Record
from compiler.query.fields import field_name
from compiler.query.values import Value
from compiler.query.wiki import Field


class FrontMatter(Record):
    """A page's front matter, with no text taken as a date, a duration or a link."""

    def __init__(self, evaluator: Evaluator, path: str) -> None:
        self._evaluator, self._path = evaluator, path

    def __getitem__(self, key: str) -> Value:
        fields = self.fields(key)
        return self.read(key, fields[-1].value) if fields else None

    def fields(self, key: str) -> Sequence[Field]:
        """Return the fields with exactly this key, if they may be read now."""
        fields = self._evaluator.wiki.fields(self._path, field_name(key))
        return fields and self._evaluator.visible([each for each in fields if each.key == key and not each.inline])

    def read(self, key: str, raw: object) -> Value:
        """Return the value of a key as a value of a query."""
        return self._evaluator.typed(raw, str)

    def names(self) -> Iterable[str]:
        return dict.fromkeys(field.key for field in self._evaluator.listable(self._path) if not field.inline)
