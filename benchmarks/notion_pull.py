"""Changes one word in each of many blocks in the tests' loopback Notion, and counts how many `wikic pull` brings home.

python -m benchmarks.notion_pull FOLDER [SEED] [BLOCKS]

The judge does not use wikic's own check. An edit is exact if the only difference that it makes to the files is that one
word, or that word in a label which a link or a callout has gained.
"""

import os
import random
import re
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import wikic
from tests.notion.people import type_over, words_in
from tests.notion.server import NotionServer
from tests.support.vault import Vault, files_in, git

NEW_WORD = r"zq[a-j]{3}"
# A label that repeats what was shown without it.
GAINED_LABEL = rf"\\?\|[^\[\]|]*{NEW_WORD}[^\[\]|]*(?=\]\])|(?<=\])([-+]?) {NEW_WORD}(?=\r?$)"


def is_exact(before: str, after: str, old_words: dict[str, str]) -> bool:
    """Tell whether undoing the edits on a line gives the line that it was."""
    candidates = (after, re.sub(GAINED_LABEL, lambda label: label[1] or "", after))
    return any(re.sub(NEW_WORD, lambda word: old_words[word[0]], each) == before for each in candidates)


def main(folder: str, seed: str = "1", blocks: str = "200") -> None:
    """Publish, edit, pull, apply the patch with git, and publish again."""
    chance = random.Random(int(seed))
    with tempfile.TemporaryDirectory() as scratch, NotionServer() as notion:
        os.environ.update(notion.environment)
        vault = Vault(Path(scratch, "wiki")).configure('[content]\npublish = "all"', notion.settings())
        shutil.copytree(folder, vault.content, dirs_exist_ok=True, copy_function=shutil.copyfile)
        vault.publish()
        kinds = ("paragraph", "heading", "bulleted", "numbered", "to_do", "quote", "callout", "toggle", "table", "code")
        texts = [each for page in notion.pages() for each in page.blocks if each.type.startswith(kinds)]
        old_words, edited = {}, {}
        for number, block in enumerate(chance.sample(list(filter(words_in, texts)), int(blocks))):
            run, word = chance.choice(words_in(block))
            new = "zq" + "".join("abcdefghij"[int(digit)] for digit in f"{number:03}")
            type_over(block, run, *word.span(), new)
            old_words[new], edited[new] = word[0], (block, block.text)

        before, started = files_in(vault.content), time.process_time()
        with wikic.open(vault.root) as project:
            pulled = project.pull()
        print(f"pull: {time.process_time() - started:.1f} CPU-seconds, the server's included")
        Path(scratch, "patch").write_bytes(pulled.patch.encode())
        git(vault.root, "apply", Path(scratch, "patch"))

        outcomes: dict[str, str] = {}
        for path, data in files_in(vault.content).items():
            pairs = zip(before[path].split(b"\n"), data.split(b"\n"), strict=True)
            for old, new in ((old.decode(), new.decode()) for old, new in pairs if old != new):
                verdict = "exact" if is_exact(old, new, old_words) else "wrong"
                outcomes |= dict.fromkeys(re.findall(NEW_WORD, new) or [new], verdict)
                if verdict == "wrong":
                    print(f"wrong in {path}:\n  - {old}\n  + {new}")
        for each in pulled.declined:
            outcomes |= dict.fromkeys(re.findall(NEW_WORD, each.text), "declined")
            print(f"declined: {each.path}:{each.line}: {each.reason}: {each.text[:150]!r}")
        print(dict(Counter(outcomes.get(word, "lost") for word in {*old_words, *outcomes})))

        conflicts = [problem for problem in vault.publish().problems if problem.severity == "error"]
        kept = sum(not block.in_trash and text == block.text for block, text in edited.values())
        with wikic.open(vault.root) as project:
            again = project.pull()
        print(f"publish: {len(conflicts)} errors, {kept} edited blocks as typed; a second pull finds {again.changes}")


if __name__ == "__main__":
    main(*sys.argv[1:])
