"""The cache keeps a long list of pages with its last edits beside it, which no small wiki sets off."""

import random

from tests.support.vault import files_in


def note(chance):
    return f"[[hub]] in {chance.choice(['rain', 'snow'])}, #t{chance.randrange(2)} [[n{chance.randrange(230)}]]"


def test_lists_that_grow_and_shrink_by_a_few_pages_at_a_time_equal_a_clean_build(vault):
    chance, names = random.Random(1), [f"f/n{number}.md" for number in range(230)]
    vault.write({"hub.md": "Hub."})
    present = []
    for wanted in (45, 55, 60, 198, 203, 199, 70, 52, 40, 0):
        come = chance.sample(sorted(set(names) - set(present)), max(wanted - len(present), 0) + 3)
        go = chance.sample(present + come, len(present) + len(come) - wanted)
        present = sorted({*present, *come} - set(go))
        vault.write({name: note(chance) for name in come + present[:3]}).build()
        report = vault.write(dict.fromkeys(go)).build()
        assert report.pages == wanted + 1
        assert ("All pages that link here" in vault.html("hub")) == (wanted > 200)
        if wanted in (55, 203, 52, 0):
            assert files_in(vault.site) == vault.clean_build()
            assert report.problems == vault.clean_problems
