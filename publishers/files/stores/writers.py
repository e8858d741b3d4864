"""The writer for each kind of store. A publish with nothing to send never imports them."""

from collections.abc import Callable
from typing import Any

from publishers.files.record import Record
from publishers.files.store import Change, Store
from publishers.files.stores.branch import BranchStore
from publishers.files.stores.branch_writes import write_branch
from publishers.files.stores.bucket import Bucket
from publishers.files.stores.bucket_writes import write_bucket
from publishers.files.stores.folder import Folder
from publishers.files.stores.folder_writes import write_folder

# Each returns the record as it wrote it, and its bytes.
WRITERS: dict[type[Store], Callable[[Any, Change], tuple[Record, bytes]]] = {
    Folder: write_folder,
    Bucket: write_bucket,
    BranchStore: write_branch,
}
