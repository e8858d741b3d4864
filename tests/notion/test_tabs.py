"""What tabs, definitions and included text come to in Notion."""

MKDOCS = "site_name: a\ndocs_dir: content\nmarkdown_extensions: [def_list, pymdownx.snippets]"


def test_tabs_are_toggles_and_definitions_are_under_their_terms(publish, notion):
    text = '=== "One"\n    --8<-- "part.txt"\n\nterm\n:   meaning'
    assert not publish({"a.md": text, "../part.txt": "included", "../mkdocs.yml": MKDOCS}).problems
    blocks = [(block.type, block.text) for block in notion.page("a").blocks]
    assert blocks == [("toggle", "One"), ("paragraph", "included"), ("paragraph", "term"), ("paragraph", "meaning")]
