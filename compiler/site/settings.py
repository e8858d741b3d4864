"""The [site] table."""

import re

from compiler.section import Section


class SiteSettings(Section, frozen=True):
    title: str = "Wiki"
    description: str = ""
    language: str = "en"
    url: str | None = None
    output: str = "site"
    repository: str | None = None  # the web address of the repository that holds the notes
    branch: str = "main"
    edit_url: str | None = None  # for a host whose edit links wikic does not know; {path} stands for the note's
    project: str | None = None  # what destinations know this project by, if not its repository and folder

    def __post_init__(self) -> None:
        for name, url in (("url", self.url), ("repository", self.repository), ("edit_url", self.edit_url)):
            if url is not None and not re.fullmatch(r"https?://[^/?#@\[\]\s]+(/.*)?|https?://\[[\w:]+\].*", url):
                raise ValueError(f"{name} must start with http:// or https:// and a host, with no user or password")
        if self.url is not None and ("?" in self.url or "#" in self.url):
            raise ValueError("url must be the address of the site's front page, without ? or #")
        if self.edit_url is not None and "{path}" not in self.edit_url:
            raise ValueError("edit_url must have {path} where the note's path belongs")
        if not re.fullmatch(r"[A-Za-z]{2,3}(-[A-Za-z0-9]+)*", self.language):
            raise ValueError(f"language must be a tag such as en, ar or zh-TW, not `{self.language}`")
