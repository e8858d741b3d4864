"""Wikis whose page `a.md` is past one limit each."""

from itertools import pairwise


def _embeds(levels, each):
    names = ["a", *(f"n{level}" for level in range(levels))]
    return {f"{name}.md": f"![[{below}]]\n\n" * each for name, below in pairwise(names)} | {f"{names[-1]}.md": "end"}


def _aliases():
    lines = ["k0: &k0 [a, b]", *(f"k{n + 1}: &k{n + 1} [{', '.join([f'*k{n}'] * 9)}]" for n in range(12))]
    return {"a.md": "\n".join(["---", *lines, "---"])}


OVERSIZED = {
    "quotes": lambda: {"a.md": ">" * 100_000 + "a"},
    "lists": lambda: {"a.md": "".join("  " * depth + "- a\n" for depth in range(1000))},
    "emphasis": lambda: {"a.md": "*" * 10_000 + "a" + "*" * 10_000},
    "html": lambda: {"a.md": "<div>" * 100_000},
    "yaml nesting": lambda: {"a.md": f"---\na: {'[' * 20_000}{']' * 20_000}\n---\n"},
    "file size": lambda: {"a.md": b"word " * 10_000_000},
    "marks": lambda: {"a.md": "[" * 1_000_000},
    "cells": lambda: {"a.md": "|a" * 1000 + "\n" + "|-" * 1000 + "\nb" * 1000},
    "yaml aliases": _aliases,
    "doubling embeds": lambda: _embeds(25, each=2),
    "chained embeds": lambda: _embeds(40, each=1),
}
