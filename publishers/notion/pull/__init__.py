"""Turns what people changed in Notion into changes to the notes, for `wikic pull`.

This is the route of one sentence that someone fixed in Notion:

1.  `Puller.pull` (page.py) reads the page back, and pairs its blocks with those that the note gives now (pairing.py).
2.  The block no longer has the hash that the log keeps. `find_base` (words.py) works out the text that had that hash,
    from the two texts at hand or from the note's commits (intake.py). `merge` joins both sides' changes word by word.
3.  text_edits.py proposes ways to write the result into the note's lines. block_edits.py does so for whole blocks, and
    header_edits.py for titles and properties. markup.py writes a person's text so that it stays text.
4.  No proposal is trusted. `Drafts` (drafts.py) compiles and lowers the changed note in memory, and the first proposal
    that gives exactly the wanted page, and changes nothing else about the note, is kept.

A later publish asks `Intake` (intake.py) whether a person's edit is in the notes by now, and so is no conflict.
"""
