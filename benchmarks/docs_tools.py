"""Says how each real documentation tool builds a site, and where its pages keep their own content.

A site's own code is never run. Its hooks, preprocessors and unknown plugins are taken out of the settings first, so
both tools start from the same text.
"""

import json
import re
import subprocess
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element

import yaml

from benchmarks.docs_generators import OUTPUT, prepare_docusaurus, prepare_hugo

_MKDOCS_PLUGINS = ("search", "redirects", "exclude", "include-markdown", "meta", "blog")
_MKDOCS_LEFT_OUT = ("hooks", "theme", "extra", "watch", "strict", "validation")
_MDBOOK_HTML = ("redirect", "code", "playground", "smart-punctuation", "mathjax-support", "definition-lists")


@dataclass(frozen=True)
class RealTool:
    """A tool to compare with."""

    program: str  # which is looked for in the folders of `--programs`, and then on the PATH
    settings: tuple[str, ...]  # a site has one of these files
    prepare: Callable[[Path, str], list[str]]  # given a copy of the settings file and the program, returns the command
    is_content: Callable[[Element], bool]  # the first such element of a page holds the page's own content
    unseen_classes: tuple[str, ...]  # of what a reader does not see as a part of the text
    other_pages: tuple[str, ...]  # files that are made of no note


def _prepare_mkdocs(file: Path, program: str) -> list[str]:
    """Edit the settings as YAML's nodes, which keeps their Python tags as they are."""
    root = yaml.compose(file.read_text())
    root.value = [(key, value) for key, value in root.value if key.value not in _MKDOCS_LEFT_OUT]
    python = str(Path(program).with_name("python"))
    for key, value in root.value:
        if key.value == "plugins":
            value.value = [entry for entry in value.value if _name(entry).removeprefix("material/") in _MKDOCS_PLUGINS]
        elif key.value == "markdown_extensions":
            value.value = [entry for entry in value.value if _is_installed(python, _name(entry))]
    root.value += yaml.compose("theme: {name: material, font: false, custom_dir: plain-theme}").value
    theme = file.with_name("plain-theme")
    theme.mkdir(exist_ok=True)
    for note in file.parent.rglob("*.md"):  # a page that names a template of the site's own gets the usual one
        for name in re.findall(r"(?m)^template: *([\w-]+\.html)$", note.read_text(errors="replace")):
            (theme / name).write_text('{% extends "base.html" %}')
    file.write_text(yaml.serialize(root))
    return [program, "build", "--quiet", "--config-file", file.name, "--site-dir", OUTPUT]


def _name(entry: yaml.Node | tuple[yaml.Node, yaml.Node]) -> str:
    """Return the name of a plugin or an extension, which stands alone or as the key of its options."""
    node = entry[0] if isinstance(entry, tuple) else entry
    return node.value if isinstance(node.value, str) else node.value[0][0].value


def _is_installed(python: str, extension: str) -> bool:
    if extension.startswith(("pymdownx.", "markdown.")):
        return True
    check = "import sys, markdown; markdown.Markdown(extensions=sys.argv[1:])"
    return not subprocess.run([python, "-I", "-c", check, extension], capture_output=True).returncode


def _prepare_mdbook(file: Path, program: str) -> list[str]:
    typed = tomllib.loads(file.read_text())
    book, html = typed.get("book", {}), typed.get("output", {}).get("html", {})
    kept = {
        "book": {key: book[key] for key in ("title", "src") if key in book},
        "output": {"html": {key: html[key] for key in _MDBOOK_HTML if key in html}},
    }
    file.write_text("".join(_toml_lines(kept, "")))
    return [program, "build", "--dest-dir", OUTPUT]


def _toml_lines(table: dict, prefix: str) -> Iterator[str]:
    for key, value in table.items():
        name = prefix + json.dumps(key)
        yield from _toml_lines(value, f"{name}.") if isinstance(value, dict) else [f"{name} = {json.dumps(value)}\n"]


TOOLS = (
    RealTool(
        "mkdocs",
        ("mkdocs.yml", "mkdocs.yaml"),
        _prepare_mkdocs,
        lambda element: element.tag == "article",
        ("headerlink", "md-content__button", "md-source-file", "linenos", "footnote-backref", "arithmatex"),
        ("404.html",),
    ),
    RealTool(
        "mdbook",
        ("book.toml",),
        _prepare_mdbook,
        lambda element: element.tag == "main",
        ("boring",),
        ("404.html", "print.html", "toc.html"),
    ),
    RealTool(
        "docusaurus",
        ("docusaurus.config.js", "docusaurus.config.ts", "docusaurus.config.mjs"),
        prepare_docusaurus,
        lambda element: "theme-doc-markdown" in element.get("class", ""),
        ("hash-link", "data-footnote-backref"),
        ("404.html",),
    ),
    RealTool(
        "hugo",
        ("hugo.toml", "hugo.yaml", "config.toml", "config.yaml", "config"),
        prepare_hugo,
        lambda element: element.tag == "article",
        ("footnote-backref", "lnt", "ln"),
        (),
    ),
)
