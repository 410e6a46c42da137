"""These fail if a release of Python changes the instructions that `bytecode` relies on."""

import pytest

from feedline._trace import bytecode


def code_of(body):
    """The code of a function whose body is one line, and which is nested in another."""
    source = f"def outer(cell):\n def inner(thing):\n  {body}\n return inner"
    namespace = {}
    exec(source, namespace)
    return namespace["outer"](0).__code__


@pytest.mark.parametrize(
    ("body", "names"),
    [
        ("thing.size = other.size", {"size"}),
        ("global total; total = 1", {"total"}),
        ("nonlocal cell; cell = 1", {"cell"}),
        ("local = cell + total", set()),
    ],
)
def test_names_assigned(body, names):
    assert bytecode.names_assigned(code_of(body)) == names


@pytest.mark.parametrize(
    ("body", "assigns"), [("thing[0] = 1", True), ("thing[1:] = []", True), ("x = thing[0]", False)]
)
def test_assigns_items(body, assigns):
    assert bytecode.assigns_items(code_of(body)) is assigns


def test_attributes_read():
    assert bytecode.attributes_read(code_of("thing.size = lambda: thing.scale")) == {"scale"}


@pytest.mark.parametrize(
    ("body", "names"),
    [
        ("global calls; calls += 1", {"calls"}),
        ("nonlocal cell; cell += 1", {"cell"}),
        ("counts['calls'] += 1", {"counts"}),
        ("log.append(thing)", {"log"}),
        ("log.append(len(log))", set()),
    ],
)
def test_tallies(body, names):
    assert bytecode.tallies(code_of(body)) == names
