"""Gives each folder its title, the page that stands for it, and the address of its listing."""

import posixpath
from collections.abc import Callable

from msgspec import Struct

from compiler.engine.database import IndexSpec
from compiler.engine.hashing import digest
from compiler.engine.step import Step
from compiler.link.addresses import RESERVED, spare_address

FOLDER_LISTINGS = f"{RESERVED}folders/"  # for the listing of a folder whose own address is taken
TOP = "top"  # the id of the navigation tree's top


class Folder(Struct, frozen=True, array_like=True, gc=False):
    """A folder that holds a listed page, however deep."""

    title: str
    address: str  # its own, whatever is there
    listing: str  # the address at which its pages are listed
    page: str  # the path of the page that stands for it, or nothing
    link: str  # the address to which its name leads: that page's, or else the listing's

    @property
    def id(self) -> str:
        """Return the name of the file that holds the folder's part of the navigation tree."""
        return digest(self.address)[:12] if self.address else TOP


BY_FOLDER: IndexSpec[dict[str, Folder], Folder] = IndexSpec("path", Folder, lambda _, folders: folders)
BY_PAGE: IndexSpec[dict[str, Folder], str] = IndexSpec(
    "page", str, lambda _, folders: {folder.page: folder.listing for folder in folders.values() if folder.page}
)

# The subject is an address, and the result has each folder that would have it, by its path.
FOLDER = Step("folder", dict[str, Folder], BY_FOLDER, BY_PAGE)


class Occupant(Struct, frozen=True):
    """A page at or for a folder, as far as the folder needs it."""

    path: str = ""  # empty for a redirect that leads out of the wiki
    address: str = ""
    title: str = ""


def describe_folders(
    address: str,
    paths: set[str],
    occupant: Callable[[str], Occupant | None],
    index_page: Callable[[str], Occupant | None],
    title_of: Callable[[str, str], str],
) -> dict[str, Folder]:
    """Describe the folders whose names give one address. Of `C` and `C#`, only the first keeps it.

    `occupant` says what is at an address, and `title_of` makes a title from a folder's path and its index page's title.
    """
    folders = {}
    for number, path in enumerate(sorted(paths, key=lambda path: (f"{path.lower()}/" != address, path))):
        own = spare_address(address, path) if number else address
        there, index = occupant(own), index_page(path)
        listing = own if there is None else FOLDER_LISTINGS + own
        # A note beside the folder, with its name, stands for it too.
        page = index or (there if there and there.path and posixpath.dirname(there.path) not in paths else None)
        title = title_of(path, index.title if index else "")
        folders[path] = Folder(title, own, listing, page.path if page else "", page.address if page else listing)
    return folders
