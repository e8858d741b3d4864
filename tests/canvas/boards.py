"""Canvases and drawings, written as Obsidian and Excalidraw write them."""

import json


def card(name, text=None, at=(0, 0, 240, 80), **more):
    kind = "file" if "file" in more else "link" if "url" in more else "group" if text is None else "text"
    return {"id": name, "type": kind, "text": text, **dict(zip(("x", "y", "width", "height"), at, strict=True)), **more}


def edge(start, end, **more):
    return {"id": f"{start}-{end}", "fromNode": start, "toNode": end, **more}


def canvas(*entries, **more):
    """The first card is on line 3, and each other on the next."""
    nodes, edges = ([json.dumps(each) for each in entries if ("fromNode" in each) == is_edge] for is_edge in (0, 1))
    rest = "".join(f',"{key}":{json.dumps(value)}' for key, value in more.items())
    return '{\n"nodes":[\n' + ",\n".join(nodes) + '],\n"edges":[\n' + ",\n".join(edges) + "]" + rest + "}"


def column(*texts, **more):
    return canvas(*(card(f"n{row}", text, (0, 100 * row, 240, 80)) for row, text in enumerate(texts)), **more)


def scene(*elements, **more):
    return json.dumps({"type": "excalidraw", "elements": elements, **more})


def words(text, **more):
    return {"type": "text", "text": text, "width": 200, "height": 25, **more}


def drawing(data, header="", language="json"):
    front_matter = f"---\nexcalidraw-plugin: parsed\n{header}\n---\n"
    return f"{front_matter}SECRET notes\n\n%%\n# Drawing\n```{language}\n{data}\n```\n%%"


PLAN = {
    "index.md": "See [[Plan.canvas]].\n\n![[Plan.canvas]]",
    "Plan.md": "A namesake.",
    "Notes/Soil.md": "Dark and crumbly.\n\n## Worms\n\nThey aerate.",
    "worm.svg": '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>',
    "Plan.canvas": canvas(
        card("sow", "**Sow** radishes in [[Soil]].", (20, 20, 240, 80), color="1"),
        card("spring", at=(0, 0, 600, 300), label="Spring", color="#336699"),
        card("reap", "Reap\n\n" + "and rest. " * 20, (340, 180, 240, 80)),
        card("soil", file="Notes/Soil.md", subpath="#Worms", at=(0, 400, 300, 200)),
        card("worm", file="worm.svg", at=(400, 400, 100, 100)),
        card("web", url="https://example.org/seeds", at=(700, 500, 300, 80)),
        edge("sow", "reap", fromSide="right", toSide="top", label="after <six> weeks", color="4"),
        edge("sow", "soil", fromEnd="arrow"),
    ),
}

# Each place where a canvas or a drawing could give something away holds the marker.
HIDDEN = {
    "boards.md": "[[Open.canvas]] ![[Open.canvas]] ![[Sketch]] %% [[Unlinked.canvas]] %% [[Off.canvas]] "
    "[[Tagged.canvas]] [[internal/In.canvas]] ![[Shy]] ![[Sketch#^group=a]]",
    "SECRET/SECRET draft.md": "---\ndraft: true\n---\n# SECRET part\n\n[[Unlinked.canvas]]",
    "Open.canvas": canvas(
        card("SECRET1", "Shown %% SECRET %% <!-- SECRET --> <b hidden>SECRET</b>", SECRET="SECRET"),
        card("SECRET2", "%% SECRET, and never closed"),
        card("SECRET3", "```\nAn open fence"),
        card("SECRET4", "%% SECRET %%\n\n> [!private]\n> SECRET"),
        card("SECRET5", file="SECRET/SECRET draft.md", subpath="#SECRET part"),
        card("SECRET6", file="internal/SECRET.png"),
        card("SECRET7", file="SECRET/gone.md"),
        card("SECRET80", label="Other {>> SECRET <<} <b hidden>SECRET</b>"),
        card("SECRET8", label="Group %% SECRET %%", background="SECRET.png"),
        card("SECRET9", "---\nsalary: SECRET\n---\nA card with front matter"),
        *(edge("SECRET1", f"SECRET{end}", label="to <!-- SECRET -->") for end in range(2, 10)),
        metadata={"frontmatter": {"salary": "SECRET"}},
    ),
    "Unlinked.canvas": column("SECRET"),
    "Off.canvas": column("SECRET", metadata={"frontmatter": {"publish": False}}),
    "Tagged.canvas": column("```\nSECRET", "#private", "```"),
    "internal/In.canvas": column("SECRET"),
    "internal/SECRET.png": b"SECRET",
    "Sketch.md": drawing(
        scene(
            words("Drawn", id="SECRET", link="[[SECRET]]"), words("SECRET", isDeleted=True), words("SECRET", opacity=0)
        )
    ),
    "Shy.md": drawing(scene(words("SECRET")), "draft: true"),
    "Shy.svg": "<svg>SECRET</svg>",
}
