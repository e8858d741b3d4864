"""An Excalidraw drawing is shown as its exported image, or drawn plainly."""

import re
from xml.etree import ElementTree

from tests.canvas.boards import drawing, scene, words
from tests.support.vault import files_in

# From lz-string 1.5.0: a text "Packed 日本 😀", and a deleted one.
PACKED = (
    "N4IgpgNmC2YHYBcDOIBcBtUCCeAHMaICYAHgiADRGnmogAKAhgMYDWYAJgASCnpoDTmXQLwbgAD2QAXwpY8BOsTKVq8ugGUAogGEASqoAqCg\n\n"
    "JZIAIpDDEOaBACcArmDEBdMUA==="
)
EXPORT = "<svg><!-- payload-start -->SECRET<!-- payload-end --><text>Exported</text></svg>"


def pictures(vault):
    sources = re.findall(r'<img src="([^"]+)"', vault.article(""))
    return ["".join(ElementTree.parse(vault.site / source).getroot().itertext()).strip() for source in sources]


def test_each_form_of_drawing_becomes_an_image(vault):
    files = {
        "index.md": "![[a.excalidraw]]\n\n![[b|200]]\n\n![[c.excalidraw]] ![[d.excalidraw]]\n\n![[e]] [[b]]",
        "a.excalidraw.md": drawing(scene(words("<script> & co", strokeColor='"><a'))).replace("\n", "\r\n"),
        "b.md": drawing(PACKED, language="compressed-json"),
        "c.excalidraw": scene(words("Bare"), {"type": "image", "fileId": "elsewhere"}),
        "d.excalidraw.md": drawing(
            scene(words("Plain"), {"type": "image", "fileId": "f" * 40}), f"{'f' * 40}: $$x^2$$"
        ),
        "d.excalidraw.svg": EXPORT,
        "e.md": drawing("{ cut short"),
    }
    report = vault.write(files).build()
    assert pictures(vault) == ["<script> & co", "Packed 日本 😀", "Bare", "Exported"]
    assert [(each.line, each.code) for each in report.problems] == [(5, "unsupported"), (7, "withheld-attachment")]
    assert report.pages == 1 and "SECRET" not in repr(files_in(vault.site))

    vault.write({"d.excalidraw.svg": None, "c.excalidraw": scene(words("New")), "b.svg": EXPORT}).build()
    assert pictures(vault) == ["<script> & co", "Exported", "New", "Plain\nx^2"]
    assert files_in(vault.site) == vault.clean_build()


def test_a_note_that_a_drawing_embeds_is_not_shown_through_it(vault):
    copied = scene(words("Own"), words("SECRET", rawText="![[diary#^a]]"))
    files = {
        "index.md": "![[a]] ![[b]] ![[c]]",
        "diary.md": "---\ndraft: true\n---\nSECRET ^a",
        "a.md": drawing(copied).replace("%%", "![[diary#^a]] ^abcd1234\n%%", 1),
        "b.md": drawing(scene(words("Plain"))).replace("%%", f"{'f' * 40}: [[diary]]\n%%", 1),
        "c.md": drawing(scene()).replace("%%", f"{'f' * 40}: [[logo.svg]]\n{'e' * 40}: [[icon]]\n%%", 1),
        **dict.fromkeys(("a.svg", "b.svg"), "<svg><text>SECRET</text></svg>"),
        "c.svg": '<svg><a href="obsidian://open?file=SECRET"><text>Exported</text></a><a href="[[SECRET]]"/></svg>',
    }
    vault.write(files | {"logo.svg": "<svg/>", "icon.md": drawing(scene())}).build()
    assert pictures(vault) == ["Own", "Plain", "Exported"]
    assert "SECRET" not in repr(files_in(vault.site))
