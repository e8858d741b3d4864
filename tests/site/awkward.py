"""A small wiki with what is hard to show well: wide and coloured things, other scripts, long pages and deep folders."""


def filler(name, count=25):
    return "".join(f"{name} paragraph {number}. {'More words follow. ' * 12}\n\n" for number in range(count))


def diagram(source):
    return f"```mermaid\n{source}\n```\n\n"


SECTIONS = "".join(f"## Section {number}\n\n{filler('Its', 1)}" for number in range(45))
ITEMS = "".join(f"{number}. Item {number}{' ^here' * (number == 25)}\n" for number in range(1, 31))
TABLE = (
    "| 項目 | 説明 | 初期値 | 備考 | 可 |\n|---|---|---|---|---|\n|" + " ノートの表示方法を切り替えます |" * 4 + " ○ |"
)

NOTES = {
    "index.md": "[[Long#^here|item]], [[Long#^folded|folded]] and [[#Below|section]].\n\n## Below\n\nOn this page.",
    "Long.md": (
        f"{ITEMS}\n> [!note]- Shut\n> First.\n>\n> Within the fold. ^folded\n\n{SECTIONS}"
        f"> [!tip]- Far down\n> See [[Target]].\n\n![[Part]]\n\n{filler('Late', 6)}## Last but one\n\n## Last\n"
    ),
    "Part.md": "## Embedded heading\n\nText.",
    "Target.md": "Linked from far down.",
    "One/Notes.md": "---\ntags: [same]\ndescription: What one is about.\n---\nFirst words. [[Target]]",
    "Two/Notes.md": "---\ntags: [same]\n---\nOther words. [[Target]]",
    "One/Second level/Third.md": "Deep.",
    **{f"Many/Page {number}.md": "Text." for number in range(40)},
    f"{'Unbroken' * 8}/Wide.md": (
        f'```\n{"word " * 30}end\n```\n\n<div style="width: 900px">Wide.</div>\n\n'
        '> [!note]\n> <div style="min-width: 900px">Wider.</div>\n\n- a\n  - b\n    - c\n      - ![[sound.mp3]]\n\n'
        f"{TABLE}\n"
    ),
    "sound.mp3": "not really sound",
    "Colours.md": (
        '![[black.svg]] <mark style="background-color:#FFF3A3">marked</mark> <span style="color:black">black</span>\n\n'
        "> [!tip]\n> A tip.\n\n- English item\n- Obsidian هو تطبيق لتدوين الملاحظات\n"
    ),
    "black.svg": '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="40"><circle r="35"/></svg>',
    "Diagrams.md": (
        diagram("graph LR\n" + " --> ".join(f"Step{number}" for number in range(12)))
        + diagram('pie\n"A": 3\n"B": 2\n"C": 1')
        + diagram("gantt\nsection Build\nDig :done, 2024-01-01, 9d\nSow :active, 9d\nReap :crit, 9d\nRest :9d")
        + diagram("graph LR\nA -->")
    ),
    "Obsidian هو تطبيق.md": "هذه فقرة عربية طويلة عن الحديقة وأشجارها.\n\nIt ends here.\n\n## مقدمة\n\n[[Target]]",
    "検索.md": "## 概要\n\n東京都内主要駅周辺再開発計画の環境影響評価報告書提出期限延長申請手続。[[Target]]",
}
