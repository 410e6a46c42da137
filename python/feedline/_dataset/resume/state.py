"""The saved form of a position."""

from __future__ import annotations

import copy
import operator
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from feedline._base import errors
from feedline._dataset.resume.digest import digest

VERSION = 1
_FORMAT = "feedline.iterator"


class Progress(NamedTuple):
    """What an iteration has delivered, as the core counts it."""

    elements: int = 0  # failed ones included
    faults: int = 0  # errors that belonged to no element, such as a cut file
    last_faults: int = 0  # those since the last element
    ended: bool = False
    losses: int = 0  # what ignore_errors dropped before the last element, or before the end


class State(NamedTuple):
    release: str  # of the package that saved it
    stages: list[str]
    files: dict[str, Any]
    seeds: list[int]
    seed_stages: list[int]  # the stage that each was drawn for
    counters: list[int]  # where the next iteration starts
    passes: list[int]  # the epochs in which this one started
    marks: list[int]  # how long the epochs of its repeats were
    progress: Progress
    # With `distribute` at level 3: the world size, the batch size, and the number of elements
    # that all ranks together had taken before `progress` began to count.
    world: list[int]


def encode(state: State) -> dict[str, Any]:
    content = {**state._asdict(), "progress": state.progress._asdict()}
    content = {name: copy.copy(value) for name, value in content.items()}
    return {"format": _FORMAT, "version": VERSION, **content, "check": digest(content)}


def decode(saved: Any) -> State:
    """Raises `InvalidArgumentError` for anything that `encode` cannot have made."""
    if not isinstance(saved, Mapping):
        raise malformed(f"it is a {type(saved).__name__}, not a dict")
    if not (isinstance(saved.get("format"), str) and saved["format"] == _FORMAT):
        raise malformed(f"it has no 'format' of {_FORMAT!r}")
    if (version := _field(saved, "version", _count)) != VERSION:
        raise errors.InvalidArgumentError(
            f"The iterator state has version {version}, and this feedline reads version {VERSION}."
        )
    content = {name: _field(saved, name, read) for name, read in _READERS.items()}
    if _field(saved, "check", _text) != digest(content):
        raise malformed("it was changed after it was saved")
    state = State(**{**content, "progress": Progress(**content["progress"])})
    if state.progress.last_faults > state.progress.faults:
        raise malformed("its counts of errors contradict each other")
    if len(state.seeds) != len(state.seed_stages):
        raise malformed("its 'seeds' and 'seed_stages' differ in number")
    return state


def malformed(reason: str) -> Exception:
    return errors.InvalidArgumentError(f"This is not a state from state_dict(): {reason}.")


def _field(saved: Mapping[Any, Any], name: str, read: Callable[[Any], Any]) -> Any:
    if name not in saved:
        raise malformed(f"it has no {name!r}")
    try:
        return read(saved[name])
    except (TypeError, ValueError) as error:
        raise malformed(f"its {name!r} is not {error}") from None


def _count(value: Any) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        number = -1
    if isinstance(value, bool) or not 0 <= number < 2**63:
        raise ValueError("made of whole numbers from 0 to 2**63 - 1")
    return number


def _instance(kind: Any, noun: str) -> Callable[[Any], Any]:
    def read(value: Any) -> Any:
        if not isinstance(value, kind):
            raise TypeError(noun)
        return value

    return read


def _list_of(read: Callable[[Any], Any]) -> Callable[[Any], list[Any]]:
    return lambda value: [read(each) for each in _instance((list, tuple), "a list")(value)]


def _record(**readers: Callable[[Any], Any]) -> Callable[[Any], dict[str, Any]]:
    def read(value: Any) -> dict[str, Any]:
        record = _instance(Mapping, "a dict")(value)
        return {name: _field(record, name, each) for name, each in readers.items()}

    return read


_text = _instance(str, "made of text")
_counts = _list_of(_count)
_READERS: dict[str, Callable[[Any], Any]] = {
    "release": _text,
    "stages": _list_of(_text),
    "files": _record(count=_count, names=_text, sizes=_text, contents=_text),
    "seeds": _counts,
    "seed_stages": _counts,
    "counters": _counts,
    "passes": _counts,
    "marks": _counts,
    "progress": _record(
        elements=_count,
        faults=_count,
        last_faults=_count,
        ended=_instance(bool, "true or false"),
        losses=_count,
    ),
    "world": _counts,
}
