"""Notices when a function draws from `random`, `numpy.random` or torch while it is traced."""

from __future__ import annotations

import gc
import os
import pickle
import resource
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import partial
from types import CodeType, FrameType, FunctionType, GeneratorType, ModuleType
from typing import Any

import numpy as np

from feedline._trace import bytecode
from feedline._trace.callables import is_installed
from feedline._trace.holders import ATOMS, MOST_ITEMS

_GENERATOR_MAKERS = {"default_rng", "RandomState", "Generator", "PCG64"}
_UNSEEN_SOURCES = {*_GENERATOR_MAKERS, "Random", "SystemRandom", "urandom", "secrets", "uuid4"}
_DRAWS = ("random", "getrandbits")  # on which all the others in `random` are built
_WITHOUT_DRAWS = {"feedline", *sys.stdlib_module_names}
# Their own code draws from no generators but the global ones, and those that it is given.
_LIBRARIES = {"numpy", "torch", *_WITHOUT_DRAWS}
_PLAIN = {*ATOMS, np.ndarray}
_MOST_OBJECTS = 1000
_MOST_COMPARISONS = 1000
_SOURCES = ("random", "numpy.random", "torch")


class DrawWatch:
    """Finds out whether this thread draws within a `with` block that calls `function`.

    It compares the states of the generators within reach. If one has changed and this thread gave
    way meanwhile, another may have drawn, and the block has to be watched again, `closely`. That
    uses the profiling hook, which is slow. The hook shows draws from `random` and code that makes a
    generator. Other changes count if this thread was running code that may draw.
    """

    def __init__(self, function: Any, *, closely: bool) -> None:
        self.drew = False
        self.is_unsure = False
        reachable = _reachable(function)
        self._closely = closely or any(map(_leaves_no_trace, reachable))
        own = list(_state_readers(reachable))
        shared = [
            None if self._closely else _attribute("random", "random", "__self__"),
            _attribute("numpy.random", "mtrand", "_rand"),
            _attribute("torch", "default_generator"),
        ]
        self._readers = [*own, *_state_readers(shared)]
        self._holds_a_generator = bool(own)
        self._random = _attribute("_random", "Random") or ()
        self._draw_names = {"torch", *getattr(sys.modules.get("numpy.random"), "__all__", ())}
        self._may_draw = False
        self._comparisons = 0

    def __enter__(self) -> None:
        self._loaded = set(sys.modules)
        self._switches = _switches()
        self._states = [read() for read in self._readers]
        self._profiler: Any = sys.getprofile()
        if self._closely:
            sys.setprofile(self._on_event)

    def __exit__(self, *exception: object) -> None:
        if self._closely and hasattr(self._profiler, "enable"):  # cProfile's cannot be called
            self._profiler.enable()
        elif self._closely:
            sys.setprofile(self._profiler)
        self._compare()
        # A module that was imported meanwhile may have a generator, or have drawn at its import.
        late = set(sys.modules) - self._loaded
        self.is_unsure |= any(name in _SOURCES or not _is_library(name) for name in late)

    def _on_event(self, frame: FrameType, event: str, argument: Any) -> None:
        if callable(self._profiler):
            self._profiler(frame, event, argument)
        if event == "c_call":
            owner = getattr(argument, "__self__", None)
            self.drew |= argument is os.urandom or (
                issubclass(type(owner), self._random) and argument.__name__ in _DRAWS
            )
        elif event == "call":
            self._enter(frame)
        elif event == "return" and frame.f_back is not None:
            self._run(frame.f_back)

    def _enter(self, frame: FrameType) -> None:
        if not _GENERATOR_MAKERS.isdisjoint(frame.f_code.co_names):
            self.drew |= not _is_library(frame.f_globals.get("__name__"))
        self._run(frame)

    def _run(self, frame: FrameType) -> None:
        """Notes that the code of `frame` is running from now on."""
        if not self._readers or self._comparisons > _MOST_COMPARISONS:
            self._may_draw = True
            return
        module = str(frame.f_globals.get("__name__"))
        may_draw = module.partition(".")[0] not in _WITHOUT_DRAWS and (
            self._holds_a_generator
            or is_installed(module)
            or not self._draw_names.isdisjoint(frame.f_code.co_names)
        )
        if may_draw != self._may_draw:
            self._compare()
            self._may_draw = may_draw

    def _compare(self) -> None:
        started = _switches()
        states = [read() for read in self._readers]
        if states != self._states:
            self.drew |= self._may_draw or _switches() == self._switches
            self.is_unsure |= not (self.drew or self._closely)
        self._states, self._switches = states, started
        self._comparisons += 1


def _switches() -> int:
    """How often this thread has given way, as it must for another to run Python."""
    return resource.getrusage(getattr(resource, "RUSAGE_THREAD", resource.RUSAGE_SELF)).ru_nvcsw


def _attribute(module: str, *names: str) -> Any:
    """None unless `module` has been imported, since nothing can have used it then."""
    value: Any = sys.modules.get(module)
    for name in names:
        value = getattr(value, name, None)
    return value


def _state_readers(values: Sequence[Any]) -> Iterator[Callable[[], Any]]:
    readers: list[tuple[Any, Callable[[Any], Any]]] = [
        (_attribute("random", "Random"), lambda x: _is_stateless(x) or x.getstate()),
        (_attribute("numpy.random", "RandomState"), lambda x: pickle.dumps(x.get_state(False))),
        (_attribute("numpy.random", "Generator"), lambda x: pickle.dumps(x.bit_generator.state)),
        (_attribute("numpy.random", "BitGenerator"), lambda x: pickle.dumps(x.state)),
        (_attribute("torch", "Generator"), lambda x: x.get_state().numpy().tobytes()),
    ]
    for kind, read in readers:
        if isinstance(kind, type):
            yield from (partial(read, value) for value in values if kind in type(value).__mro__)


def _is_stateless(value: Any) -> bool:
    return _attribute("random", "SystemRandom") in type(value).__mro__


def _leaves_no_trace(value: Any) -> bool:
    """Whether it may draw from a generator that has no state, or that does not exist yet."""
    if type(value) is not FunctionType or _is_library(value.__globals__.get("__name__")):
        return _is_stateless(value)
    return not _UNSEEN_SOURCES.isdisjoint(bytecode.names_used(value.__code__))


def _is_library(module: object) -> bool:
    return str(module).partition(".")[0] in _LIBRARIES


def _reachable(function: Any) -> list[Any]:
    """The nearest objects that `function` can reach, breadth first."""
    found = {id(function): function}
    queue = [function]
    for value in queue:
        with suppress(Exception):  # a proxy may raise anything
            for child in _children(value):
                if type(child) not in _PLAIN and id(child) not in found:
                    found[id(child)] = child
                    queue.append(child)
        if len(queue) > _MOST_OBJECTS:
            break
    return queue


def _children(value: Any) -> list[Any]:
    kind = type(value)
    if kind is FunctionType:
        own = [*bytecode.closure_of(value).values(), *(value.__defaults__ or ())]
        own += (value.__kwdefaults__ or {}).values()
        return _seen_by(value.__code__, value.__globals__, own)
    if kind is GeneratorType:
        frame = value.gi_frame
        return _seen_by(frame.f_code, frame.f_globals, [*frame.f_locals.values()]) if frame else []
    if issubclass(kind, (list, tuple, dict)):
        return _unless_data(value.values() if isinstance(value, dict) else value)
    if issubclass(kind, type):
        return [] if _is_library(value.__module__) else [*vars(value).values(), *value.__bases__]
    if issubclass(kind, (ModuleType, FrameType)) or kind.__module__.startswith("feedline"):
        return []
    # The collector knows what slots, methods, properties, partials and caches hold.
    return [*getattr(value, "__dict__", {}).values(), *_unless_data(gc.get_referents(value)), kind]


def _unless_data(items: Collection[Any]) -> list[Any]:
    """A long container is taken for data, unless it starts with a generator."""
    is_data = len(items) > MOST_ITEMS and not any(_state_readers([next(iter(items))]))
    return [] if is_data else list(items)


def _seen_by(code: CodeType, namespace: dict[str, Any], own: list[Any]) -> list[Any]:
    """What `code` can use: its `own` variables, its globals and the modules that it imports."""
    if _is_library(namespace.get("__name__")):
        return own
    names = bytecode.names_used(code)
    # Any of the names may be that of an import, be it absolute or relative.
    package = str(namespace.get("__package__") or "").split(".")
    starts = [package[:end] for end in range(len(package) + 1)]
    paths = (".".join(filter(None, [*start, name])) for start in starts for name in names)
    imported = map(sys.modules.get, paths)
    values, searched = [*own, *map(namespace.get, names), *imported], set()
    # Adds what the names mean in the modules among these, and in the modules among those.
    for value in values:
        if type(value) is ModuleType and value not in searched and not _is_library(value.__name__):
            searched.add(value)
            values += [vars(value).get(name) for name in names]
    return values
