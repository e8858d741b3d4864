"""`wikic import`, from a source to the page that its note makes."""

import html
import io
import re
import sys
import time
from base64 import b64encode

import pytest
from PIL import Image

import wikic
from tests.dialect.reading import article
from tests.importing.documents import docx, in_box, notebook, old_shape, pdf, pdf_text, picture, png, run, text_box
from tests.support.loopback import LoopbackServer, Response
from tests.support.vault import Vault, files_in, write_marks

PICTURE = "q 100 0 0 100 20 20 cm /Im Do Q "
STYLES = (
    '<w:style w:type="paragraph" w:styleId="T"><w:name w:val="Title"/></w:style>'
    '<w:style w:type="character" w:styleId="A"><w:rPr><w:vanish/></w:rPr></w:style>'
    '<w:style w:type="character" w:styleId="B"><w:basedOn w:val="A"/></w:style>'
)
WHITE = '<w:color w:val="FFFFFF"/>'
SYNTAX = (
    "![[key.png]] [[Plan]] ![k](key.png) %% kept %% $a$ and $b$ ==c== #private #tag ^id `= this.a` <b>d</b> *e* _f_ "
    "~~g~~ :warning: [k:: v] &amp; \\* {{< x >}} {#id} ^[h] https://example.org/a_b_~c#d"
)
SOURCES = {
    "paper.pdf": pdf(
        pdf_text("Soil", 360, 20)
        + pdf_text("Loam holds water and - mostly -", 330)
        + pdf_text("air.", 316)
        + pdf_text("SECRET white", 290, style="1 g")
        + pdf_text("SECRET invisible", 270, style="3 Tr")
        + pdf_text("SECRET outside", 250, x=500)
        + pdf_text("SECRET covered", 230)
        + "18 225 200 20 re f "
        + pdf_text("SECRET invisible, over other text", 330, style="3 Tr")
        + pdf_text("SECRET white, across a rule", 200, style="1 g")
        + "18 203 200 0.5 re f "
        + pdf_text("SECRET@a-long-host.example.org", 170)
        + "18 165 50.5 20 re f "
        + pdf_text("SECRET", 140)
        + "20 139.5 49 9.5 re f "
        + PICTURE
    ),
    "ocr.pdf": pdf("q 400 0 0 400 0 0 cm /Im Do Q " + pdf_text("I", 195, 40, 195, "3 Tr")),
    "memo.docx": docx(
        f'<w:p><w:pPr><w:pStyle w:val="T"/></w:pPr>{run("Memo")}</w:p><w:p>{run("Seen ")}'
        + run("SECRET", "<w:vanish/>")
        + run("SECRET", '<w:rStyle w:val="B"/>')
        + run("SECRET", WHITE)
        + run("SECRET", '<w:highlight w:val="black"/>')
        + run("SECRET", '<w:color w:val="1F1F1F"/><w:shd w:val="clear" w:fill="1f1f1f"/>')
        + run("on black ", WHITE + '<w:shd w:fill="000000"/>')
        + f"<w:r><w:pict><w:txbxContent><w:p>{run('boxed', WHITE)}</w:p></w:txbxContent></w:pict></w:r>"
        + "<m:oMath><w:del><m:r><m:t>SECRET</m:t></m:r></w:del></m:oMath>"
        + "<w:del><w:r><w:delText>SECRET</w:delText></w:r></w:del><m:oMath><m:r><m:t>E=m</m:t></m:r></m:oMath></w:p>",
        STYLES,
    ),
    "web/page.html": (
        '<meta charset="windows-1252"><meta name="author" content="SECRET"><title>Café</title><style>.x{display:none}'
        '</style><nav>SECRET menu</nav><p>Crème <a href="key.png">key</a> <img src="p.png" alt="red"> '
        '<img src="../outside.png" alt="far"><!-- SECRET --><i class="x">SECRET</i><i hidden>SECRET</i>'
        '<i aria-hidden="true">SECRET</i><template>SECRET</template><math hidden alttext="SECRET"></math>'
        '<span class="katex"><math><annotation encoding="application/x-tex">x^2</annotation></math><i>x2</i></span></p>'
        '<pre><code class="language-dataview">LIST</code></pre><p><code>= this.file.name</code></p>'
    ).encode("cp1252"),
    "web/syntax.html": f"<p>{html.escape(SYNTAX)}</p>".encode(),
    "lines.txt": f"﻿{SYNTAX}\r\n# not a heading\r\n1. nor a list\r\n".encode(),
    "analysis.ipynb": notebook(
        {"cell_type": "markdown", "source": ["# Growth\n", "So $a_1 < b$. ![[key.png]] <!-- SECRET -->"]},
        {"cell_type": "markdown", "source": "<!-- SECRET and never closed"},
        {"cell_type": "code", "source": "SECRET", "metadata": {"tags": ["remove-cell"]}},
        {
            "cell_type": "code",
            "source": "%%time\nplot()",
            "outputs": [
                {"output_type": "stream", "text": "\x1b[31mdone\x1b[0m"},
                {"output_type": "display_data", "data": {"image/png": b64encode(png("blue")).decode()}},
                {"output_type": "error", "ename": "KeyError", "evalue": "k", "traceback": ["/home/SECRET"]},
            ],
        },
        {
            "cell_type": "code",
            "metadata": {"collapsed": True},
            "outputs": [{"output_type": "stream", "text": "SECRET"}],
        },
    ),
}
OTHERS = {
    "web/p.png": png(),
    "outside.png": png("black"),
    ".hidden.txt": b"SECRET",
    "web/page_files/ad.html": b"SECRET",
}


def put(vault, files):
    vault.write({f"../../in/{path}": data for path, data in files.items()})
    return vault.root.parent / "in"


def bring(vault, *sources, **options):
    with wikic.open(vault.root) as project:
        return project.import_documents(sources, **options)


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    vault = Vault(tmp_path_factory.mktemp("import") / "wiki").write({"Plan.md": "A plan.", "key.png": png("green")})
    vault.results = bring(vault, put(vault, SOURCES | OTHERS), to="in", public=True)
    assert vault.build().problems == []
    return vault


@pytest.mark.parametrize(
    ("address", "text", "images"),
    [
        ("paper", "Soil Loam holds water and - mostly - air. @a-long-host.example.org", 1),
        ("ocr", "I", 0),
        ("memo", "Seen on black E=m boxed", 0),
        ("web/syntax", SYNTAX, 0),
        ("lines", f"{SYNTAX} # not a heading 1. nor a list", 0),
    ],
)
def test_a_page_shows_what_its_source_showed(imported, address, text, images):
    shown = article(imported, f"in/{address}")
    assert (" ".join(shown.text.replace("\u2060", "").split()).removeprefix("Memo "), len(shown.values("src"))) == (
        text,
        images,
    )


def test_web_pages_and_notebooks_keep_their_code_formulas_and_images(imported):
    page, analysis = imported.read("in/web/page.md"), imported.read("in/analysis.md")
    assert page.startswith('---\ntitle: "Café"\nsource: "../in/web/page.html"\nimported: ')
    assert "Crème key ![red](images/" in page and "far$x^2$" in page
    assert all(
        part in analysis for part in ("$a_1 < b$", "```python\n%%time\nplot()", "done", "KeyError: k", "images/")
    )
    assert "data-query" not in imported.html("in/web/page") and "this.file.name" in imported.html("in/web/page")


def test_nothing_hidden_comes_through_and_nothing_of_the_wiki_is_reached(imported):
    stored = files_in(imported.content)
    assert [path for path, data in stored.items() if b"SECRET" in data or data == png("black")] == []
    assert not any(path.endswith("key.png") for path in files_in(imported.site))
    assert {result.note: result.messages for result in imported.results if result.messages} == {
        "in/memo.md": ["its equations are kept as plain characters; retype them"],
        "in/web/page.md": ["an image is left out: it is not in the document's folder"],
    }


@pytest.mark.parametrize("dialect", ["obsidian", "mkdocs", "docusaurus", "hugo"])
def test_text_stays_text_in_every_place_and_dialect(vault, dialect):
    texts = r"[[Plan]]¦[TOC]¦[!private]¦\*a\*¦{1+1}¦x {hidden}¦: def¦!!! note¦a %% b¦#private¦= this.a¦export a¦1. x"
    texts += r"¦a] b¦^^a^^¦https://e.org/~~a~~¦https://e.org/__a__¦{% include 'Plan.md' %}¦-8<- 'Plan.md'"
    places = ["<p>a<br>{}</p>", "<h2>{}</h2>", "<blockquote>{}</blockquote>", '<p><a href="https://e.org">{}</a></p>']
    places += ["<pre>{}</pre>", "<table><tr><th><pre>{}</pre></th></tr></table>"]
    page = "".join(place.format(html.escape(text)) for place in places for text in texts.split("¦"))
    page += "<p>a <span>%</span><span>%</span> b</p><p>End</p>"
    vault.write({"Plan.md": "A plan."}).configure(f'[content]\ndialect = "{dialect}"\nproperties = "all"')
    bring(vault, put(vault, {"a.html": page.encode()}), public=True)
    vault.write({"q.md": "```dataview\nTABLE source\n```"}).build()

    def characters(text):
        return re.sub(r"[\s\u2060'‘’]", "", text)

    assert characters(article(vault, "imported/a").text) == characters(html.unescape(re.sub("<.*?>", "", page)))
    assert [path for path, data in files_in(vault.site).items() if b"in/a.html" in data] == []


def test_what_word_crops_off_a_picture_or_hides_is_left_out(vault):
    image, encoded = Image.new("RGB", (10, 10), "black"), io.BytesIO()
    image.paste("red", (2, 0, 10, 5))
    image.save(encoded, "PNG")
    body = picture('descr="Red"', 'l="20000" b="50000"') + picture('hidden="1"', "")
    for style, crop in [("", 'cropleft="13107f"'), ("", 'croptop=".05"'), ("visibility:hidden", "")]:
        body += "<w:r>" + old_shape(style, f'<v:imagedata r:id="i" {crop}/>') + "</w:r>"
    [result] = bring(vault, put(vault, {"a.docx": docx(f"<w:p>{body}</w:p>", image=encoded.getvalue())}))
    [file] = (vault.content / "imported/images").iterdir()
    with Image.open(file) as kept:
        assert kept.convert("RGB").getcolors() == [(40, (255, 0, 0))]
    assert vault.read(result.note).endswith(f"\n![Red](images/{file.name})\n")
    assert [message.split()[:2] for message in result.messages] == [["cropped", "pictures"]]


def test_a_hidden_text_box_is_left_out(vault):
    body = text_box("Shown", "z-index:1;visibility:visible") + text_box("SECRET", "z-index:2;visibility:hidden")
    [result] = bring(vault, put(vault, {"a.docx": docx(f"<w:p>{body}</w:p>")}))
    assert vault.read(result.note).endswith("---\n\nShown\n")


def test_a_hidden_text_box_in_a_group_is_left_out(vault):
    boxes = [("", "Shown"), ("visibility:hidden", "SECRET")]
    group = "".join(f'<v:shape style="{style}">{in_box(text)}</v:shape>' for style, text in boxes)
    body = f"<w:p><w:r>{old_shape('', group, kind='group')}</w:r></w:p>"
    [result] = bring(vault, put(vault, {"a.docx": docx(body)}))
    assert vault.read(result.note).endswith("---\n\nShown\n")


def test_a_description_is_not_taken_for_a_crop(vault):
    body = picture('descr="crop rotation in four fields; a map"', "")
    [result] = bring(vault, put(vault, {"a.docx": docx(f"<w:p>{body}</w:p>", image=png())}))
    assert "![crop rotation in four fields; a map](" in vault.read(result.note)


def test_no_note_is_named_as_windows_names_a_device(vault):
    results = bring(vault, put(vault, {"_con.txt": "one", "_aux.notes.txt": "two"}))
    assert [each.note for each in results] == ["imported/aux_.notes.md", "imported/con_.md"]


def test_a_note_that_cannot_be_written_or_has_an_odd_origin_costs_only_itself(vault):
    vault.write({"imported/sub": "A file, where a folder is needed."})
    names = ["sub/a.txt", "z.txt", *(["back\\slash\t.txt", "\udcff.txt"] if sys.platform == "linux" else [])]
    folder = put(vault, dict.fromkeys(names, "one"))
    assert [each.source for each in bring(vault, folder) if each.outcome == "failed"] == ["../in/sub/a.txt"]
    put(vault, dict.fromkeys(names, "two"))
    assert {each.outcome for each in bring(vault, folder)} == {"updated", "failed"}


def test_odd_sources_and_places(vault):
    table = b'<table><tr><th><math alttext="P(A|B)"></math></th></tr></table>'
    folder = put(vault, {"a.html": b"<p>Cr\xe8me</p>" + table + b"<!-- 1 -->", "b.txt": b"one"})
    bring(vault, folder)
    assert "Crème\n\n| $P(A\\|B)$ |" in vault.read("imported/a.md")
    put(vault, {"a.html": b"<p>Cr\xe8me</p>" + table + b"<!-- 2 -->", "b.txt": b"two", "c.txt": b"one"})
    assert [each.outcome for each in bring(vault, folder)] == ["unchanged", "updated", "created"]
    vault.write({"../site/index.html": "<p>Built</p>"})
    for source, to in ((vault.root, "in"), (folder, ".hidden"), ("http://[", "in")):
        with pytest.raises(wikic.SettingsError):
            bring(vault, source, to=to)


def test_a_second_import_changes_only_an_unedited_note_whose_source_changed(vault):
    folder = put(vault.write({"imported/a.md": "Mine."}), {"a.txt": "one", "b.txt": "two", "c.txt": "three"})
    assert [each.note for each in bring(vault, folder)] == ["imported/a-2.md", "imported/b.md", "imported/c.md"]
    assert vault.build().private == 3
    vault.move("imported/b.md", "kept/moved.md")
    vault.write({"imported/c.md": vault.read("imported/c.md").replace("draft: true\n", "")})
    vault.write({"imported/a-2.md": vault.read("imported/a-2.md").replace("\n", "\r\n")})
    before = write_marks(vault.content)
    assert ({each.outcome for each in bring(vault, folder)}, write_marks(vault.content)) == ({"unchanged"}, before)

    put(vault, {"a.txt": "ONE", "b.txt": "TWO", "c.txt": "THREE"})
    assert [each.outcome for each in bring(vault, folder)] == ["updated", "updated", "edited"]
    notes = ["imported/a.md", "imported/a-2.md", "kept/moved.md", "imported/c.md"]
    assert [vault.read(path).split()[-1] for path in notes] == ["Mine.", "ONE", "TWO", "three"]
    vault.configure('[content]\npublish = "marked"')
    assert (bring(vault, folder / "a.txt", public=True)[0].outcome, vault.build().pages) == ("updated", 1)


def test_each_bad_file_is_named_with_its_cause_and_the_rest_go_on(vault):
    locked = f"/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'1' * 64}>/U<{'2' * 64}>>>"
    causes = {
        "scan.pdf": (pdf(PICTURE), "may be a scan"),
        "locked.pdf": (pdf(pdf_text("a", 9), trailer=locked), "encrypted"),
        "cut.pdf": (b"%PDF-1.4 and no more", "damaged"),
        "locked.docx": (b"\xd0\xcf\x11\xe0", "encrypted"),
        "cut.docx": (SOURCES["memo.docx"][:99], "damaged"),
        "cut.ipynb": (b'{"cells": [', "damaged"),
        "wide.txt": ("é".encode("utf-16"), "UTF-8"),
        "app.html": (b"<script>fill()</script>", "no text"),
        "huge.txt": (b"", "larger than"),
    }
    folder = put(vault, {name: data for name, (data, _) in causes.items()} | {"fine.txt": "Fine."})
    with (folder / "huge.txt").open("wb") as file:
        file.truncate(300_000_000)
    done = vault.run("import", folder, folder / "absent.pdf")
    said = dict(line.removeprefix("../in/").split(": ", 1) for line in done.stderr.splitlines() if line[0] == ".")
    assert [name for name, (_, cause) in causes.items() if cause not in said[name]] == []
    assert (
        done.returncode,
        list(files_in(vault.content)),
        bool(re.search("No such|not found|cannot find", said["absent.pdf"])),
    ) == (
        1,
        ["imported/fine.md"],
        True,
    )


class Web(LoopbackServer):
    def answer(self, request):
        def slowly():
            while True:
                time.sleep(0.02)
                yield b" "

        page = '<title>A post</title><p>Привет <a href="b">next</a><img src="p.png"></p>'
        page = (page + '<a name="end">The end</a>, <a href="#top">up</a>').encode("cp1251")
        return {
            "/old": Response(301, b"", {"location": "/blog/post"}),
            "/blog/post": Response(200, page, {"content-type": "text/html; charset=windows-1251"}),
            "/blog/p.png": Response(200, png()),
            "/loop": Response(302, b"", {"location": "/loop"}),
            "/large": Response(200, bytes(9999), {"content-type": "text/plain"}),
            "/slow": Response(200, slowly(), {"content-type": "text/plain", "content-length": 9999}),
        }.get(request.path, Response(404, b""))


def test_urls_have_limits(vault, monkeypatch):
    monkeypatch.setattr("wikic.importing.sources.MAX_DOWNLOAD_BYTES", 5000)
    with Web() as web:
        urls = [web.url.replace("//", "//ann:SECRET@") + path for path in ("/old", "/loop", "/large", "/gone")]
        post, *failed = bring(vault, *urls)
        monkeypatch.setattr("wikic.importing.sources.MAX_SECONDS", 0.3)
        failed += bring(vault, f"{web.url}/slow")
    note = vault.read(post.note)
    assert (post.note, "SECRET" in note) == ("imported/A post.md", False)
    assert f'source: "{web.url}/old"' in note and f"Привет [next]({web.url}/blog/b)![](images/" in note
    assert note.endswith("The end, up\n")
    causes = ["redirects more than", "larger than", "answered 404", "takes longer than"]
    assert [cause in each.messages[0] for cause, each in zip(causes, failed, strict=True)] == [True] * 4


def test_a_page_from_the_web_cannot_fetch_from_a_private_network(vault, monkeypatch):
    """The test's own server stands for the web, and its image for an address on a private network."""
    monkeypatch.setattr("wikic.importing.sources._is_on_a_private_network", lambda url: url.endswith(".png"))
    with Web() as web:
        [post] = bring(vault, f"{web.url}/blog/post")
    assert post.messages == ["an image is left out: it leads from the web to a private network"]


def test_a_missing_extra_is_named_and_notes_stay_in_the_content_folder(vault, monkeypatch):
    folder = put(vault, {"paper.pdf": SOURCES["paper.pdf"]})
    with pytest.raises(wikic.SettingsError, match="name a folder inside"):
        bring(vault, folder, to="../elsewhere")
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    monkeypatch.delitem(sys.modules, "wikic.importing.pdf", raising=False)
    with pytest.raises(wikic.SettingsError, match=r'needs pypdfium2.*pip install "\.\[import\]"'):
        bring(vault, folder)


@pytest.mark.parametrize(
    ("files", "pages"),
    [
        ({}, 1),
        ({"a.md": "A.", "b.md": "B."}, 3),
        ({"a.md": "---\npublish: true\n---\nA.", "b.md": "B."}, 2),
        ({"a.md": "A.", "logseq/config.edn": "{}"}, 2),
        ({"a.md": "A.", ".obsidian/plugins/digitalgarden/data.json": "{}"}, 1),
        ({"in/a.md": "A.", "b.md": "B.", ".obsidian/publish.json": '{"included": ["in"]}'}, 2),
    ],
)
def test_a_public_import_is_public_and_makes_no_other_note_private(vault, files, pages):
    bring(vault, put(vault.write(files), {"new.txt": "New."}), public=True)
    assert (vault.build().pages, article(vault, "imported/new").text) == (pages, "New.")


def test_a_second_public_import_adds_the_mark_that_has_become_needed(vault):
    source = put(vault, {"new.txt": "New."})
    bring(vault, source, public=True)
    vault.write({"a.md": "---\npublish: true\n---\nA."})
    assert [bring(vault, source, public=True)[0].outcome for _ in range(2)] == ["updated", "unchanged"]
    assert vault.build().pages == 2
