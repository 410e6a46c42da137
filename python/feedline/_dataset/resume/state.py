"""The saved form of a position."""

from __future__ import annotations

import binascii
import operator
import zlib
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from feedline import _core
from feedline._base import errors
from feedline._dataset.progress import Progress
from feedline._dataset.resume.digest import digest

VERSION = 2
_FORMAT = "feedline.iterator"


class Origin(NamedTuple):
    """The part of a state that stays the same throughout an iteration."""

    release: str  # of the package that saved it
    stages: list[str]
    files: dict[str, Any]
    seeds: list[int]
    seed_stages: list[int]  # the stage that each was drawn for
    passes: list[int]  # the epochs in which the iteration started
    # With `global_shuffle` and `distribute`: the world size, the batch size, and the number of
    # elements that all ranks together had taken before `progress` began to count. With lanes,
    # see `lanes.World`.
    world: list[int]
    layout: str  # see `Compiled.layout`
    mixture: str  # see `mixtures.Record`


class State(NamedTuple):
    origin: Origin
    counters: list[int]  # where the next iteration starts
    progress: Progress


class Encoder:
    """Encodes the states of one iteration, which may be wanted at every step."""

    def __init__(self, origin: Origin) -> None:
        self.origin = origin
        self._head = {"format": _FORMAT, "version": VERSION, **origin._asdict()}
        self._mutable = [name for name, value in self._head.items() if hasattr(value, "copy")]
        self._digest = digest(origin._asdict())

    def encode(self, counters: list[int], progress: Progress) -> dict[str, Any]:
        elements, faults, last_faults, ended, losses, position = progress
        encoded = b"" if position is None else position.encode()
        counts = {
            "elements": elements,
            "faults": faults,
            "last_faults": last_faults,
            "ended": ended,
            "losses": list(losses),
        }
        state: dict[str, Any] = self._head.copy()
        for name in self._mutable:
            state[name] = state[name].copy()
        state["counters"] = counters.copy()
        state["progress"] = counts
        state["position"] = binascii.b2a_base64(encoded, newline=False).decode()
        state["check"] = _check(self._digest, counters, counts, encoded)
        return state


def _check(origin: str, counters: list[int], progress: dict[str, Any], position: bytes) -> str:
    text = f"{origin} {counters} {list(progress.values())}"
    return f"{zlib.crc32(position, zlib.crc32(text.encode())):08x}"


def encode(state: State) -> dict[str, Any]:
    return Encoder(state.origin).encode(state.counters, state.progress)


def is_state(saved: Any) -> bool:
    """Whether it claims to be one."""
    found = saved.get("format") if isinstance(saved, Mapping) else None
    return isinstance(found, str) and found == _FORMAT


def decode(saved: Any) -> State:
    """Raises `InvalidArgumentError` for anything that no release can have made."""
    if not isinstance(saved, Mapping):
        raise malformed(f"it is a {type(saved).__name__}, not a dict")
    if not is_state(saved):
        raise malformed(f"it has no 'format' of {_FORMAT!r}")
    if not 1 <= (version := _field(saved, "version", _count)) <= VERSION:
        raise errors.InvalidArgumentError(
            f"The iterator state has version {version}, and this feedline reads up to {VERSION}."
        )
    content = {name: _field(saved, name, read) for name, read in _READERS[version].items()}
    check = _field(saved, "check", _text)
    state = _from_version_1(content, check) if version == 1 else _from_version_2(content, check)
    if state.progress.last_faults > state.progress.faults:
        raise malformed("its counts of errors contradict each other")
    if sum(state.progress.losses) >= 2**63:
        raise malformed("it has too many losses")
    if len(state.origin.seeds) != len(state.origin.seed_stages):
        raise malformed("its 'seeds' and 'seed_stages' differ in number")
    return state


def _from_version_2(content: dict[str, Any], check: str) -> State:
    counters, progress, text = (content.pop(name) for name in ("counters", "progress", "position"))
    try:
        encoded = binascii.a2b_base64(text, strict_mode=True)
        if check != _check(digest(content), counters, progress, encoded):
            raise ValueError
        position = _core.Position.decode(encoded) if encoded else None
    except (ValueError, errors.OpError):
        raise malformed("it was changed after it was saved") from None
    return State(Origin(**content), counters, Progress(**progress, position=position))


def _from_version_1(content: dict[str, Any], check: str) -> State:
    """It has no position, and one count of all losses."""
    if check != digest(content):
        raise malformed("it was changed after it was saved")
    counters, progress, _ = (content.pop(name) for name in ("counters", "progress", "marks"))
    progress["losses"] = [progress["losses"]]
    return State(Origin(**content, layout="", mixture=""), counters, Progress(**progress))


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
_PROGRESS = {
    "elements": _count,
    "faults": _count,
    "last_faults": _count,
    "ended": _instance(bool, "true or false"),
}
_COMMON: dict[str, Callable[[Any], Any]] = {
    "release": _text,
    "stages": _list_of(_text),
    "files": _record(count=_count, names=_text, sizes=_text, contents=_text),
    "seeds": _counts,
    "seed_stages": _counts,
    "counters": _counts,
    "passes": _counts,
    "world": _counts,
}
_READERS = {
    1: _COMMON | {"marks": _counts, "progress": _record(**_PROGRESS, losses=_count)},
    2: _COMMON
    | {"progress": _record(**_PROGRESS, losses=_counts)}
    | dict.fromkeys(("layout", "mixture", "position"), _text),
}
