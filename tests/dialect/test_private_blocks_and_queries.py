"""What an author never sees on the page is in no output: private blocks, queries and the comments of diagrams."""

import re

import pytest

from tests.dialect.reading import Html, article, compiled, faults

PRIVATE_BLOCKS = [
    "```ad-private\ntitle: SECRET\nSECRET [[SECRET]] #secret\n\nSECRET\n```",
    "~~~~ AD-Private\nSECRET\n~~~\nSECRET\n~~~~",
    "```ad-private\nSECRET\n```\n^secret",
    "```ad-private\n```js\nSECRET\n```\nSECRET\n```",
    "```ad-private\n> ```\nSECRET\n    ```\nSECRET %%\n```",
    "```{private}\nSECRET\n```",
    "#+BEGIN_PRIVATE\nSECRET\n#+END_PRIVATE",
    "````ad-note\ntitle: kept %% SECRET %%\n```ad-private\nSECRET\n```\nkept\n````",
    "```ad-note\nkept\n```ad-private\nSECRET\n```\n```",
    "`````ad-note\n~~~ad-tip\n> [!private]\n> SECRET\n\nkept <!-- SECRET --> <b hidden>SECRET</b>\n~~~\n`````",
    "- kept\n  ```ad-private\n  SECRET\n\n  SECRET\n  ```\n- kept",
    "1. ```ad-private\n   SECRET\n   ```\n2. kept",
    "- kept\n\t- kept\n\t\t```ad-private\n\t\tSECRET\n\t\t```",
    "- [ ] ```ad-private\n  SECRET\n\n  SECRET\n  ```",
    "> [!note] kept\n> > ```ad-private\n> > SECRET\n> >\n> > SECRET\n> > ```\n> kept",
    "> kept\n> ```ad-private\n> SECRET",
    "<div>kept\n```ad-private\nSECRET\n\nSECRET\n```\n</div>",
    "> [!PRIVATE]- SECRET\n> SECRET",
    '!!! private "SECRET"\n\n    SECRET\n\n    - SECRET',
    "???+ Private\n\tSECRET\nkept",
    "!!! private\nSECRET\nSECRET",
    "!!! private\nSECRET\n\nSECRET\n!!!",
    "!!! ad-private\nSECRET\n\nSECRET\n--- admonition",
    '!!! note\n\n    kept\n\n    !!! private "SECRET"\n\n        SECRET\n\n    kept',
    "```ad-note\n1. !!! private\n       SECRET\n\nkept\n```",
    "> 1. !!! note\n>\n>        !!! private\n>            SECRET\n>\n>        kept",
    "> > ```ad-private\n> > SECRET\n>\n> kept\n> ```ad-private\n> ```\n> ^secret",
    "- kept\n\n    !!! private\n        SECRET\n\n    kept",
    "::: private\nSECRET\n\n::: tip\nSECRET\n:::\n\n```\n:::\n```\nSECRET\n:::",
    "kept\n:::private[SECRET]\nSECRET\n:::",
    ":::: {.private}\nSECRET\n::::",
    "> ::: private\n> SECRET\n> :::\n> kept",
    "/// private | SECRET\nSECRET\n///",
]
QUERIES = [
    *(f"```{name}\nfrom SECRET\n```" for name in "base dataview DataviewJS tasks query datacorejsx tracker".split()),
    "```{dataview}\nfrom SECRET\n```",
    "```meta-bind\nVIEW[{SECRET#pay}]\n```",
    "> - ~~~ dataview\n>   LIST FROM [[SECRET]]\n>   ~~~",
    "````ad-note\n```dataview\nSECRET\n```\n````",
    "`````col\n````col-md\nkept %% SECRET %%\n```dataview\nSECRET\n```\n````\n`````",
    "- kept\n  {{query (and [[SECRET]] (task todo))}}\n- kept",
    '- #+BEGIN_QUERY\n  {:title "SECRET"\n\n   :query [SECRET]}\n  #+END_QUERY\n- kept',
    "kept `= this.SECRET` kept",
    "# `=[[SECRET]].rating`",
    '| kept |\n|-|\n| `$= dv.pages("SECRET").length` |',
    'kept^[`` = link("SECRET").x ``]',
    "![`= this.SECRET`](https://example.org/a.png)",
]
DIAGRAM = """```mermaid
%%{init: {
  "theme": "kept"
}}%%
graph TD
  %% SECRET "quoted
  %%{ SECRET }%%
  A["kept %% kept"] --> B[kept %% kept] %% SECRET
  B -- 50%% kept --> C2%% SECRET
```"""
OTHER_DIAGRAMS = [
    "```{mermaid}\n%% SECRET\nkept\n```",
    "``` { .mermaid }\n%% SECRET\nkept\n```",
    "```mermaid\n---\n# SECRET\ntitle: kept\n---\nmindmap\n  # kept\n```",
]
ORDINARY_CODE = [
    "- #+BEGIN_SRC clojure\n  #+BEGIN_QUERY\n  {:title example}\n  #+END_QUERY\n  #+END_SRC",
    "#+BEGIN_EXAMPLE\n{{query example}}\n#+END_EXAMPLE",
    "````md\n```dataview\nLIST\n```\n````",
    "````md\n```ad-private\nexample\n```\n````",
    "```\n!!! private\n    example\n::: private\n```",
    "    !!! private\n        example",
    "::: private_api.Client\n\nexample",
    "```java\nprivate int example;\n```",
    "```private int example``` is Java",
    "```baseline\nexample\n```",
    '`=` `==` `$=` `= 0` `=SUM(A1:A3)` `=> this.x` `==marked==` `= [[1, 2], [3]]` `$=".pdf"` `` `= this.x` ``',
]


def everything_made_from(text):
    page = compiled(text)
    return str([page.body.html, page.body.markdown, page.passages, page.references, page.outline, page.title])


@pytest.mark.parametrize("text", [*PRIVATE_BLOCKS, *QUERIES, DIAGRAM, *OTHER_DIAGRAMS])
def test_only_the_hidden_part_is_cut(text):
    note = f"kept\n\n{text}\n\nkept\n"
    assert "secret" not in everything_made_from(note).lower()
    assert compiled(note).body.markdown.count("kept") == note.count("kept")


@pytest.mark.parametrize("text", ORDINARY_CODE)
def test_code_that_looks_alike_stays(text):
    page = compiled(text)
    words = set(re.findall(r"\w+", text)) - {"md", "java", "baseline"}
    problems = [problem for problem in page.problems if problem.code != "unread-syntax"]
    assert (problems, words - set(re.findall(r"\w+", Html(page.body.html).text))) == ([], set())
    assert "query not shown" not in page.body.html


def test_no_output_has_a_hidden_part(watched):
    texts = [*PRIVATE_BLOCKS, *QUERIES, DIAGRAM]
    watched.publish(
        {f"{number}.md": f"{'Long enough for a summary. ' * 30}\n\n{text}" for number, text in enumerate(texts)}
    )
    assert watched.models.requests
    assert watched.leaks() == []


def test_a_script_leaves_a_stand_in_and_a_warning_with_its_line(show, vault):
    page = show("%% a\nb %%\n```dataviewjs\nrun()\n```\n^list\n\nOne\nand `$= dv.x`.", {"b.md": "![[page#^list]]"})
    assert page.text == "[query not shown] One and [query not shown]."
    assert article(vault, "b").text == "[query not shown]"
    assert faults(vault.report) == [("unsupported", "page.md", 3), ("unsupported", "page.md", 9)]
    assert "query not shown" not in (vault.site / "llms.txt").read_text()


def test_a_private_block_that_is_never_closed_hides_the_rest(show, vault):
    assert show("kept\n\n::: private\nSECRET\n\nSECRET").text == "kept"
    assert faults(vault.report) == [("unclosed-comment", "page.md", 3)]


def test_private_blocks_in_a_list_end_each_other():
    page = compiled("- !!! private\n      SECRET\n- kept\n- !!! private\n  SECRET\n\n  SECRET\n  !!!")
    assert Html(page.body.html).text == "kept"


def test_another_admonition_is_a_callout(show):
    page = show("```ad-tip\ntitle: A *title*\ncollapse: open\n\nSome **text**.\n```\nAfter.")
    assert page.text == "A title Some text. After."
    assert page.all("details") == [{"class": "callout callout-tip", "data-callout": "tip", "open": None}]


def test_an_embed_tells_nothing_of_a_private_note_nor_that_it_is_one(watched, vault):
    names = ["Secret/firing Bob", "Secret/firing Bob#Secret part", "internal/secret.png", "Secret.base"]
    embeds = [f"![[{name}]]" for name in names]
    page = "\n\n".join([*embeds, f"*{embeds[0]}*", "![](Secret/firing%20Bob.md)", "[[Secret/firing Bob|a label]]"])
    private = {"Secret/firing Bob.md": "---\ndraft: true\n---\n# Secret part", "internal/secret.png": "x"}
    private["internal/Secret.base"] = "views: []"
    watched.publish({"a.md": page} | private, 'exclude = ["internal/"]')
    assert watched.leaks() == []
    assert article(vault, "a").text == "[not available] " * 6 + "a label"
    while_private = vault.html("a")
    vault.write(dict.fromkeys(private)).build()
    assert vault.html("a") == while_private
