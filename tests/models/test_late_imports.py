"""Code for a model is loaded only where the settings use it."""

from compiler.models.stage import LATE_STEPS
from tests.core.test_command_line import modules_loaded_by


def test_build_without_models_loads_none_of_their_code(vault):
    vault.write({"a.md": "One."}).build()
    unwanted = {f"compiler.models.{name}" for name in ("embeddings", "related", "steps")}
    assert not modules_loaded_by(vault, "build") & unwanted


def test_every_model_step_is_declared_before_its_module_is_loaded(notes, models):
    vault = notes(1)
    without = vault.configure(models.summary_table()).build().steps.keys()
    with_all = vault.configure(models.summary_table(), models.embedding_table(), "[concepts]").build().steps.keys()
    assert with_all - without == set(LATE_STEPS)
