"""The tables in wikic.toml for the destinations that hold files, and for the state branch.

Every build loads this module, so each `open` imports its destination's code only when a publish needs it.
"""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from compiler.engine.filesystem import expand_home
from compiler.settings import Section
from publishers.destination import Destination
from publishers.git import GITHUB_TOKEN, access_to, check_push, is_token, public_url

if TYPE_CHECKING:
    from publishers.files.branch import Branch, GitBranch
    from publishers.files.github_client import Client
    from publishers.planner.adapter import Adapter
    from publishers.planner.plan import Context


def is_http_url(url: str) -> bool:
    """Return whether this is an http or https URL with no user name or password in it."""
    return bool(re.fullmatch(r"https?://([\w.-]+|\[[\da-f:]+\])(:\d{1,5})?(/[^\s?#]*)?", url))


def check_http_url(key: str, url: str | None) -> None:
    """Raise `ValueError` if the setting is given and is no plain http or https URL."""
    if url is not None and not is_http_url(url):
        raise ValueError(f"{key} takes an address that starts with https:// and holds no user name or password")


def check_token_env(name: str | None) -> None:
    """Raise `ValueError` unless this is the name of an environment variable, and not a token."""
    if name is not None and (not name.isidentifier() or is_token(name) or name.startswith(("ntn_", "secret_"))):
        raise ValueError("token_env takes the name of an environment variable, never the token itself")


def check_branch(name: str | None) -> None:
    """Raise `ValueError` if git would refuse this name for a branch."""
    refused_by_git = r"[\0- ~^:?*\[\\\x7f]|\.\.|@\{|//|^[-/]|(^|/)\.|\.lock(/|$)|[/.]$|^$|^HEAD$|^refs/"
    if name is not None and re.search(refused_by_git, name):
        raise ValueError(f"branch cannot be {name!r}; give a plain branch name, such as pages")


class StateSettings(Section, frozen=True):
    """The [state] table."""

    branch: str | None = None

    def __post_init__(self) -> None:
        check_branch(self.branch)


class WebsiteSettings(Destination, frozen=True, kw_only=True):
    """The website, in a folder on this machine or in an S3 bucket."""

    url: str
    endpoint_url: str | None = None
    region: str | None = None

    def __post_init__(self) -> None:
        is_remote = "://" in self.url or re.match(r"[\w.@-]{2,}:", self.url)  # one letter is a drive
        if not self.url or (is_remote and not re.match(r"s3://[\w.-]+(/|$)", self.url)):
            places = "a folder on this machine or s3://bucket/prefix"
            raise ValueError(f"url takes {places}; the address that readers use goes under [site]")
        if self.url.startswith("$"):
            raise ValueError("url is taken as it is, with no variable filled in; write the folder out, or start with ~")
        if not self.is_bucket and (self.endpoint_url or self.region):
            raise ValueError("endpoint_url and region are only for a url that starts with s3://")
        check_http_url("endpoint_url", self.endpoint_url)

    @property
    def is_bucket(self) -> bool:
        """Return whether `url` names a bucket."""
        return self.url.startswith("s3://")

    def local_folder(self, root: Path) -> Path | None:
        return None if self.is_bucket else (root / expand_home(self.url)).resolve()

    def address(self, root: Path) -> str:
        folder = self.local_folder(root)
        if folder is None:
            return self.url.rstrip("/") + (f" at {self.endpoint_url.rstrip('/')}" if self.endpoint_url else "")
        # A folder inside the project moves with it, into each clone.
        return f"folder:{(folder.relative_to(root) if folder.is_relative_to(root) else folder).as_posix()}"

    def open(self, context: "Context") -> "Adapter":
        from publishers.files.adapter import FileAdapter
        from publishers.files.layouts import site_layout
        from publishers.files.store import Folder

        if folder := self.local_folder(context.wiki.settings.root):
            return FileAdapter(context, Folder(folder), site_layout)
        from publishers.files.bucket import Bucket

        return FileAdapter(context, Bucket(self.url, self.endpoint_url, self.region), site_layout)

    def diagnose(self, root: Path) -> str:
        from publishers.files.bucket import Bucket
        from publishers.files.diagnosis import diagnose_bucket, diagnose_folder

        folder = self.local_folder(root)
        return diagnose_folder(folder) if folder else diagnose_bucket(Bucket(self.url, self.endpoint_url, self.region))


class BranchSettings(Destination, frozen=True, kw_only=True, rename={"inner_folder": "folder"}):
    """A folder on a git branch, which holds the site or Markdown."""

    branch: str | None = None
    inner_folder: str = ""
    format: Literal["site", "markdown", "github-wiki"] | None = None
    token_env: str | None = None

    def __post_init__(self) -> None:
        check_branch(self.branch)
        parts = self.prefix.lower().split("/")[:-1]
        if {"", ".", "..", ".git", ".github", ".wikic"}.intersection(parts) or "\\" in self.prefix:
            raise ValueError(f"folder cannot be {self.inner_folder!r}; give a folder inside the branch, such as docs")
        check_token_env(self.token_env)

    @property
    def prefix(self) -> str:
        """Return what each path on the branch starts with."""
        folder = self.inner_folder.removeprefix("./").strip("/")
        return "" if folder in ("", ".") else f"{folder}/"

    @property
    def actual_branch(self) -> str | None:
        """Return the branch's name, or None for the remote's default branch."""
        return self.branch

    @property
    def actual_format(self) -> str:
        """Return the format, whether it is given or follows from the other settings."""
        return self.format or "site"

    def open(self, context: "Context") -> "Adapter":
        from publishers.files.adapter import FileAdapter
        from publishers.files.branch import BranchStore
        from publishers.files.layouts import BRANCH_LAYOUTS

        store = BranchStore(self.open_branch(context), self.prefix)
        return FileAdapter(context, store, BRANCH_LAYOUTS[self.actual_format])

    def open_branch(self, context: "Context") -> "Branch":
        """Return the means of reading the branch and adding commits to it."""
        raise NotImplementedError


class GitSettings(BranchSettings, frozen=True, kw_only=True):
    """A branch of any git remote, reached through the git command."""

    url: str
    username: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.url or self.url.startswith("-"):
            raise ValueError("url takes what `git clone` does")
        if self.url.startswith(("http://", "https://")) and not is_http_url(public_url(self.url)):
            raise ValueError("url is no valid address; if it holds a token, give that through token_env instead")

    @property
    def actual_format(self) -> str:
        is_wiki = self.url.rstrip("/").endswith((".wiki.git", ".wiki"))
        return "github-wiki" if is_wiki and self.format != "site" else super().actual_format

    def address(self, root: Path) -> str:
        return f"git:{public_url(self.url).rstrip('/').removesuffix('.git')}#{self.branch or 'HEAD'}:{self.prefix}"

    def open_branch(self, context: "Context") -> "Branch":
        return self._branch(context.wiki.settings.root)

    def diagnose(self, root: Path) -> str:
        branch = self._branch(root)
        check_push(branch.repository)
        return f"{branch.label} can be written"

    def _branch(self, root: Path) -> "GitBranch":
        from publishers.files.branch import GitBranch

        is_path = ":" not in self.url.partition("/")[0]  # as git tells a path from `host:path` and `scheme://`
        url = str(root / expand_home(self.url)) if is_path else self.url
        return GitBranch(access_to(url, self.token_env, self.username), self.branch)


class GitHubSettings(BranchSettings, frozen=True, kw_only=True):
    """A branch on GitHub, reached through its API."""

    repo: str
    base_url: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not re.fullmatch(r"[\w-]+/(?!\.+$)[\w.-]+", self.repo, re.ASCII) or self.repo.endswith(".git"):
            raise ValueError('repo takes the form "owner/name"')
        if self.repo.endswith(".wiki"):
            raise ValueError(f'a wiki has no API; use type = "git" with url = "https://github.com/{self.repo}.git"')
        if self.branch is None and self.actual_format != "site":
            raise ValueError("missing key `branch`, which names the branch that the Markdown goes to")
        check_http_url("base_url", self.base_url)

    @property
    def actual_branch(self) -> str:
        return self.branch or "gh-pages"

    def address(self, root: Path) -> str:
        server = f" at {self.base_url.rstrip('/')}" if self.base_url else ""
        return f"github:{self.repo.lower()}#{self.actual_branch}:{self.prefix}{server}"

    def open_branch(self, context: "Context") -> "Branch":
        from publishers.files.github import GitHubBranch, GitHubPlace

        place = GitHubPlace(self.repo, self.actual_branch, self.prefix, self.actual_format == "site")
        return GitHubBranch(place, self._client(context.wiki.engine.progress.say))

    def diagnose(self, root: Path) -> str:
        from publishers.files.diagnosis import diagnose_github

        return diagnose_github(self._client(lambda _: None), self.repo, self.actual_branch)

    def _client(self, say: Callable[[str], None]) -> "Client":
        from publishers.files.github_client import Client

        return Client(self.repo, self.token_env or GITHUB_TOKEN, self.base_url, say)
