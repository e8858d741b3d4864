"""What tabs, definitions and included text come to in Notion."""

MKDOCS = "site_name: a\ndocs_dir: content\nmarkdown_extensions: [def_list, pymdownx.snippets]"


def test_tabs_are_toggles_and_definitions_are_under_their_terms(publish, notion):
    text = '=== "One"\n    --8<-- "part.txt"\n\nterm\n:   meaning'
    assert not publish({"a.md": text, "../part.txt": "included", "../mkdocs.yml": MKDOCS}).problems
    blocks = [(block.type, block.text) for block in notion.page("A").blocks]
    assert blocks == [("toggle", "One"), ("paragraph", "included"), ("paragraph", "term"), ("paragraph", "meaning")]


def test_what_a_template_makes_of_a_shortcode_reaches_notion(publish, notion):
    template = {"../templates/shortcodes/pane.md": "{{ tab(args.name, inner) }}", "../hugo.toml": ""}
    assert not publish({"a.md": '{{< pane name="*One*" >}}text{{< /pane >}}', **template}).problems
    blocks = [(block.type, block.text) for block in notion.page("a").blocks]
    assert blocks == [("toggle", "*One*"), ("paragraph", "text")]
