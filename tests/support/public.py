"""Every public name, found by walking the package, and its counterpart in TensorFlow."""

import dis
import enum
import functools
import inspect
import itertools
from types import ModuleType

import feedline as fl

V1 = "compat.v1"
# The same names again.
_MIRRORS = ("compat.v2", "compat.v1.compat")
# Programs get these objects and do not make them, so their constructors are private.
NOT_MADE = (fl.data.Iterator, fl.data.experimental.Optional)
NOT_MADE += (fl.compat.v1.Operation, fl.compat.v1.data.Iterator)


def is_ours(value):
    return (getattr(value, "__module__", None) or "").partition(".")[0] == "feedline"


def names_in(owner):
    return [name for name in dir(owner) if not name.startswith("_")]


@functools.cache
def namespaces():
    """Each public module under its dotted name. The package itself is ""."""
    found, waiting = {}, [("", fl)]
    while waiting:
        path, module = waiting.pop(0)
        found[path] = module
        for name in names_in(module):
            value, inner = getattr(module, name), f"{path}.{name}".lstrip(".")
            is_own = isinstance(value, ModuleType) and value.__name__ == f"feedline.{inner}"
            if is_own and inner not in _MIRRORS:
                waiting.append((inner, value))
    return dict(sorted(found.items()))


def own_bases(cls):
    """The class and those of its bases that come from us, and not from Python or protobuf."""
    return [base for base in cls.__mro__ if is_ours(base) and not hasattr(base, "DESCRIPTOR")]


def members_of(cls):
    if issubclass(cls, enum.Enum):
        return list(cls.__members__)
    return [name for name in names_in(cls) if any(name in vars(base) for base in own_bases(cls))]


def _set_on_self(method):
    pairs = itertools.pairwise(dis.get_instructions(inspect.unwrap(method)))
    for load, store in pairs:
        # From Python 3.13 on, one instruction may load two variables.
        owner = load.argval[-1] if isinstance(load.argval, tuple) and load.argval else load.argval
        if store.opname == "STORE_ATTR" and owner == "self":
            yield store.argval


def attributes_of(cls):
    """The public names that only instances have: annotated ones, and what `__init__` sets."""
    names = set()
    for base in own_bases(cls):
        names |= set(inspect.get_annotations(base))
        if inspect.isfunction(initializer := vars(base).get("__init__")):
            names |= set(_set_on_self(initializer))
    return sorted(name for name in names - set(members_of(cls)) if not name.startswith("_"))


@functools.cache
def public_names():
    """What the namespaces and their classes offer, by dotted name."""
    found = {}
    for path, module in namespaces().items():
        for name in names_in(module):
            value, full = getattr(module, name), f"{path}.{name}".lstrip(".")
            if full not in namespaces() and full not in _MIRRORS:
                found[full] = value
            if inspect.isclass(value) and is_ours(value):
                found |= {f"{full}.{each}": getattr(value, each) for each in members_of(value)}
    return found


def identity(value):
    """The same for all names of a function or class, whether or not they add it to a graph."""
    value = getattr(value, "__func__", value) if inspect.ismethod(value) else value
    return id(inspect.unwrap(value) if inspect.isfunction(value) else value)


def is_unchanged_in_v1(name):
    """Whether this name of compat.v1 only offers what the same name of feedline does."""
    outside = look_up(fl, name.removeprefix(f"{V1}.")) if name.startswith(f"{V1}.") else []
    return any(identity(each) == identity(public_names()[name]) for each in outside)


@functools.cache
def first_names():
    """For each function, class and module, by its `identity`, the name that is described."""

    def rank(name):
        owner = name.rpartition(".")[0]
        is_renamed = getattr(named[name], "__name__", None) != name.rpartition(".")[2]
        is_old = name.startswith(V1)
        return is_old, "contrib" in name, is_renamed, owner.count(".") + bool(owner), name

    named = {
        name: value
        for name, value in {**public_names(), **namespaces()}.items()
        if name.rpartition(".")[0] in namespaces()
        and (inspect.isroutine(value) or isinstance(value, (type, ModuleType)))
    }
    return {identity(named[name]): name for name in sorted(named, key=rank, reverse=True)}


def public_bases(cls):
    """The names of the public classes that it derives from, nearest first."""
    return [first_names()[id(base)] for base in cls.__mro__[1:] if id(base) in first_names()]


def is_inherited(cls, member):
    """Whether the member is described with a public base class."""
    own = identity(getattr(cls, member, None))
    return any(
        member in attributes_of(base)
        or (hasattr(base, member) and identity(getattr(base, member)) == own)
        for base in cls.__mro__[1:]
        if id(base) in first_names() and is_ours(base)
    )


def value_text(value):
    """A default or a constant in Python's syntax, which is the same in every version of Python."""
    if isinstance(value, (tuple, list)):
        items = ", ".join(map(value_text, value))
        return f"[{items}]" if isinstance(value, list) else f"({items}{',' * (len(value) == 1)})"
    if isinstance(value, enum.Enum):
        return f"{type(value).__name__}.{value.name}"
    if isinstance(value, fl.DType):
        return value.name
    if value is None or isinstance(value, (int, float, str, bytes)):
        return repr(value)
    return value.__name__ if inspect.isfunction(value) or inspect.isclass(value) else "..."


class _Text(str):
    __repr__ = str.__str__


def signature_text(function):
    """Without annotations. A class that is not made by calling it has none."""
    if inspect.isclass(function):
        makers = [
            getattr(function, maker)
            for base in own_bases(function)
            for maker in ("__init__", "__new__")
            if maker in vars(base)
        ]
        if not makers or issubclass(function, (enum.Enum, *NOT_MADE)):
            return ""
        parameters = list(inspect.signature(makers[0]).parameters.values())[1:]
    else:
        parameters = inspect.signature(function).parameters.values()
    plain = [
        each.replace(
            annotation=each.empty,
            default=each.empty if each.default is each.empty else _Text(value_text(each.default)),
        )
        for each in parameters
        if each.name != "self"
    ]
    return str(inspect.Signature(plain))


def look_up(root, name):
    """The value of that dotted name, in a list, or else an empty list."""
    try:
        return [functools.reduce(getattr, name.split("."), root)]
    except AttributeError:
        return []


def in_tensorflow(name):
    import tensorflow as tf

    return look_up(tf, name)
