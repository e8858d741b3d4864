"""Says what a link may mean that was written for another tool's site, where a browser follows it from the page."""

import posixpath
from collections.abc import Iterator

from compiler.source.layouts.layout import Conventions


def as_path(conventions: Conventions, source: str, name: str) -> str:
    """Return a link that begins with `@site/`, or leaves the content folder, as a path from the top if it can be."""
    name = name.removesuffix("/") if name.endswith(".md/") else name  # a slip that MkDocs forgives
    if not (conventions.prefixes and name.startswith(("@", "../", "./../"))):
        return name
    path = name if name[0] == "@" else posixpath.normpath(posixpath.join(posixpath.dirname(source), name))
    for prefix, meaning in conventions.prefixes.items():
        if path.startswith(prefix):
            path = meaning + path.removeprefix(prefix)
    if path.startswith("/"):
        return path
    return f"/{path}" if name[0] == "@" and not path.startswith(("@", "../")) else name


def site_paths(conventions: Conventions, address: str, name: str) -> Iterator[str]:
    """Yield the paths below the site's top that a URL on the page at this address may mean, the likeliest first."""
    if name.startswith("/"):
        if f"{name}/".startswith(conventions.base_path):
            yield name[len(conventions.base_path) :]
        yield name.lstrip("/")
        return
    # A host may serve a page with or without its final slash, and authors write for either.
    for base in dict.fromkeys([conventions.link_base(address), address[: address.rfind("/") + 1]]):
        path = posixpath.normpath(posixpath.join(base, name))
        if not f"{path}/".startswith("../"):
            yield path.removesuffix(".")
        elif conventions.links_by_url and conventions.base_path == "/" and not path.endswith((".md", ".mdx")):
            yield posixpath.normpath(f"/{path}").lstrip("/")  # a browser goes no higher than the host's top
