"""The checks that `wikic doctor` makes of a folder, a bucket and a repository on GitHub. None changes anything."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from compiler.errors import SettingsError
from compiler.git import GitFailed
from publishers.files.branch import GitBranch
from publishers.files.bucket import Bucket
from publishers.git import check_push

if TYPE_CHECKING:
    from publishers.files.github_client import Client


def diagnose_folder(folder: Path) -> str:
    """Check that the folder, or else the nearest one above it that exists, can be written."""
    nearest = next(each for each in (folder, *folder.parents) if os.path.lexists(each))
    if not nearest.is_dir():
        raise SettingsError(f"{nearest} is a file, and in the way of the folder; move it, or correct url")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise SettingsError(f"this user may not write in {nearest}; change its permissions, or correct url")
    return f"{folder} can be written"


def diagnose_bucket(bucket: Bucket) -> str:
    """Check that the credentials may list and read. Only a write would show that they may write."""
    with bucket.translating_errors():
        bucket.client.list_objects_v2(Bucket=bucket.name, Prefix=bucket.prefix, MaxKeys=1)
    bucket.download_record()
    return f"{bucket.url} can be listed and read; writing was not tried"


def diagnose_github(client: "Client", repo: str, branch: str) -> str:
    """Check that the token sees the repository, and may push to it."""
    from publishers.files.github_client import Refused

    try:
        repository = client.request("GET", "", retries=0)
    except Refused as refusal:
        raise client.explained(refusal) from None
    if repository.get("archived"):
        raise SettingsError(f"{repo} is archived; unarchive it in its settings, or name another")
    name = repository.get("full_name", repo)
    renamed = "" if name.lower() == repo.lower() else f'; it was renamed, so set repo = "{name}"'
    by_git = GitBranch(client.git_access, branch)
    try:  # the API tells only what the token's owner may do, and git what the token may
        check_push(by_git.repository)
    except GitFailed as error:
        if re.search(r"\b403\b|denied", str(error)):
            raise client.explained(Refused(403, "the token may not push")) from None
        return f"{name} can be read; writing was not tried, since git cannot reach it{renamed}"
    return f"{name} can be written{renamed}"
