"""A project of toy steps over a table of texts. A text is words, and a word that starts with @ names another text."""

from contextlib import closing, contextmanager

from compiler.engine.database import IndexSpec
from compiler.engine.runner import Engine
from compiler.engine.step import Step
from compiler.engine.store import Cache, SavedCache
from compiler.progress import Progress

BY_WORD = IndexSpec("by word", int, lambda _, words: {word: words.count(word) for word in words})

WORDS = Step("words", list[str], BY_WORD)
SIZE = Step("size", int)
TOTAL = Step("total", int)
USERS = Step("users", dict[str, int])


def split(lower_case: bool, text: str) -> list[str]:
    return (text.lower() if lower_case else text).split()


@contextmanager
def run(folder, *, force=(), dry=False, plugins=None):
    """Open an engine as a build does, and commit however the run ends."""
    cache = Cache(folder, plugins) if dry else SavedCache(folder, plugins)
    with closing(cache), closing(Engine(cache, Progress(), force.__contains__)) as engine:
        try:
            yield engine
        finally:
            engine.close()
            engine.database.commit()


def store_texts(engine, texts):
    table = engine.database.table("text", str)
    table.put_all(dict.fromkeys(table.keys()) | texts)
    return table


def run_steps(engine, texts, *, lower_case=False, bonus=0, before_total=lambda name: None, in_workers=False):
    """Run every toy step, and return all results by step."""
    names, table = sorted(texts), store_texts(engine, texts)
    bonus = engine.input("bonus", bonus)

    def total(name):
        """Add up the sizes of the texts that this one names. A missing one is worth the bonus."""
        before_total(name)
        sizes = [size.get(word[1:]) for word in words[name] if word.startswith("@")]
        return sum(bonus.get() if each is None else each for each in sizes)

    words = engine.run(WORDS, names, table.__getitem__, split, settings=lower_case, in_workers=in_workers)
    size = engine.derive(SIZE, names, lambda name: len(words[name]))
    totals = engine.derive(TOTAL, names, total, in_workers=in_workers)
    by_word = words.index(BY_WORD)
    users = engine.derive(USERS, by_word.keys(), by_word.__getitem__)
    return {table.name: contents(table) for table in (words, size, totals, users)}


def build(folder, texts, *, force=(), dry=False, plugins=None, **options):
    """Return the results, and by step the subjects that ran with their causes."""
    with run(folder, force=force, dry=dry, plugins=plugins) as engine:
        return run_steps(engine, texts, **options), engine.ran


def clean(texts, **options):
    return build(None, texts, dry=True, **options)[0]


def contents(table):
    return {key: table[key] for key in table.keys()}


def subjects(ran):
    return {step: sorted(causes) for step, causes in ran.items() if causes}
