"""The old interface of a stage, for the modules that have not moved to `Stage` yet."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeAlias

from feedline._plan.counters import EpochCounter, counter_lock
from feedline._plan.stage import INFINITE, UNKNOWN, Parameter, Stage
from feedline._plan.stages.hints import WithOptions
from feedline._plan.stages.mapping import PYTHON_DRAWS

__all__ = ["HINTS", "INFINITE", "UNKNOWN", "Counter", "Node", "Parameter", "counter_lock"]

HINTS = ("prefetch", "options")
Counter = EpochCounter


class _AsStage(type):
    def __instancecheck__(cls, value: Any) -> bool:
        return isinstance(value, Stage)

    def __call__(cls, kind: str, inputs: Any, attrs: Any, *_: Any, **__: Any) -> Stage:
        assert kind == "options"
        return WithOptions(tuple(inputs), **attrs)


def _note(stage: Any) -> Any:
    if getattr(stage, "draws_in_python", False):
        return PYTHON_DRAWS
    return getattr(stage, "divided", None) or getattr(stage, "place", None)


def _replace(stage: Stage, *, _plain: Any = Stage.replace, **fields: Any) -> Any:
    if "note" in fields:
        fields["divided"] = fields.pop("note")
    return _plain(stage, **fields.pop("attrs", {}), **fields)


if TYPE_CHECKING:
    Node: TypeAlias = Stage
else:

    class Node(metaclass=_AsStage):
        replace = _replace


for _name, _member in {
    "kind": property(lambda stage: stage.name),
    "attrs": property(lambda stage: stage.settings()),
    "barren": property(lambda stage: stage.only_fails),
    "note": property(_note),
    "replace": _replace,
    "with_attrs": _replace,
}.items():
    setattr(Stage, _name, _member)
