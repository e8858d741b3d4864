"""The checks that `wikic doctor` makes of the models. None calls a model or downloads one."""

import re
from pathlib import Path

from msgspec.structs import replace

from compiler.errors import SettingsError, WikicError, did_you_mean, needing_extra
from compiler.models.local_model import OnnxModel, files_in_folder, files_on_this_machine
from compiler.models.server import Server
from compiler.settings import LOCAL_MODEL, EmbeddingSettings, SummarySettings

# A server lists a model with its maker, its date or its tag, which the settings may leave out.
_DECORATION = re.compile(r"^.*/|(-latest|-0|-\d{8}|-\d{4}-\d\d-\d\d|:latest|:free|:nitro|:floor)$")


def diagnose_model(table: str, settings: SummarySettings | EmbeddingSettings, root: Path) -> str:
    """Check the model that a table of wikic.toml names, and say what was found. Raise if it cannot be used."""
    if settings.provider == "local":
        return _diagnose_local(settings.model or LOCAL_MODEL, root)
    with Server(table, settings.provider, settings.model, replace(settings, retries=0)) as server:
        listed = server.models()
        doubt = "; it gives no way to check the key" if server.leaves_key_unchecked() else ""
    if _DECORATION.sub("", settings.model) in {_DECORATION.sub("", name) for name in listed}:
        return f"the server answers, and has {settings.model}{doubt}"
    if len(listed) < 2:  # a server with one model commonly takes any name for it
        return f"the server answers, but does not say whether it has {settings.model}{doubt}"
    hint = did_you_mean(settings.model, listed) or f"; install it there, or correct {table}.model"
    raise SettingsError(f"the server does not list {settings.model}{hint}")


def _diagnose_local(name: str, root: Path) -> str:
    with needing_extra("local"):
        from httpx import HTTPError
        from huggingface_hub import file_exists

    if files := files_in_folder(root, name) or files_on_this_machine(name):
        OnnxModel(name, files)
        return f"{name} is on this machine, and loads"
    try:
        exists = file_exists(name, "tokenizer.json")
    except (OSError, HTTPError, ValueError) as error:
        advice = "check the network, or set embedding.model to a folder"
        raise WikicError(f"cannot ask the Hugging Face hub for {name} ({type(error).__name__}); {advice}") from None
    if not exists:
        raise SettingsError(f"{name} is no folder, and no model on the Hugging Face hub; correct embedding.model")
    return f"{name} is on the Hugging Face hub, and the first build will download it"
