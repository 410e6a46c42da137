"""Finds the examples in TensorFlow's docstrings."""

import doctest
import inspect
from dataclasses import dataclass
from types import ModuleType

MODULES = "data io image strings ragged sparse lookup random math signal".split()
NAMESPACES = [*MODULES, "top"]
CLASSES = {"RaggedTensor": "ragged", "SparseTensor": "sparse"}

# The top-level array functions are those of these modules. The others there are about gradients,
# variables, graphs, devices and control flow.
ARRAY_MODULES = (
    "array_ops array_ops_stack check_ops clip_ops constant_op gen_array_ops gen_data_flow_ops "
    "gen_math_ops gen_string_ops histogram_ops linalg_ops manip_ops math_ops sort_ops "
    "special_math_ops tensor_conversion"
).split()


@dataclass
class Example:
    statements: list[str]
    shows_an_error: bool


@dataclass
class Docstring:
    namespace: str
    name: str
    examples: list[Example]  # They share their variables.

    @property
    def source(self):
        return "".join(statement for each in self.examples for statement in each.statements)


def find_docstrings(tf):
    """Those that have examples. One that several names share is found once."""
    named = [(name, *found) for name in MODULES for found in _walk(name, getattr(tf, name))]
    for name, namespace in CLASSES.items():
        named += [(namespace, *found) for found in _walk(name, getattr(tf, name))]
    for name, value in _members(tf):
        if inspect.isfunction(value) and value.__module__.rpartition(".")[2] in ARRAY_MODULES:
            named.append(("top", name, value))
    found = {}
    for namespace, name, value in sorted(named, key=lambda each: each[1].count(".")):
        if examples := _examples(inspect.cleandoc(value.__doc__ or "")):
            found.setdefault(repr(examples), Docstring(namespace, name, examples))
    return sorted(found.values(), key=lambda each: (each.namespace, each.name))


def _members(owner):
    shown = ("__getitem__", "__init__", "__iter__") if inspect.isclass(owner) else ()
    names = [name for name in dir(owner) if not name.startswith("_") or name in shown]
    return [(name, getattr(owner, name, None)) for name in names]


def _walk(name, value):
    yield name, value
    if isinstance(value, ModuleType | type):
        for part, member in _members(value):
            if isinstance(member, ModuleType | property) or callable(member):
                yield from _walk(f"{name}.{part}", member)


def _examples(text):
    examples, statements = [], []
    for each in doctest.DocTestParser().get_examples(text):
        statements.append(each.source)
        if each.want.strip().strip("`"):
            examples.append(Example(statements, each.want.lstrip().startswith("Traceback")))
            statements = []
    return [*examples, Example(statements, False)] if statements else examples
