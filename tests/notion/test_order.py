def test_a_first_publish_creates_pages_in_the_order_of_the_navigation(publish, notion, vault):
    vault.configure(notion.settings("tree"), '[site]\nnav = ["z.md", "g/y.md", "g/index.md", "b.md"]')
    publish(dict.fromkeys(("a.md", "b.md", "z.md", "g/x.md", "g/y.md", "g/index.md"), "Text"))
    assert [page.text for page in notion.pages()] == ["z", "g", "y", "x", "b", "a"]
