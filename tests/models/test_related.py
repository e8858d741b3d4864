"""Related pages stay put, and equal those of a clean build."""

import random
import shutil

from tests.models.rehearsing import rehearsed


def lists(vault):
    def read(wiki):
        neighbours = wiki.enrichment.embeddings.neighbours
        return {path: (wiki.enrichment.related(path), neighbours.get(path)) for path in wiki.pages.paths}

    return rehearsed(vault, read)


def test_edit_recomputes_only_the_lists_near_it(vault, models):
    families = {"a": "apple pear plum", "b": "bridge tunnel road", "c": "comet planet moon"}
    vault.write({f"{name}{n}.md": f"{text} " * 3 + f"x{n}" for name, text in families.items() for n in range(8)})
    vault.configure(models.embedding_table()).build()
    assert all(other[0] == path[0] for path, (related, _) in lists(vault).items() for other in related)
    assert vault.build().steps["related"].ran == 0
    assert vault.write({"a0.md": "apple pear plum plum"}).build().steps["related"].ran == 8


def test_a_rare_shared_word_outweighs_a_common_one(vault, models):
    common = "garden " * 4
    vault.write({f"common{n}.md": f"{common} x{n}" for n in range(6)})
    vault.write({"own.md": f"{common} quince", "rare.md": "garden quince"}).configure(models.embedding_table()).build()
    related, near = lists(vault)["own.md"]
    assert list(near.cosines)[-1] == "rare.md"
    assert related == [*list(near.cosines)[:4], "rare.md"]


def test_an_unlisted_page_is_related_to_no_other(vault, models):
    vault.write({"a.md": "apple pear", "b.md": "apple pear plum", "quiet.md": "---\nunlisted: true\n---\napple pear"})
    vault.configure(models.embedding_table()).build()
    related = {path: related for path, (related, _) in lists(vault).items()}
    assert related == {"a.md": ["b.md"], "b.md": ["a.md"], "quiet.md": ["a.md", "b.md"]}


def test_any_changes_end_as_a_clean_build_would(vault, models):
    chance = random.Random(1)

    def text():
        """From few words, so that full lists, ties and empty pages all occur."""
        return " ".join(chance.choices("apple bridge comet dune engine".split(), k=chance.randrange(5)))

    vault.write({f"{number}.md": text() for number in range(70)}).configure(models.embedding_table()).build()
    for _ in range(6):
        present = sorted(file.name for file in vault.content.iterdir())
        gone, moved, *edited = chance.sample(present, chance.randint(2, 4))
        vault.move(moved, f"{chance.randrange(1000)}-{moved}")
        vault.write({gone: None, f"{chance.randrange(1000)}.md": text()} | {path: text() for path in edited}).build()
        incremental = lists(vault)
        shutil.move(vault.state / "cache", vault.root / "kept")
        assert lists(vault) == incremental
        shutil.move(vault.root / "kept", vault.state / "cache")
