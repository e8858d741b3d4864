"""The [site] table."""

from compiler.section import Section


class SiteSettings(Section, frozen=True):
    title: str = "Wiki"
    url: str | None = None
    output: str = "site"
    project: str | None = None  # what destinations know this project by, if not its repository and folder

    def __post_init__(self) -> None:
        if self.url is not None and not self.url.startswith(("http://", "https://")):
            raise ValueError("url must start with http:// or https://")
