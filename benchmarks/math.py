"""Judges wikic's formulas against MathJax 3, which Obsidian uses, and against KaTeX, which Notion uses.

npm install --prefix JUDGES mathjax-full@3 katex
python -m benchmarks.math JUDGES FOLDER... [--show N] [--gallery FILE]

A formula counts as drawn only if it has the same visible characters as MathJax's, in the same order and the same
alphabets, and the same number of rows. Accents and lines are not compared.
The gallery is a page that sets the hardest formulas beside MathJax's.
"""

import argparse
import json
import re
import subprocess
import unicodedata
from collections import Counter
from html import escape, unescape
from pathlib import Path
from xml.etree.ElementTree import Element, fromstring

from compiler.document.page import Note, Syntax
from compiler.markdown.parser import parse
from compiler.site.assets import MATH_STYLES, math_font_file
from compiler.site.theme import DEFAULT_THEME
from compiler.source.front_matter_syntax import split

# Characters that look alike, or are the same mark at another width. The first of each stands for the rest.
ALIKE = "-−– |∣ ‖∥ ⋅·∙•⬝ *∗ \\∖ '′’ \"” `‘ ~∼ →⟶ ←⟵ ↔⟷ ∅⌀ ⊥⟂ ⊨⊧ △▵ ◁◃ ▷▹ (⟮ )⟯ ℏħ ∘°◦ ⋄◇◊ □◻ ■◼ ○◯ ⪯≼ ⪰≽ :∶"
SAME = {ord(each): group[0] for group in ALIKE.split() for each in group[1:]}
SAME |= {ord("⋯"): "...", ord("…"): "...", ord("∥"): "||", ord("‖"): "||"}
COMPOSITES = {"⋅": ".", "↽--⇀": "⇌", "⧸": ""}  # the slashes of negations are counted instead
ALPHABETS = {"BOLD": "bold", "DOUBLE-STRUCK": "double", "SCRIPT": "script", "FRAKTUR": "fraktur", "BLACK-": "fraktur"}
# An accent, line or brace over or under something is a character in one program and a border in the other.
MARKS = set("^ˆ~˜¯‾_―˙¨ˇ˘´`ˊˋ˚→←↔⏞⏟⎴⎵⏜⏝⌢⌣.")


def formulas_of(folder):
    """Yield the formulas of each note, as the parser has typeset them."""
    preamble = file.read_text() if (file := folder / "preamble.sty").exists() else ""
    for path in sorted(folder.rglob("*.md")):
        text = path.read_text("utf-8-sig", errors="replace")
        if "$" in text and not path.name.endswith(".excalidraw.md"):
            tokens = parse(Syntax(), Note(split(text).body, preamble=preamble)).tokens
            every = [each for token in tokens for each in (token, *(token.children or ()))]
            yield preamble, [token.meta["formula"] for token in every if "formula" in token.meta]


def content(mathml):
    """Return the visible characters of MathML, each letter with its alphabet, and its number of further rows."""
    root = fromstring("<math>" + re.sub(r'&ApplyFunction;| xmlns="[^"]*"', "", mathml) + "</math>")
    tables = [[row for row in table if "".join(characters(row))] for table in root.iter("mtable")]
    breaks = sum(each.get("linebreak") == "newline" for each in root.iter("mspace"))
    text = "".join(characters(root))
    for composite, single in COMPOSITES.items():
        text = text.replace(composite, single)
    slashes = len(re.findall('[\u0338⧸]|class="not"', unicodedata.normalize("NFD", unescape(mathml))))
    return text + "⧸" * slashes, sum(max(len(rows) - 1, 0) for rows in tables), breaks


def characters(element):
    children = list(element)
    if element.tag == "mphantom":
        return
    if element.tag == "mlabeledtr":
        children = [*children[1:], children[0]]
    if element.tag == "munder" and "↽" in "".join(children[0].itertext()):
        arrow, above = next(children[0].iter("mover"), (children[0], Element("none")))
        children = [arrow, children[1], above]  # mhchem adds the labels of this arrow one at a time
    elif element.tag in ("mover", "munder") and set("".join(characters(children[1]))) <= MARKS:
        children = children[:1]
    for typed in element.text or "":
        style = element.get("mathvariant", "") + re.sub("SU(B|PER)SCRIPT", "", unicodedata.name(typed, ""))
        plain = typed if typed in MARKS else unicodedata.normalize("NFKD", typed)
        for character in plain.translate(SAME):
            if unicodedata.category(character)[0] not in "ZCM":
                alphabets = {name for word, name in ALPHABETS.items() if word in style.upper()}
                is_styled = alphabets and character.isascii() and character.isalpha() and element.tag != "mtext"
                yield f"{character}[{' '.join(sorted(alphabets))}]" if is_styled else character
    for child in children:
        yield from characters(child)


def verdict(formula, judged):
    if formula.mathml is None:
        return "warned" if judged["mathml"] else "refused by both"
    if not judged["mathml"]:
        return "drawn, though MathJax refuses it"
    (ours, our_rows, _), (theirs, rows, breaks) = content(formula.mathml), content(judged["mathml"])
    # MathJax 3 notes a bare line break and does not make it. wikic makes it.
    return "drawn" if ours == theirs and rows <= our_rows <= rows + breaks else "differs"


def judge(judges, request):
    script = Path(__file__).with_suffix(".cjs")
    result = subprocess.run(
        ["node", script, judges], input=json.dumps(request), stdout=subprocess.PIPE, text=True, check=True
    )
    return json.loads(result.stdout)


def write_gallery(file, judges, cases):
    """Choose formulas so that each adds as many commands as it can to those before it."""
    commands = {case[1].tex: set(re.findall(r"\\(?:begin\{\w+|[a-z]{4,})", case[1].tex)) for case in cases}
    short, seen, rows = [case for case in cases if len(case[1].tex) < 330 and case[1].mathml], set(), []
    for _ in range(40):
        preamble, formula = max(short, key=lambda case: len(commands[case[1].tex] - seen))
        short.remove((preamble, formula))
        seen |= commands[formula.tex]
        note = {"preamble": preamble, "formulas": [{"tex": formula.tex, "display": True, "svg": True}]}
        theirs = judge(judges, [note])[0][0]["svg"]
        ours = f'<div class="math"><math display="block">{formula.mathml}</math></div>'
        rows.append(f'<tr title="{escape(formula.tex)}"><td>{len(rows) + 1}<td>{ours}<td>{theirs}')
    styles = (DEFAULT_THEME / MATH_STYLES).read_text().replace(math_font_file().name, math_font_file().as_uri())
    table = f'<table border style="width:100%;border-collapse:collapse">{"".join(rows)}</table>'
    file.write_text(f'<!doctype html><meta charset="utf-8"><style>{styles}</style>{table}')


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("judges", type=Path)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--show", type=int, default=0, help="how many formulas of each kind of fault to print")
    parser.add_argument("--gallery", type=Path)
    arguments = parser.parse_args()
    seen, notes = set(), []
    for preamble, formulas in (note for folder in arguments.folders for note in formulas_of(folder)):
        fresh = {
            each.tex: each
            for each in formulas
            if each.tex not in seen or re.search(r"\\(re)?new|\\def|\\let|\\Decl|\\require", each.tex)
        }
        seen.update(fresh)
        notes.append((preamble, list(fresh.values())))
    request = [
        {
            "preamble": preamble,
            "formulas": [
                {"tex": each.tex, "display": each.is_display, "block": each.is_block}
                | ({"katex": each.for_katex(), "github": each.for_github()} if each.mathml else {})
                for each in formulas
            ],
        }
        for preamble, formulas in notes
    ]
    counts, drawn = Counter(), []
    for (preamble, formulas), answers in zip(notes, judge(arguments.judges, request), strict=True):
        for formula, judged in zip(formulas, answers, strict=True):
            kind = verdict(formula, judged)
            faults = {f"refused by {name}": judged[name] for name in ("KaTeX", "GitHub") if judged.get(name)}
            if kind == "differs":
                faults[kind] = f"{content(formula.mathml)}, and MathJax has {content(judged['mathml'])}"
            elif kind == "warned":
                faults[kind] = formula.warning
            elif kind == "drawn":
                drawn.append((preamble, formula))
            counts.update({kind, *faults})
            for name, detail in faults.items():
                if counts[name] <= arguments.show:
                    print(f"{name}: {formula.tex[:300]!r}\n    {detail[:400]}")
    accepted = counts["drawn"] + counts["differs"] + counts["warned"]
    print(
        f"Of {len(seen):,} distinct formulas MathJax accepts {accepted:,}; {counts['drawn'] / accepted:.2%} are drawn"
    )
    for name, number in counts.most_common():
        print(f"{number:8,}  {name}")
    if arguments.gallery:
        write_gallery(arguments.gallery, arguments.judges, drawn)


if __name__ == "__main__":
    main()
