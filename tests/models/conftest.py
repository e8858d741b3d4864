import pytest

from tests.support.notes import long_note

TOPICS = "apples bridges comets dunes engines ferries glaciers harbours islands jetties kites lagoons".split()


@pytest.fixture
def notes(vault):
    """A function that writes so many notes, each worth a summary."""
    return lambda count: vault.write({f"{topic}.md": long_note(topic, 1) for topic in TOPICS[:count]})
