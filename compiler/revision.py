"""`--at`: a commit's content and templates, laid out in a temporary folder. Settings and state stay today's."""

import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from compiler.engine.cache import Cache
from compiler.engine.runner import Engine
from compiler.errors import SettingsError, WikicError
from compiler.git import Checkout
from compiler.progress import Progress
from compiler.settings import Options, Revision, Settings
from compiler.source.files import fold
from compiler.source.scan import Scan, is_note
from compiler.source.stage import Sources


@contextmanager
def at_revision(settings: Settings, options: Options, name: str) -> Iterator[Settings]:
    checkout = Checkout(settings.content_folder)
    commit = checkout.ask("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
    if commit is None or checkout.root is None:
        raise SettingsError(f"--at {name}: no git repository that holds {settings.content_folder} has such a revision")
    repository = Checkout(checkout.root)
    with TemporaryDirectory(prefix="wikic-") as temporary:
        tree = Path(temporary).resolve() / "tree"
        revision = Revision(commit, checkout.root, tree)
        vaults = [folder / ".obsidian" for folder in settings.content_folder.parents]
        wanted = [settings.content_folder, settings.templates_folder, *vaults]
        paths = [f":(literal){path}" for path in wanted if path.is_relative_to(checkout.root)]
        index = {"GIT_INDEX_FILE": str(Path(temporary, "index"))}
        repository.ask("read-tree", commit, environment=index)
        listed = repository.ask("ls-files", "-z", "--", *paths, environment=index) or ""
        copy = ("checkout-index", "-z", "--stdin", f"--prefix={tree}/")
        if repository.ask(*copy, environment=index, given=listed) is None or not listed:
            raise WikicError(f"--at {name}: git cannot check out {settings.content.path} from that revision")
        private = _private_today(settings, options, revision.moved(settings.content_folder))
        yield replace(settings, revision=replace(revision, private_today=private))


def _private_today(settings: Settings, options: Options, old_content: Path) -> frozenset[str]:
    """Of the revision's notes, those that are not public today under their path or, if that is gone, their name."""
    engine = Engine(Cache(None), Progress(), lambda _: False)
    try:
        today = Sources(engine, settings, replace(options, publishing=False), may_be_empty=True)
    finally:
        engine.close()
    present, public = today.files.scan.stamps, set(today.public)
    hidden_names = {fold(posixpath.basename(path)) for path in present if path not in public}
    old = Scan(old_content, set(), lambda _: False).stamps
    return frozenset(
        path
        for path in old
        if is_note(path) and path not in public and (path in present or fold(posixpath.basename(path)) in hidden_names)
    )
