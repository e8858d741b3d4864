"""Refuses, before anything is touched, a build that could only do harm or nothing."""

from pathlib import Path

from compiler.errors import SettingsError
from compiler.settings import Options, Settings
from compiler.source.scan import OWN_FOLDER, is_note


def check_request(settings: Settings, options: Options) -> None:
    content, output = settings.content_folder, settings.output_folder
    if not content.is_dir():
        raise SettingsError(f"{content} is not a folder; set content.path, pass --content, or run `wikic init`")
    if options.force_steps:
        from compiler.pipeline import check_step_names

        check_step_names(settings, options.force_steps)
    if name := overlapped_folder(output, settings):
        raise SettingsError(f"the output folder {output} overlaps the {name} folder; choose another")
    for folder in (output, *settings.destination_folders):
        inside = folder.is_relative_to(content) and not (folder / OWN_FOLDER).exists()
        if inside and any(is_note(file.name) for file in folder.rglob("*")):
            raise SettingsError(f"{folder} holds notes, so wikic will not write there; choose another folder")


def overlapped_folder(site: Path, settings: Settings) -> str | None:
    """Names the project's own folder, if any, that a site there would give away to the web or be read back from."""
    own = {"content": settings.content_folder, "state": settings.state_folder, "templates": settings.templates_folder}
    for name, folder in own.items():
        if folder.is_relative_to(site) or (name != "content" and site.is_relative_to(folder)):
            return name
    return None
