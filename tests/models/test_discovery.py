"""`wikic search` and `wikic suggest`."""

import pytest

from tests.core.looking import look, look_json
from tests.support.loopback import Response
from tests.support.notes import long_note, paragraph

NOTES = {
    "Orchard.md": f"{long_note('apples')}## Pests\n\n{paragraph('nets') * 2} The codling moth bores.\n",
    "Crossings.md": long_note("bridges"),
    "Draft.md": "---\ndraft: true\n---\nThe codling moth again.",
    "Misc.md": "A café in 東京都. %% codling %%",
}


def found(vault, *arguments):
    return [hit["path"] for hit in look_json(vault, "search", *arguments)["results"]]


def suggestions(vault, *arguments):
    return look_json(vault, "suggest", *arguments)


def test_search_shows_page_section_and_snippet(vault):
    vault.write(NOTES)
    heading, snippet = look(vault, "search", "codling", "moths").stdout.splitlines()
    assert heading == "Orchard.md: Orchard › Pests"
    assert snippet.startswith("    …") and snippet.endswith("The codling moth bores.")
    assert vault.json("search", "codling")["results"][0]["url"] == "orchard/#pests"


@pytest.mark.parametrize(
    ("query", "paths"),
    [("CAFE", ["Misc.md"]), ("東京", ["Misc.md"]), ("京", ["Misc.md"]), ("crossing", ["Crossings.md"]), ('("*', [])],
)
def test_search_by_words(vault, query, paths):
    assert found(vault.write(NOTES), query) == paths


def test_search_fuses_words_and_vectors(vault, models):
    def embed(request):
        """Fruit means apples, and the rest is far from both."""
        vectors = [[1, 0] if "apples" in text or "fruit" in text else [0, 1] for text in request.json["input"]]
        return Response(200, {"data": [{"embedding": vector} for vector in vectors]})

    models.intercept = embed
    vault.write(NOTES).configure(models.embedding_table()).build()
    models.take_counts()
    assert found(vault, "fruit café", "--by", "words") == ["Misc.md"]
    assert found(vault, "fruit café", "--by", "vectors") == ["Orchard.md"]
    assert sorted(found(vault, "fruit café")) == ["Misc.md", "Orchard.md"]
    assert models.take_counts() == (0, 2)  # the query alone, since a server may charge for titles


def test_a_title_counts_by_meaning_and_a_rename_calls_no_model(vault, models):
    def embed(request):
        vectors = [[1, 0] if text in ("Apples", "fruit") else [0, 1] for text in request.json["input"]]
        return Response(200, {"data": [{"embedding": vector} for vector in vectors]})

    models.intercept = embed
    vault.write({"a.md": "Pick them in autumn.", "b.md": "Cross it slowly."})
    vault.configure(models.embedding_table(more="search_titles = true")).build()
    assert found(vault, "fruit") == []
    models.take_counts()
    vault.move("a.md", "Apples.md")
    vault.build()
    assert models.take_counts() == (0, 0)
    assert found(vault, "fruit") == ["Apples.md"]
    assert found(vault, "fruit tag:none") == []


def test_vectors_of_another_model_are_not_used(vault, models):
    vault.write(NOTES).configure(models.embedding_table()).build()
    models.take_counts()
    result = look(vault.configure(models.embedding_table("embed-2")), "search", "codling")
    assert ("Orchard.md" in result.stdout, "run `wikic build`" in result.stderr) == (True, True)
    assert look(vault, "search", "codling", "--by", "vectors").exit_code == 2
    assert models.take_counts() == (0, 0)


@pytest.mark.parametrize(
    "response", [Response(401, {}), Response(400, {}), Response(200, {"data": [{"embedding": [1]}]})]
)
def test_query_without_a_usable_vector_is_searched_by_words(vault, models, response):
    vault.write(NOTES).configure(models.embedding_table()).build()
    models.intercept = lambda _: response
    result = look(vault, "search", "codling")
    assert ("Orchard.md" in result.stdout, "by words alone" in result.stderr) == (True, True)
    assert look(vault, "search", "codling", "--by", "vectors").exit_code == 1


def test_unlinked_mentions(vault):
    targets = {
        "Tidal power.md": "Waves.",
        "Power.md": "Force.",
        "Gulls.md": "---\naliases: [sea birds]\n---\nFeathers.",
        "Linked.md": "Chains.",
        "Coded.md": "Ciphers.",
        "Secret.md": "---\ndraft: true\n---\n",
        "東京.md": "首都。",
    }
    text = "## Coast\n\nTidal power scares a sea bird, 東京都, [[Linked]], linked and secret a.\n\n```\ncoded\n```\n"
    vault.write(targets | {"Main.md": text})
    links = {link["target"]: link for link in suggestions(vault, "main")["links"]}
    assert sorted(links) == ["Gulls.md", "Tidal power.md", "東京.md"]
    assert (links["Gulls.md"]["mention"], links["Gulls.md"]["section"]) == ("sea birds", "Coast")
    assert "Gulls.md: it mentions “sea birds”" in look(vault, "suggest").stdout
    assert len(suggestions(vault, "main", "--limit", "1")["links"]) == 1


def test_of_namesakes_the_one_in_the_nearest_folder_is_meant(vault):
    vault.write({f"{folder}/Setup.md": f"Text{number}" for number, folder in enumerate(["de", "en", "en/x", "en x"])})
    vault.write(dict.fromkeys(("en/x/y/a.md", "en/z/b.md", "fr/c.md"), "See the setup."))
    assert [(link["path"], link["target"]) for link in suggestions(vault)["links"] if link["mention"]] == [
        ("en/x/y/a.md", "en/x/Setup.md"),
        ("en/z/b.md", "en/Setup.md"),
        ("fr/c.md", "de/Setup.md"),
    ]


def test_near_vectors_are_suggested_until_linked(vault, models):
    vectors = {"Kittens": [1, 0], "Puppies": [1, 0.2], "Loans": [0, 1]}
    models.intercept = lambda request: Response(
        200, {"data": [{"embedding": vectors[text.split()[0]]} for text in request.json["input"]]}
    )
    vault.write({"a.md": "Kittens [[b|purr]]", "b.md": "Puppies bark", "c.md": "Loans cost", "empty.md": ""})
    vault.configure(models.embedding_table()).build()
    assert [(link["path"], link["target"]) for link in suggestions(vault)["links"]] == [("b.md", "a.md")]


def test_near_duplicates(vault):
    original = long_note("apples")
    vault.write(NOTES | {"Orchard.md": original, "Orchard 2.md": original.replace("habits", "ways", 1)})
    [pair] = suggestions(vault.write({"stub.md": "To do.", "stub 2.md": "To do."}))["duplicates"]
    assert {pair["path"], pair["other"]} == {"Orchard.md", "Orchard 2.md"}
    assert 0.9 < pair["overlap"] < 1


def test_pages_that_share_rare_words_are_suggested(vault):
    vault.write({"a.md": "Quince jelly sets.", "b.md": "Quince jelly keeps.", "c.md": "Loans cost.", "d.md": "Rain."})
    assert [(link["path"], link["target"]) for link in suggestions(vault)["links"]] == [
        ("a.md", "b.md"),
        ("b.md", "a.md"),
    ]


@pytest.mark.parametrize("text", ["", "---\ndraft: true\n---\n", "- ! -\n" * 60, "x" * 200, "One two."])
def test_a_wiki_with_hardly_any_words_has_no_suggestions(vault, text):
    assert suggestions(vault.write({"a.md": text, "b.md": ""})) == {"links": [], "duplicates": []}
