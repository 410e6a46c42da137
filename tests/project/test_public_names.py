"""What holds for every public name, whoever adds it."""

import enum
import functools
import inspect
from types import ModuleType

import numpy as np
import pytest
from support.public import in_tensorflow, is_ours, namespaces, public_names

Parameter = inspect.Parameter
VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)

# Where TensorFlow's signature is no interface: programs get these objects and do not make them.
NOT_CALLED = {"DType", "RaggedTensor", "Iterator", "NumpyIterator", "Optional", "FLAGS"}
NOT_CALLED |= {"compat.v1.Operation", "compat.v1.data.Dataset"}


def none_of(faults):
    if listed := "\n".join(faults):
        pytest.fail(listed, pytrace=False)


def comparable(default):
    """A default that is one library's own object, by its name."""
    if type(default).__name__ in ("object", "KeywordRequired"):  # a marker for "not given"
        return None
    if isinstance(default, enum.Enum) or type(default).__name__ == "DType":
        return default.name
    if default is not Parameter.empty and (inspect.isfunction(default) or inspect.isclass(default)):
        return default.__name__
    if isinstance(default, (list, tuple, np.ndarray)):
        return [comparable(each) for each in default]
    return default


def parameters(function):
    signature = inspect.signature(function)
    if inspect.isclass(function) and all(p.kind in VARIADIC for p in signature.parameters.values()):
        signature = inspect.signature(functools.partial(function.__init__, None))
    return [
        each.replace(
            name=each.kind.name if each.kind in VARIADIC else each.name,
            default=comparable(each.default),
            annotation=Parameter.empty,
        )
        for each in signature.parameters.values()
    ]


def difference(ours, theirs, name=""):
    """Why a call that TensorFlow takes could mean something else here, if it could."""
    try:
        expected = parameters(theirs)
    except ValueError:  # it is written in C++, and tells nothing
        return None
    names = {each.name for each in expected}
    found = [
        each
        for each in parameters(ours)
        if each.name in names or each.kind != each.KEYWORD_ONLY or each.default is each.empty
    ]
    if "raw_ops." in name:  # TensorFlow refuses positional arguments only when they are passed
        expected = [each.replace(kind=each.KEYWORD_ONLY) for each in expected]
    if inspect.isclass(ours) and issubclass(ours, Exception):  # ours also take a message alone
        found = [each.replace(default=each.empty) for each in found]
    if found == expected:
        return None
    return f"({', '.join(map(str, found))}) is not ({', '.join(map(str, expected))})"


def test_shared_names_have_tensorflows_signatures():
    faults = {}
    for name, ours in public_names().items():
        for theirs in in_tensorflow(name):
            if callable(ours) != callable(theirs):
                faults[name] = "only one of the two is callable"
            elif callable(ours) and NOT_CALLED.isdisjoint([name, name.rpartition(".")[2]]):
                faults[name] = difference(ours, theirs, name)
    assert {"cast", "io.gfile.glob", "data.Dataset.map", "RaggedTensor.to_tensor"} <= set(faults)
    none_of(f"{name}: {fault}" for name, fault in faults.items() if fault)


@pytest.mark.parametrize(
    ("ours", "is_alike"),
    [
        (lambda a, b=1: 0, True),
        (lambda a, b=1, *, c=2: 0, True),
        (lambda a, b=1, c=2: 0, False),
        (lambda a, b=1, *, c: 0, False),
        (lambda a, *, b=1: 0, False),
        (lambda a, b=2: 0, False),
        (lambda b, a=1: 0, False),
        (lambda a: 0, False),
    ],
)
def test_what_counts_as_the_same_signature(ours, is_alike):
    assert (difference(ours, lambda a, b=1: 0) is None) == is_alike


def test_every_name_has_a_docstring():
    def lacks_one(value):
        if inspect.isclass(value) or isinstance(value, ModuleType):
            return not value.__doc__
        return (inspect.isroutine(value) or isinstance(value, property)) and not inspect.getdoc(
            value
        )

    named = {**namespaces(), **public_names()}
    none_of(name for name, value in named.items() if lacks_one(value))


def test_nothing_leaks_into_a_namespace():
    def has_leaked(name, value):
        if isinstance(value, ModuleType):
            return not value.__name__.startswith("feedline") or "._" in value.__name__
        if name.startswith("tfds.typing."):  # aliases of Python's own types
            return False
        is_foreign = callable(value) and not is_ours(value) and not in_tensorflow(name)
        return is_foreign or name.endswith("annotations")

    none_of(name for name, value in public_names().items() if has_leaked(name, value))


def test_no_repr_shows_a_private_module():
    def shows_one(name, cls):
        is_never_made = name.endswith(("Tensor", "Keys", "Method", "Index", "CompressionType"))
        return "._" in cls.__module__ and cls.__repr__ is object.__repr__ and not is_never_made

    named = public_names().items()
    none_of(name for name, value in named if inspect.isclass(value) and shows_one(name, value))
