"""The tables of the destinations that hold files."""

from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from publishers.settings import DestinationSettings

if TYPE_CHECKING:
    from publishers.files.store import Store


class FileDestinationSettings(DestinationSettings, frozen=True, kw_only=True):
    package: ClassVar[str] = "publishers.files"

    def store(self, root: Path) -> "Store":
        raise NotImplementedError


class WebsiteSettings(FileDestinationSettings, frozen=True, kw_only=True):
    url: str

    def __post_init__(self) -> None:
        if "://" in self.url or not self.url:
            raise ValueError("url takes the folder to publish to; the address that readers use belongs under [site]")

    def folder(self, root: Path) -> Path:
        return (root / Path(self.url).expanduser()).resolve()

    def address(self, root: Path) -> str:
        folder = self.folder(root)
        # A folder inside the project moves with it, into each clone.
        return f"folder:{(folder.relative_to(root) if folder.is_relative_to(root) else folder).as_posix()}"

    def store(self, root: Path) -> "Store":
        from publishers.files.folder import Folder

        return Folder(self.folder(root))


FILE_DESTINATIONS: dict[str, type[DestinationSettings]] = {"website": WebsiteSettings}
