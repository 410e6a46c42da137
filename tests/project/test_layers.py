"""The C++ layers of docs/architecture.md point one way. `make lint` checks those in Python."""

import re

import pytest
from support.paths import ROOT

FOLDERS = re.findall(r"^\| `cpp/(\w+)` ", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)


def test_every_folder_has_its_place():
    assert sorted(FOLDERS) == sorted(folder.name for folder in (ROOT / "cpp").iterdir())


@pytest.mark.parametrize("folder", FOLDERS)
def test_a_folder_includes_only_from_those_above_it(folder):
    sources = (ROOT / "cpp" / folder).rglob("*.*")
    text = "".join(source.read_text() for source in sources)
    included = set(re.findall(r'^#\s*include "([^/"]+)', text, re.MULTILINE))
    assert folder in included
    assert included <= set(FOLDERS[: FOLDERS.index(folder) + 1])
    sees_python = re.search(r"^#\s*include <(pybind11/|numpy/|Python\.h)", text, re.MULTILINE)
    assert bool(sees_python) == (folder == "bindings")
