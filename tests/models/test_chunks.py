"""What is embedded: all of the text, in pieces that fit the model and stay put."""

from hypothesis import given
from hypothesis import strategies as st

from compiler.models.chunks import pieces
from tests.support.notes import paragraph


@given(st.text("ab .\n語。🙂", max_size=400), st.integers(4, 60))
def test_pieces_lose_nothing_and_fit(text, most_bytes):
    cut = list(pieces(text, most_bytes))
    assert "".join(cut) == text
    assert all(len(piece.encode()) <= most_bytes for piece in cut)


def test_insertion_anywhere_in_a_long_list_changes_few_pieces():
    items = [f"{paragraph('items', number)}\n" for number in range(200)]
    before = set(pieces("".join(items), 1000))
    changed = [
        len(set(pieces("".join([*items[:at], f"New item {at}.\n", *items[at:]]), 1000)) - before) for at in range(200)
    ]
    assert max(changed) <= 3
    assert sum(changed) < 1.3 * len(changed)


def test_paragraph_of_under_two_chunks_is_cut_once():
    for start in range(30):
        assert len(list(pieces(" ".join(paragraph("x", start + number) for number in range(9)), 1000))) == 2


def test_chunks_carry_their_heading_within_the_limit(vault, models):
    text = f"## {'Long heading ' * 20}\n\n{'語' * 400}\n\n## Lonely\n"
    vault.write({"a.md": text}).configure(models.embedding_table(more="chunk_bytes = 200")).build()
    assert max(len(chunk.encode()) for chunk in models.chunks) <= 200
    assert all(chunk.startswith("Long heading") for chunk in models.chunks[:-1])
    assert models.chunks[-1] == "Lonely"
