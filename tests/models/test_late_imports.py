"""Code for a model is loaded only where the settings use it."""

from compiler.models.stage import LATE_STEPS
from tests.core.test_command_line import modules_loaded_by


def test_build_without_models_loads_little_of_their_code(vault):
    vault.write({"a.md": "One."}).build()
    loaded = {name for name in modules_loaded_by(vault, "build") if name.startswith("compiler.models.")}
    assert loaded == {f"compiler.models.{name}" for name in ("settings", "stage", "summaries")}


def test_every_model_step_is_declared_before_its_module_is_loaded(notes, models):
    vault = notes(1)
    without = vault.configure(models.summary_table()).build().steps.keys()
    with_all = vault.configure(models.summary_table(), models.embedding_table(), "[concepts]").build().steps.keys()
    assert with_all - without == set(LATE_STEPS)
