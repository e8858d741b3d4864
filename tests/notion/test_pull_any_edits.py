"""After random edits on both sides, a pull and a publish lose no one's words, and leave all other bytes alone."""

import random
import re
from itertools import count

import pytest

import wikic
from tests.notion.helpers import IS_LONG_RUN, errors
from tests.notion.people import add, retype

# Each W becomes a word that stands nowhere else, so the test can follow it. Each P is a private one.
BLOCKS = [
    *("W W W W.", "W **W W** W, *W*.", "W [[home|W W]] W %%P%% W", "W W\nW é中 W", "## W W", "W `W W` W ^P"),
    *("- W W\n- W W\n\t- W W", "- [ ] W W W", "> W W\n> W", "> [!note] W W\n> W W W", "<!-- P -->"),
    *("| W | W |\n|--|--|\n| W W | W |", "```js\nW(W);\n  W W\n```", "> [!private]\n> P", "W [W](https://a.org/P) W"),
]
WORD = r"\b[wpot]\d+\b"  # the first letter says who wrote it: o is for ours, and t for theirs


def words(text):
    return re.findall(WORD, text)


class Note:
    def __init__(self, path, chance, numbers):
        self.path, self.chance, self.fresh = path, chance, lambda who: f"{who}{next(numbers)}"
        text = "\n\n".join(chance.choices(BLOCKS, k=6)) + chance.choice(["", "\n"])
        text = re.sub("[WP]", lambda mark: self.fresh(mark[0].lower()), text)
        self.newline = chance.choice(["\n", "\r\n"])
        self.text = chance.choice(["", "\ufeff"]) + text.replace("\n", self.newline)
        self.ours, self.theirs, self.added = set(), set(), set()  # the words that each side took away, and all new ones
        self.replaced = {}  # by each of our words, the one whose place it took
        self.touched = set()  # the words of the blocks that were edited in Notion

    def edit_here(self):
        word, new = self.chance.choice(re.findall(r"\bw\d+\b", self.text)), self.fresh("o")
        self.added.add(new)
        if self.chance.random() < 0.25:
            self.text += f"{self.newline * 2}{new} and more{self.newline}"
        else:
            self.text = re.sub(rf"\b{word}\b", new, self.text)
            self.ours.add(word)
            self.replaced[new] = word

    def edit_there(self, notion, page):
        blocks = [block for block in page.blocks if re.search(r"\bw\d", block.text)]
        block, new, how = self.chance.choice(blocks), self.fresh("t"), self.chance.random()
        word = self.chance.choice(re.findall(r"\bw\d+\b", block.text))
        if how < 0.15 and not (block.live or block.type == "table_row" or re.search(r"\bt\d", block.text)):
            notion.person_trashes(block)
            self.theirs.update(words(block.text))
        elif how < 0.35 and block.type != "table_row":
            add(notion, self.chance.choice(["paragraph", "bulleted_list_item", "quote"]), f"{new} *[new]*", after=block)
            self.added.add(new)
            return
        else:
            keeps = how < 0.6
            retype(block, word, f"{word} {new}" if keeps else new)
            self.added.add(new)
            self.theirs.update([] if keeps else [word])
        self.touched.update(words(block.text), [word])


@pytest.mark.parametrize("seed", range(40 if IS_LONG_RUN else 1))
def test_no_words_are_lost_and_other_bytes_stay(vault, notion, publish, seed):
    chance, numbers = random.Random(seed), count(1000)
    notes = [Note(f"n{number}.md", chance, numbers) for number in range(12)]
    publish({"home.md": "home"} | {note.path: note.text for note in notes})
    for note in notes:
        for _ in range(3):
            note.edit_there(notion, notion.page(note.path[:-3]))
            note.edit_here()
    vault.write({note.path: note.text for note in notes})

    with wikic.open(vault.root) as project:
        pulled = project.pull(apply=True)
    conflicts = {path for _, path in errors(vault.publish())}

    declined = {each.path for each in pulled.declined}
    assert conflicts <= declined and pulled.changes > len(notes)
    for note in notes:
        text = (vault.content / note.path).read_bytes().decode()
        there = words(" ".join(notion.page(note.path[:-3]).texts))
        assert set(words(note.text)) - set(words(text)) <= note.theirs | set(re.findall(r"[\^/](p\d+)", note.text))
        assert note.added <= {*words(text), *there} and len(there) == len(set(there))
        assert not any(word.startswith("p") for word in there)
        lines = iter(text.removeprefix("\ufeff").split(note.newline))
        old_lines = note.text.removeprefix("\ufeff").split(note.newline)
        published = {line: {note.replaced.get(word, word) for word in words(line)} for line in old_lines}
        untouched = [line for line in old_lines if published[line] and not published[line] & note.touched]
        assert all(line in lines for line in untouched), (note.text, text)
        assert text.startswith("\ufeff") == note.text.startswith("\ufeff")
        assert text.count("\n") == text.count(note.newline)
        if note.path in declined:
            assert note.ours & note.theirs, [each for each in pulled.declined if each.path == note.path]
        else:
            assert there == [word for word in words(text) if not word.startswith("p")]
            assert note.added <= set(there) and not (note.ours | note.theirs) & set(there)
