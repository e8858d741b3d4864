"""The dialects of Docusaurus and Hugo. benchmarks/docs_sites.py compares whole sites with the real tools."""

import json
import re

import pytest

from compiler.dialects import DialectChoice
from compiler.document.page import Note, Syntax
from compiler.markdown.compile import compile_note
from tests.dialect.reading import PNG
from tests.support.vault import Vault, files_in

TABS = """\
<Tabs defaultValue="b" values={[
  {label: 'A & a', value: 'a'},
]}>
    <TabItem value="a">one</TabItem>
    <TabItem value="b" label="B">
        ```html
        <!-- shown -->
        ```
    </TabItem>
</Tabs>
"""


def page(text, dialect, **options):
    compiled = compile_note(Syntax(DialectChoice(dialect, "", json.dumps(options))), Note(text))
    assert not compiled.refused, compiled.problems
    return compiled


def html(text, dialect, **options):
    return re.sub(r"\n|\0i0\0|</?span[^>]*>", "", page(text, dialect, **options).body.html)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (":::tip[A *b*]\nc\n:::\nd", 'tip"><p class="callout-title">A <em>b</em></p><p>c</p></div><p>d'),
        ("::::note A\n:::danger\n```\n:::\n```\n:::\nb\n::::\nc", ":::</code></pre></div><p>b</p></div><p>c"),
        ("- a\n\n  :::info\n  b\n  :::\n- c", "<p>b</p></div></li><li>"),
        (TABS, '<p class="tab-title">A &amp; a</p><p>one</p></section><section class="tab" data-selected'),
        (TABS, "&lt;!-- shown --&gt;"),
        ("- <Tabs><TabItem value='a'>b</TabItem></Tabs>\n- c", "<p>b</p></section></div></li><li>"),
        ("> <Admonition type='tip' title='*a*'>b</Admonition>", "*a*</p><p>b</p></div></blockquote>"),
        ("<details>\n  <summary>*a*</summary>\n    **b**\n</details>", "<em>a</em></summary><p><strong>b</strong>"),
        ("## A {#b}\n## C {/* #d */}\n## E \\{#f}", 'id="f">E<'),
        ("## C {/* #d */}", 'id="d">C<'),
        ("## :smile: A", '<h2 id="smile-a">'),
        ("<Details summary={<summary>A</summary>}>b</Details>", "<summary>A</summary>"),
        ("export const v = '1.*2*';\n\n{v}{' '}{3} `{v}` \\{v}", "<p>1.*2* 3 <code>{v}</code> {v}</p>"),
        ("import duties rose, and /a/{id} is a List<Item>", "import duties rose, and /a/{id} is a List&lt;Item&gt;"),
        ("<p className='a' style={{marginTop: 2, color: 'red'}} onClick={() => a > b}>c</p>", "margin-top:"),
        ("```mdx-code-block\n<Box>\n```\n*a*\n```mdx-code-block\n</Box>\n```", "<p><em>a</em></p>"),
        ("<CodeBlock title='a'>{`<b>\n\n{c}`}</CodeBlock>", "&lt;b&gt;{c}</code>"),
        ("```sh npm2yarn\nnpm i --save-dev a && npx b\n```", "yarn add --dev a &amp;&amp; yarn dlx b"),
        ("a <Link to='https://example.org/'>b</Link>", '<a href="https://example.org/"'),
        ("$\\frac{a+1}{b}$", "<mfrac>"),
        ("<Box>\n  ```\n{a.b}\n  ```\n</Box>\n\n1. c\n   ```\n   {d.e}\n\n\t{f.g}\n   ```", "{f.g}"),
    ],
)
def test_mdx(text, expected):
    assert expected in html(text, "docusaurus")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{{< highlight html >}}\n<!-- a -->\n\n<b>\n{{< /highlight >}}", "&lt;!-- a --&gt;&lt;b&gt;"),
        ('a {{< highlight go "hl_inline=true" >}}b{{< /highlight >}}', "a <code>b</code>"),
        ('{{< details summary="*a*" open=true >}}\nb\n{{< /details >}}', "<em>a</em></summary><p>b</p></details>"),
        ('{{< figure src="https://example.org/a.png" alt="]" caption="*b*" >}}', "<em>b</em>"),
        ("{{< youtube abc >}}", "youtube-nocookie.com/embed/abc"),
        ("{{< vimeo id=12 >}}", "player.vimeo.com/video/12"),
        ("{{</* comment */>}} a `{{%/* b c */%}}`", "{{&lt; comment &gt;}} a <code>{{% b c %}}</code>"),
        ("```\n{{</* a */>}} {{< param v >}}\n```", "{{&lt; a &gt;}} 1.2"),
        ('{{% box "a >}}" %}}*b*{{< br >}}{{% /box %}}', "<p><em>b</em></p>"),
        ("a\n\n<!--more-->\n\nb\n: c", "<p>a</p><dl><dt>b</dt><dd>"),
        ("## A & b_c\n## ?\n## D {#e .f}", 'id="a--b_c"'),
        ("1. {{< highlight a >}}\nb\n{{< /highlight >}}\n2. c", "b</code></pre></li><li>"),
        ("{{< a >}}\n    {{< b >}}\n        c\n    {{< /b >}}\n{{< /a >}}", "<p>c</p>"),
        ("## ?", 'id="heading"'),
        ("## İl ΟΔΟΣ", 'id="il-οδοσ"'),
        ("| a |\n|-|\n| b |\n{.wide}\n\nc", "</table><p>c</p>"),
    ],
)
def test_hugo(text, expected):
    assert expected in html(text, "hugo", params={"v": "1.2"}, block_attributes=True)


@pytest.mark.parametrize(
    ("dialect", "text"),
    [
        ("docusaurus", "import {\n  SECRET,\n\n  b } from 'SECRET'\nimport 'SECRET.css'"),
        ("docusaurus", "export function A() {\n  const b = '}';\n\n  return <p>it's SECRET</p>;\n}"),
        ("docusaurus", "{[1].map((a) => (\n\n  <b>SECRET</b>\n))} {SECRET.length} {// SECRET\n}"),
        ("docusaurus", "export const a = /[{(]/; // SECRET\n\nexport const B = () => <p>:)\n\nSECRET</p>;"),
        ("docusaurus", "export const a = {\n  /* SECRET\n\n*/\n  b: 'SECRET',\n};"),
        ("docusaurus", "<Box a={`\n\nSECRET`} {...SECRET} b='SECRET' />"),
        ("docusaurus", "<Box>\n\n        {/* SECRET */}\n        <!-- SECRET -->\n</Box>"),
        ("docusaurus", "````mdx-code-block\nimport A from 'SECRET';\n\n<!-- SECRET -->\n````"),
        ("docusaurus", "<FbInternalOnly>\n\n## SECRET\n\n<Box>SECRET</Box></FbInternalOnly>"),
        ("docusaurus", "<Box hidden={a}>SECRET</Box> <Box style={{display: 'none'}}>SECRET</Box>"),
        ("docusaurus", "<div style={{display: 'none'}}>\n\nSECRET\n\n</div>"),
        ("docusaurus", "<Head><title>SECRET</title></Head>\n<style>{`\n\na { SECRET }`}</style>"),
        ("docusaurus", "<Tabs>\n<TabItem value='a'>\n:::private\nSECRET\n:::\n</TabItem>\n</Tabs>"),
        ("docusaurus", "- a\n  - b\n\n  ```\n  c\n\nexport const d = 'SECRET'\n\n> ```\n> e\n\n{f && 'SECRET'}"),
        ("docusaurus", "<Box a='SECRET' /* SECRET */ /> <p\n  // SECRET\n  id='b'>c</p>"),
        ("docusaurus", "{a && <p>SECRET // b</p>}"),
        ("hugo", "{{< hidden >}}SECRET{{< hidden >}}SECRET{{< /hidden >}}\n\nSECRET{{< /hidden >}}"),
        ("hugo", "```\n{{% comment %}}SECRET{{% /comment %}}\n```"),
        ("hugo", "{{< a.inline >}}{{ SECRET }}{{< /a.inline >}}"),
        ("hugo", "{{< box >}}<!-- SECRET -->{{< /box >}}{{< box a=`\nSECRET` />}}"),
        ("hugo", "SECRET\n{hidden=true}"),
    ],
)
def test_what_the_tool_does_not_show_stays_private(dialect, text):
    compiled = page(f"before\n\n{text}\n\nafter", dialect, block_attributes=True)
    shown = compiled.body.html + compiled.body.markdown + str(compiled.passages)
    assert "secret" not in shown.lower()
    assert "before" in shown
    assert "after" in shown


def test_each_component_gets_one_warning_at_its_line():
    text = "import A from 'a'\n\n{/* a\nb */}\n\n<A\n b='c'>\n\n{d.e}\n</A>\n<A/>\n\n<Hidden>\n\nSECRET"
    compiled = page(text, "docusaurus")
    assert sorted(problem.line for problem in compiled.problems) == [6, 9, 13]
    assert "SECRET" not in compiled.body.html


def test_a_space_above_the_heading_leaves_it_the_title():
    assert page("&nbsp;\n\n# A", "docusaurus").title == "A"


@pytest.mark.parametrize("dialect", ["hugo", "docusaurus", "mdbook"])
def test_a_path_with_a_space_makes_no_link_where_the_tool_makes_none(dialect):
    compiled = page("[a](b c.txt)", dialect)
    assert "[a](b c.txt)" in compiled.body.html and [each.code for each in compiled.problems] == ["unread-syntax"]


def test_terms_share_their_ids_with_headings():
    assert re.findall(r'id="(.*?)"', html("A b\n: c\n\n## A b", "hugo", term_ids=True)) == ["a-b", "a-b-1"]


def test_magic_comments_mark_lines():
    code = "```js\na\n// highlight-next-line\nb\nc\n{/* highlight-start */}\nd\n# highlight-end\n```"
    assert html(code, "docusaurus") == html("```js {2,4}\na\nb\nc\nd\n```", "docusaurus")


def site(tmp_path, dialect, files):
    vault = Vault(tmp_path / "wiki").configure(f'[content]\ndialect = "{dialect}"\npublish = "all"')
    vault.write(files)
    return vault


def test_a_docusaurus_site_with_partials_and_a_template(tmp_path):
    settings = "{baseUrl: '/', markdown: {format: 'detect'}, presets: [['classic', {docs: {path: 'content'}}]]}"
    text = (
        "---\nowner: Ann\nsalary: SECRET\n---\nimport Part from './_parts/a.mdx'\nimport Draft from './draft.mdx'\n"
        "import Code from '!!raw-loader!@site/a.py'\n\n<Part name='Bo' />\n\n<Draft />\n\n`<Part />`\n\n"
        "<CodeBlock language='py'>{Code}</CodeBlock>\n\n<img src={require('./b.png').default} />\n\n"
        "<Card title='<b>*a*'>*{frontMatter.owner}*</Card>"
    )
    files = {
        "../docusaurus.config.js": f"export default {settings}",
        "../a.py": "print({1: 2})",
        "../templates/components/Card.md": "{{ callout('tip', inner, args.title) }}<script>SECRET</script>",
        "a.mdx": text,
        "_parts/a.mdx": "Hello {props.name} {/* SECRET */} ![](./c.png)",
        "draft.mdx": "---\ndraft: true\n---\nSECRET",
        "plain.md": "{a.b}\n\n    code",
        **dict.fromkeys(("b.png", "_parts/c.png"), PNG),
    }
    vault = site(tmp_path, "docusaurus", files)
    report = vault.build()
    said = [problem.message.split()[0] for problem in report.problems if problem.code not in ("orphan", "bad-image")]
    assert said == ["./draft.mdx", "<script>"]
    article = re.sub("</?span[^>]*>", "", vault.article("docs/a"))
    for expected in ("Hello Bo", "&lt;Part /&gt;", "print({1: 2})", "b.png", "c.png", "&lt;b&gt;*a*", "<em>Ann</em>"):
        assert expected in article
    assert "{a.b}" in vault.article("docs/plain")
    assert "<code>code" in vault.article("docs/plain")
    assert not any(b"SECRET" in data for data in files_in(vault.site).values())

    vault.write({"../templates/components/Card.md": "Changed: {{ inner }}"})
    vault.build()
    assert any(b"Changed: *Ann*" in data for path, data in files_in(vault.site).items() if path.endswith(".md"))
    assert files_in(vault.site) == vault.clean_build()


def test_a_hugo_site_with_refs_and_shortcodes_of_its_own(tmp_path):
    text = (
        '---\nparams: {color: red}\n---\n[a]({{< ref "bundle#x" >}}) [b]({{< relref "/docs" >}}) '
        '[c]({{% ref path="../draft.md" %}}) {{< param color >}} {{< aside >}}SECRET{{< /aside >}} '
        "{{< box >}}shown{{< /box >}} {{< theme/key `<i>` >}} {{< broken >}}SECRET{{< /broken >}}"
    )
    files = {
        "../hugo.toml": "",
        "../layouts/shortcodes/aside.html": "{{ if hugo.IsServer }}{{ .Inner }}{{ end }}",
        "../layouts/shortcodes/box.html": '<div class="box">{{ .Inner }}</div>',
        "../templates/shortcodes/broken.md": "{% if %}",
        "docs/_index.md": "Docs",
        "docs/a.md": text,
        "posts/bundle/index.md": '---\nslug: moved\n---\n## X\n{{< figure src="a.png" >}}',
        "posts/bundle/a.png": PNG,
        "draft.md": "---\ndraft: true\n---\nSECRET",
    }
    vault = site(tmp_path, "hugo", files)
    codes = [problem.code for problem in vault.build().problems if problem.code not in ("orphan", "bad-image")]
    assert sorted(codes) == ["private-link", *["unsupported"] * 4]
    vault.write({"../templates/shortcodes/theme/key.md": "<kbd>{{ positional[0] }}</kbd>"})
    vault.build()
    for expected in ('posts/moved/#x"', 'docs/" class', " red ", "shown", "<kbd>&lt;i&gt;</kbd>"):
        assert expected in vault.article("docs/a")
    assert "a.png" in vault.article("posts/moved")
    assert not any(b"SECRET" in data for data in files_in(vault.site).values())
