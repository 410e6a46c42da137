"""The layers of docs/architecture.md point one way."""

import ast
import re

import pytest
from support.paths import ROOT

PACKAGE = ROOT / "python" / "feedline"
FOLDERS = re.findall(r"^\| `cpp/(\w+)` ", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)

# What is built on the core, and the only parts of the package that may import each.
OUTER_PARTS = {
    "compat": {"compat"},
    "_cli": {"_cli", "__main__"},
    "_tfds": {"_tfds", "tfds"},
    "tfds": {"tfds"},
    "_ray": {"_ray", "ray"},
    "ray": set(),
    "_adapters": {"_adapters"},
}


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


def imports(node, in_function=False):
    """Each name that is imported when the code runs, and whether a function does that."""
    if isinstance(node, ast.Import):
        yield from ((alias.name, in_function) for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        assert node.level == 0, "Imports are absolute."
        yield from ((f"{node.module}.{alias.name}", in_function) for alias in node.names)
    only_for_types = isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING")
    for child in node.orelse if only_for_types else ast.iter_child_nodes(node):
        yield from imports(child, in_function or isinstance(node, ast.FunctionDef))


def test_the_core_imports_nothing_that_is_built_on_it():
    crossings = set()
    for source in PACKAGE.rglob("*.py"):
        module = source.relative_to(PACKAGE).with_suffix("")
        for name, in_function in imports(ast.parse(source.read_bytes())):
            package, part, *_ = [*name.split("."), ""]
            allowed = OUTER_PARTS.get(part) if package == "feedline" else None
            if allowed is not None and module.parts[0] not in allowed:
                crossings.add((module.as_posix(), part, in_function))
    # It connects the methods that hand a dataset over to a framework.
    assert crossings == {("__init__", "_adapters", False)}
