"""Backlinks' sentences, descriptions, and the order of names, in more languages than English."""

import html

import pytest

import wikic
from compiler.collation import sort_key

# Each text has its whole sentence between bars.
TEXTS = [
    "Before. |See e.g. version 1.9 of [[T]], i.e. the good one.| After.",
    "Before. |Use #todo before [[T]] and #done after.| After.",
    "Before! |Ask Dr. Lee or J. Smith about [[T]] (Fig. 2).| After.",
    'He said "Stop." |Siehe z. B. [[T]] bzw. Anhang.| Danach.',
    "前。|「[[T]]を見る。」|後。",
    "Before. |Is Yahoo! mail on Mt. Fuji like [[T]]?| After.",
    "पहले। |[[T]] देखें।| बाद।",
]


def test_a_backlink_shows_its_whole_sentence_and_a_feed_no_false_date(vault):
    vault.write({f"{number}.md": text.replace("|", "") for number, text in enumerate(TEXTS)} | {"T.md": "Target"})
    vault.configure('[site]\nurl = "https://example.org/"').build()
    page = html.unescape(vault.html("t"))
    sentences = [text.split("|")[1].replace("[[T]]", "T") for text in TEXTS]
    assert [sentence for sentence in sentences if f">{sentence}<" not in page] == []
    assert "Before. Use #todo before T and #done after. After." in (vault.site / "llms.txt").read_text().replace(
        "\\", ""
    )
    assert "<updated>" not in (vault.site / "feed.xml").read_text()


def test_a_backlink_and_a_search_hit_show_math_as_it_is_drawn(vault):
    text = r"So $\frac{\alpha}{2}$. Let $x^2 \le \alpha$ be [[T]] if $n! = x_i$. See max_index."
    vault.write({"a.md": f"## On $y^2$\n\n{text}", "T.md": "Target"}).build()
    assert ">Let x² ≤ α be T if n! = xᵢ.<" in vault.html("t")
    with wikic.open(vault.root) as project:
        [hit] = project.search("let see", by="words")
    assert (hit.section, hit.snippet) == ("On y²", "So α/2. Let x² ≤ α be T if n! = xᵢ. See max_index.")


@pytest.mark.parametrize(
    ("language", "names"),
    [
        ("en", "_x 2 10 apple Apple Ápple banana Łódź luck Zebra Яблоко"),
        ("de", "Apfel Ärger Arm Straße Strauß Zebra"),
        ("sv", "Apa Zebra Åke Ärlig Öl"),
        ("es", "nube nunca ñame oso"),
        ("cs", "cena čaj hrad chata ivan"),
        ("tr", "can çay Işık iğne İzmir"),
        ("uk", "гора ґанок ера єнот ива іскра їжак Apple"),
        ("ja", "あさ カード かさ がっこう きって"),
        ("zh", "安 北京 上海 中国"),
    ],
)
def test_names_sort_as_their_readers_expect(language, names):
    assert sorted(set(names.split()), key=lambda name: sort_key(name, language)) == names.split()
