import pytest

from tests.destinations.places import KINDS, open_place


def _place_fixture(name, kinds):
    @pytest.fixture(name=name, params=kinds)
    def fixture(request, tmp_path, monkeypatch, vault):
        with open_place(request.param, tmp_path, monkeypatch) as place:
            vault.configure(place.table)
            yield place

    return fixture


_any = _place_fixture("place", KINDS)
_branch = _place_fixture("branch", ["git", "github"])
_folder = _place_fixture("folder", ["folder"])
_git = _place_fixture("mirror", ["git"])
_github = _place_fixture("github", ["github"])
_s3 = _place_fixture("s3", ["s3"])
