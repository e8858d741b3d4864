"""No modules import each other in a circle, and a build with nothing to do imports no heavy library."""

from graphlib import CycleError, TopologicalSorter
from importlib.metadata import packages_distributions

import grimp
import pytest

from tests.support.notes import long_note

PACKAGES = ("compiler", "publishers", "wikic")
LIGHT_LIBRARIES = {"blake3", "click", "msgspec", "typing_extensions", "zstandard"}


def find_circle(*packages):
    """Return the modules of one import circle. Imports inside functions and for type checking count too."""
    graph = grimp.build_graph(*packages, exclude_type_checking_imports=False, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in sorted(graph.modules)}
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        return error.args[1][::-1]
    return []


def test_no_modules_import_each_other_in_a_circle():
    assert not find_circle(*PACKAGES)


def test_late_and_type_only_imports_count_toward_a_circle(tmp_path, monkeypatch):
    (package := tmp_path / "tangled").mkdir()
    (package / "__init__.py").touch()
    (package / "late.py").write_text("def use():\n    import tangled.typed")
    (package / "typed.py").write_text("from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    import tangled.late")
    monkeypatch.syspath_prepend(tmp_path)
    assert set(find_circle("tangled")) == {"tangled.late", "tangled.typed"}


@pytest.mark.parametrize("with_models", [False, True])
def test_an_unchanged_build_imports_only_light_libraries(vault, models, with_models):
    vault.write({"a.md": "---\ntags: x\n---\n" + long_note("apples")})
    if with_models:
        vault.configure(models.summary_table(), models.embedding_table(), "[concepts]")
    vault.build()
    imported = {module.partition(".")[0] for module in vault.modules_imported_by("build")}
    libraries = imported.intersection(packages_distributions()).difference(PACKAGES)
    assert "msgspec" in libraries
    assert libraries <= LIGHT_LIBRARIES


def test_a_first_build_in_english_with_only_drawings_imports_nothing_for_pixels_cards_or_dates(vault):
    drawing = '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>'
    vault.write({"a.md": "---\ndate: 2024-01-02\n---\n![[a.svg]]", "a.svg": drawing})
    imported = vault.configure('[site]\nlogo = "a.svg"').modules_imported_by("build")
    assert "compiler.attachments.shapes" in imported
    assert not {module.partition(".")[0] for module in imported} & {"PIL", "babel", "ziafont"}
