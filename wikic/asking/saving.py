"""Writes an answer as a draft note, in which nothing that the model wrote can be taken for syntax."""

import re
from urllib.parse import unquote

import msgspec

from compiler.engine.filesystem import write_whole
from compiler.models.concepts import as_text, link_to
from compiler.search.passages import Passage
from compiler.settings import Settings
from wikic.importing.notes import free_file, plain_title
from wikic.review import editable

_FOLDER = "answers"
# It is the note's first paragraph, so that it also stands wherever the note's opening is shown.
_LABEL = "*A model wrote this answer from passages of the pages under Sources. It may be wrong.*"


def save_answer(settings: Settings, question: str, text: str, sources: list[Passage]) -> str:
    """Write the note, unless the very same one is there, and return its path in the content folder."""
    title = msgspec.json.encode(plain_title(question)).decode()
    lines = [_escaped(" ".join(line.split())) for line in text.splitlines() if line.strip()]
    links = (link_to(each.label, each.path, unquote(each.url.partition("#")[2])) for each in sources)
    listed = "\n".join(f"{number}. {link}" for number, link in enumerate(links, 1))
    body = editable("\n\n".join([_LABEL, *lines, "## Sources", listed]))
    data = f"---\ndraft: true\ntitle: {title}\n---\n\n{body}\n".encode()

    folder = settings.content_folder / _FOLDER
    folder.mkdir(exist_ok=True)
    same_size = (file for file in sorted(folder.glob("*.md")) if file.is_file() and file.stat().st_size == len(data))
    file = next((file for file in same_size if file.read_bytes() == data), None)
    if file is None:
        write_whole(file := free_file(folder, question), data)
    return f"{_FOLDER}/{file.name}"


def _escaped(line: str) -> str:
    """Escape all punctuation, but leave a citation's brackets readable in an editor."""
    return re.sub(r"&#91;(\d+)&#93;", r"\\[\1\\]", as_text(line))
