"""Notes as people really write them, in the site, the Markdown copy and the warnings."""

import pytest

from tests.dialect.reading import PNG, article, attachments, build_each, compiled, links
from tests.support.vault import codes

OTHERS = {
    "Src.md": "Cold | **wet** ^frost\n\n## Part one\n\ntext",
    "Titled.md": "# Own title\n\nbody",
    **dict.fromkeys(["day.png", "night.png", "img/tool shed (1).png"], PNG),
}
UUID = "6463a1b2-1234-1234-1234-123456789012"

# What is typed, a part of its HTML without line ends, and a part of its Markdown copy.
VAULT = {
    "> [!note]\n> $$\na=b\n$$\n\nafter\n\n$$\nc\n$$": ("</div></div><p>after</p>", "> a=b\n> ```\n\nafter"),
    "> [!note] T\n- a\n\t- b\n## H\n***": ("H</h2><hr></div>", "> - a\n>   - b\n>\n> ## H"),
    "> [!note]\n## H\na\n\nb": ("<p>a</p></div><p>b", "> a\n\nb"),
    "> [!note]\n> a\n## H\n> b": ("<p>b</p></div>", "> ## H"),
    "> [!note]\n> a\n## Next section": ("<p>a</p></div><h2", "> a\n\n## Next"),
    "> [!note]\n> a\n<div>\n<div>b</div>\n</div>": ("<p>a</p><div><div>b</div></div></div>", "> </div>"),
    "<details>\n\n> [!note]\n> a\n</details>": ("<p>a</p></div></details>", "> a\n\n</details>"),
    "> [!private]\n> a\n***\n<p>secret</p>\n[^1]: secret\n\nend": ("<p>end</p>", "end"),
    "> [!private]\n```\nsecret\n\n> [!note] %% secret\n```\n\nend": ("<p>end</p>", "end"),
    "> [!private]\n<div>\n\nsecret\n\n</div>\n\nend": ("<p>end</p>", "end"),
    "> [!note] T\n|a|\n|-|\n|b|": ("</table></div>", "> | b |"),
    "> [!tip] T\n```\nx\n```\n> [!bug] U": ('</pre></div><div class="callout callout-bug"', "> ```\n\n> [!NOTE]"),
    "> [!note]\n```\nx\n\ny\n```\n%% secret %%\nend": ("</div><pre><code>xy</code></pre><p>end</p>", "y\n```\n\nend"),
    "> ```\na\n```\nafter": ("<blockquote><pre><code>a</code></pre></blockquote><p>after", "> a\n> ```\n\nafter"),
    "1. So:\n$$\na\n\nb\n$$": ('</ol><div class="math">', "1. So:\n\n```math"),
    "> ```\n%% secret %%\n> ```": ("<blockquote><pre>", "> ```"),
    "> - \n>\t<!-- secret -->": ("<li></li>", "> -"),
    "## [[Src|The source]]\n[[#Src The source]]": ('#the-source" class="internal"', "#the-source)"),
    '## <font color="#f00">A</font>\n### B\n[[#<font color="#f00">A</font>#B]]': (">A &gt; B</a>", "#b)"),
    "$$ $$ a\n$$ $$\nb": ("b</p>", "b"),
    "- a\n\t\t- b\n\t\t<!-- secret -->\n\t\t> [!private] secret\n- c": ("<li>b</li></ul></li><li>c", "- b\n- c"),
    "- a\n\t\t\t- b\n\t\t- c %% secret %%": ("<li>c</li></ul></li></ul>", " c"),
    "> [!note]\n- a\n\t> [!private] secret": ("<li>a</li></ul></div>", "> - a"),
    "- a\n  :LOGBOOK:\n  CLOCK: [2024-01-02 Tue 10:00]--[2024-01-02 Tue 10:05] =>  00:05\n  :END:": ("a</li>", "- a\n"),
    "> quote\n- item": ("</blockquote><ul>", "> quote\n\n- item"),
    "> 1. Pack\n> \t1. Boots\n> 2. Leave": ("<li>Pack<ol><li>Boots</li></ol></li><li>Leave", ">    1. Boots"),
    "> a\n>\n> \tb %% secret %%": ("<p>a</p><p>b</p>", "> b"),
    "- a\n\t\t- b\n\t\t- c\n- d": ("<li>a<ul><li>b</li><li>c</li></ul></li><li>d", "- a\n  - b\n  - c\n- d"),
    "- a\n\t3. b": ('<li>a<ol start="3"><li>b', "  3. b"),
    "> [!tip] ## Packing *list*": ('class="callout-title"><h2>Packing <em>list</em></h2></div>', "> ## Packing *list*"),
    "|a|\n|-|\n|![[Src#^frost]]|": ("Cold | <strong>wet</strong></p>", "Cold \\| **wet** |"),
    "1. step ^id\n\t![[day.png]]\n\n[[#^id]]": ('<li id="^id">step<img', '<a id="^id"></a>step'),
    "```ad-warning\ntitle: Mind\ncollapse: yes\nx\n```": ('class="callout-title">Mind</summary>', "> **Mind**"),
    "![[day.png|200x50]]": ('style="aspect-ratio:200/50"', 'width="200" height="50">'),
    "[[Src#Part one]]": (">Src &gt; Part one</a>", "[Src > Part one]("),
    "- [x] a\n- [/] b\n- [-] c": ('aria-label="In progress"> b', "- [x] a\n- [/] b\n- [-] c"),
    "![[Src]]": ('<p class="embed-title"><a href="../src/">Src</a></p>', "**[Src]("),
    "![[Titled]]": ('<div class="embed"><h1', "\n# Own title"),
    "I [rating:: 5 for [[Src]]] (mood:: *fine*)": ('key">rating</strong> 5 for <a', "**rating** 5 for [Src]("),
    "(mood:: fine) (std::vector) a[1::2]\nkey:: value": ("fine (std::vector) a[1::2]key:: value", "fine (std"),
    f"- a\n  id:: {UUID}\n  collapsed:: true\n- b": ("<li>a</li><li>b</li>", "- a\n- b"),
    "**提醒：**明天": ("<strong>提醒：</strong>明天", "<strong>提醒：</strong>明天"),
    "これは*「大切」*です": ("は<em>「大切」</em>で", "は<em>「大切」</em>で"),
    "**서울(수도)**은 ==提醒：==明天 ~~好。~~的": ("</strong>은 <mark>提醒：</mark>明天 <s>好。</s>的", "</s>的"),
    "**Note:**text": ("<strong>Note:</strong>text", "<strong>Note:</strong>text"),
    "好，#标签。是$x$的[^1]。^abc\n\n[^1]: 注": ('class="tag">#标签</a>。是<math', '<a id="^abc">'),
    "面积是米^2": ("米^2</p>", "米^2"),
    "见https://a.org/维基。和www.b.org的": (">https://a.org/维基</a>。和<a", "(http://www.b.org)的"),
    "Source:https://a.org<br>https://b.org": ('</a><br><a class="external"', "(https://b.org)"),
    "![shed](img/tool shed (1).png)": ('alt="shed"', "![shed]("),
    "![x](https://a.org/a b.png)": ('src="https://a.org/a%20b.png"', "![x](https://a.org/a%20b.png)"),
    "```rust,ignore\nfn\n```": ('class="language-rust"><span class="k">', "```rust\n"),
    "```js{2}\n/*a\nb*/\n```": ('<mark class="line"><span class="cm">b*/</span></mark>', "```js {2}\n"),
    "```js:a.js\nx\n```": ("<figcaption>a.js</figcaption>", "**a.js**\n```js\n"),
    '``` { .py title="<b> c" linenums="5" }\nx\n```': ("&lt;b&gt; c</figcaption>", "```py showLineNumbers=5"),
    "```go {linenos=table,hl_lines=[1]}\nx\n```": ('<mark class="line" data-line="1">', "```go {1} show"),
    "Vec<String> or Option<T> or Box<B>.": ("Vec&lt;String&gt; or Option&lt;T&gt; or Box&lt;B&gt;.", "Option\\<T>"),
    "if a<b and hidden > 3, <b>so</b>": ("if a&lt;b and hidden &gt; 3, <b>so</b>", "a\\<b and hidden > 3"),
    "run <input> with <Your name>": ("run &lt;input&gt; with &lt;Your name&gt;", "\\<Your name>"),
    '<picture><source media="(min-width: 9em)" srcset="night.png 2x, https://a.org/a,b.png"></picture>': (
        'night.png 2x, https://a.org/a,b.png" media="(min-width: 9em)"',
        'night.png 2x, https://a.org/a,b.png"',
    ),
    '<table cellpadding="2"><tr><td style="display:flex;gap:1em">a</td></tr></table>': ("gap:1em", 'cellpadding="2"'),
    ":warning:": (":warning:", ":warning:"),
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return build_each(tmp_path_factory.mktemp("seen"), VAULT, OTHERS)


@pytest.mark.parametrize(("number", "typed"), list(enumerate(VAULT)))
def test_the_site_and_the_copy_show_it(built, number, typed):
    html, copy = built.article(str(number)).replace("\n", ""), (built.site / f"{number}/index.md").read_text()
    assert VAULT[typed][0] in html
    assert VAULT[typed][1] in copy
    assert "secret" not in html + copy


def test_none_of_it_is_a_fault(built):
    assert built.report.problems == []
    assert len(attachments(built.site)) == 3


def test_an_embed_follows_its_notes_title(vault):
    vault.write({"a.md": "![[b]]", "b.md": "text"}).build()
    vault.write({"b.md": "---\ntitle: New\n---\ntext"}).build()
    assert article(vault, "a").text == "New text"


def test_a_github_wiki_has_emoji_and_githubs_links(vault):
    repository = "https://github.com/owner/repository"
    spellings = ["wiki/Set-up", "../wiki/Set-up", "/owner/repository/wiki/Set-up", "./Set-up", "../wiki"]
    text = " ".join(
        f"[x]({url})" for url in [*spellings, "Set-up#warning-care", "Set-up#user-content-warning-care", "../issues/3"]
    )
    files = {
        "Home.md": "home",
        "deep/Other.md": text,
        "Set-up.md": "x\n## :warning: Care\n:+1::tada: 1:100:2 `:x:` :no-such:",
    }
    report = (
        vault.write(files)
        .configure('[content]\ndialect = "github-wiki"', f'[site]\nrepository = "{repository}"')
        .build()
    )
    assert codes(report) == []
    home = links(vault, "deep/other")[4]
    assert links(vault, "deep/other") == ["set-up/"] * 4 + [home] + ["set-up/#warning-care"] * 2 + [
        f"{repository}/issues/3"
    ]
    assert article(vault, home).text == "home"
    assert article(vault, "set-up").text == "x ⚠️ Care 👍🎉 1:100:2 :x: :no-such:"


def test_a_full_url_of_a_github_wikis_own_page_stays_in_the_site(vault):
    wiki = "https://github.com/owner/wiki/wiki"
    outside = [f"{wiki}/_new", f"{wiki}/Home/_history", f"{wiki}pedia", "https://github.com/owner/other/wiki/Home"]
    own = f"[x]({wiki}/Set-up#care) {wiki.replace('owner', 'Owner')}/Set%2Dup [x]({wiki}/Draft)"
    text = " ".join([own, *(f"[x]({url})" for url in outside)])
    vault.write({"Home.md": "a", "b.md": text, "Set-up.md": "x\n## Care", "Draft.md": "---\ndraft: true\n---\nx"})
    report = vault.configure('[content]\ndialect = "github-wiki"', f'[site]\nrepository = "{wiki}"').build()
    assert (codes(report), links(vault, "b")) == (["private-link"], ["set-up/#care", "set-up/", None, *outside])


def test_a_private_callout_hides_a_heading_under_it_and_says_so():
    page = compiled("a\n\n> [!private]\n> secret\n## secret\nsecret\n\nb")
    assert page.body.markdown.split() == ["a", "b"]
    assert [(each.code, each.line) for each in page.problems] == [("unclosed-comment", 5)]


def test_what_the_sanitizer_removes_is_named():
    page = compiled(
        'a\n<form>b</form> <Card size="2">c</Card>\n'
        '<b onclick="x()" style="position:fixed;background:url(//a.org)">d</b>\n'
        '<a href="javascript:x()">e</a> <img srcset="javascript:x()" data-x="y">\n'
        "<script>x()</script>\n<style>b { position: fixed }</style>"
    )
    named = [(problem.code, problem.line, problem.message.partition(" is removed")[0]) for problem in page.problems]
    names = {
        5: ["<script>"],
        6: ["<style>"],
        2: ["<form>", "<card>"],
        3: ["`onclick`", "the style `position`", "the style `background`"],
        4: ["the URL in `href`", "a URL in `srcset`"],
    }
    assert named == [("removed-html", line, name) for line in names for name in names[line]]
    assert not any(text in page.body.html + page.body.markdown for text in ("x()", "fixed", "a.org", "form"))


@pytest.mark.parametrize(
    "typed",
    [
        *("**bold **", "**open", "==open", "~~open", "[[Open", "a $$ b", "$ \\alpha $", "\\textbf{a}", "::: tip"),
        *("[^none]", "[a](https://a.org/(b)", "[!note] a", "|-|-|-|", '!!! note "a"', "{{< figure >}}"),
    ],
)
def test_a_mark_that_is_left_in_prose_gets_a_warning(typed):
    assert [(each.code, each.line) for each in compiled(f"a\n\nb\n{typed}").problems] == [("unread-syntax", 4)]


@pytest.mark.parametrize(
    "typed",
    [
        *("\\*\\*a", "&#42;&#42;a", "\\[[a]]", "\\$\\$", "`**a`", "<code>**a</code>", "https://a.org/**a", "x ^2"),
        *("2**8 and a ** b", "src/**/*.js", "**kwargs", "a == b, (==) and YQ==", "[[1, 2], [3]]", "[[ -f a ]]"),
        *("Callable[[Item], int]", "C:\\alpha\\beta", "[^abc]+", "costs $$$", "a[i](x)", "Wow!!! nice", "[[a#^block]]"),
    ],
)
def test_prose_that_only_looks_like_syntax_gets_none(typed):
    assert compiled(f"So {typed}").problems == []
