"""What a build and a rehearsal share: when not to begin, and when to start over."""

from collections.abc import Callable
from typing import TypeVar

from compiler.errors import DamagedCache, SettingsError, SourceChanged
from compiler.settings import Options, Settings
from compiler.source.scan import OWN_FOLDER, is_note

T = TypeVar("T")

_ATTEMPTS = 3


def until_undisturbed(attempt: Callable[[bool], T]) -> T:
    """Starts over if a source changes under the run, and without the cache if that proves damaged."""
    use_cache = True
    for _ in range(_ATTEMPTS - 1):
        try:
            return attempt(use_cache)
        except DamagedCache:
            use_cache = False
        except SourceChanged:
            pass
    return attempt(use_cache)


def check_request(settings: Settings, options: Options) -> None:
    """Refuses, before anything is touched, a build that could only do harm or nothing."""
    content, output = settings.content_folder, settings.output_folder
    if not content.is_dir():
        raise SettingsError(f"{content} is not a folder; set content.path, pass --content, or run `wikic init`")
    if options.force_steps:
        from compiler.pipeline import check_step_names

        check_step_names(settings, options.force_steps)
    for name, folder in (
        ("content", content),
        ("state", settings.state_folder),
        ("templates", settings.templates_folder),
    ):
        if folder.is_relative_to(output) or (name != "content" and output.is_relative_to(folder)):
            raise SettingsError(f"the output folder {output} overlaps the {name} folder; choose another")
    for folder in (output, *settings.destination_folders):
        inside = folder.is_relative_to(content) and not (folder / OWN_FOLDER).exists()
        if inside and any(is_note(file.name) for file in folder.rglob("*")):
            raise SettingsError(f"{folder} holds notes, so wikic will not write there; choose another folder")
