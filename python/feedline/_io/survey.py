"""What was seen of the features of some records, and the spec that fits it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from feedline import _core
from feedline._base import dtypes, errors
from feedline._base.dtypes import DType
from feedline._ops.parsing.features import (
    STORED_DTYPES,
    FixedLenFeature,
    FixedLenSequenceFeature,
    RaggedFeature,
)


class Tally(NamedTuple):
    """What was seen of one feature, as in cpp/example/survey.h."""

    records: int
    kinds: int
    fewest: int
    most: int

    def merged(self, other: Tally) -> Tally:
        return Tally(
            self.records + other.records,
            self.kinds | other.kinds,
            min(self.fewest, other.fewest),
            max(self.most, other.most),
        )

    def dtype(self, key: str) -> DType | None:
        found = [dtype for bit, dtype in enumerate(STORED_DTYPES, 1) if self.kinds >> bit & 1]
        if len(found) > 1:
            raise errors.InvalidArgumentError(
                f"No spec fits the feature {key!r}: it is {found[0].name} in some records and "
                f"{found[1].name} in others. Pass features that leave it out, or read the files "
                "of each type apart."
            )
        return found[0] if found else None

    def shape(self) -> list[int] | None:
        """None if the number of values varies."""
        if self.fewest != self.most or self.most == 0:
            return None
        return [] if self.most == 1 else [self.most]


class Features(dict[str, Any]):
    """A dict of feature specs that prints as the code that makes it."""

    def __repr__(self) -> str:
        lines = [f"    {key!r}: {_as_code(feature)},\n" for key, feature in self.items()]
        return "{\n" + "".join(lines) + "}" if lines else "{}"


def _as_code(value: Any) -> str:
    if isinstance(value, DType):
        return f"feedline.{value.name}"
    if isinstance(value, list) or type(value) is tuple:
        return f"[{', '.join(map(_as_code, value))}]"
    if not hasattr(value, "_fields"):
        return repr(value)
    defaults = type(value).__new__.__defaults__ or ()
    required = len(value) - len(defaults)
    arguments = [_as_code(field) for field in value[:required]]
    optional = zip(value._fields[required:], value[required:], defaults, strict=True)
    arguments += [f"{name}={_as_code(own)}" for name, own, usual in optional if own is not usual]
    return f"feedline.io.{type(value).__qualname__}({', '.join(arguments)})"


class Survey:
    """What was seen of all features. It is not changed, so threads may share it."""

    def __init__(self, records: int = 0, tallies: Iterable[tuple[bool, str, Tally]] = ()) -> None:
        """Each of `tallies` comes after whether it is of a feature list, and after its key."""
        self.records = records
        self._tallies: tuple[dict[str, Tally], dict[str, Tally]] = ({}, {})
        for is_list, key, tally in tallies:
            self._tallies[is_list][key] = tally

    def including(self, records: list[bytes]) -> Survey:
        survey = Survey(self.records + len(records))
        found = _core.survey(np.array(records, object))
        for tallies, old, new in zip(survey._tallies, self._tallies, found, strict=True):
            tallies.update(old)
            for name, numbers in new.items():
                key, tally = name.decode("utf-8", "surrogateescape"), Tally(*numbers)
                tallies[key] = tally.merged(old[key]) if key in old else tally
        return survey

    def spec(self) -> Any:
        features, lists = Features(), Features()
        for key, tally in sorted(self._tallies[0].items()):
            dtype, shape = tally.dtype(key), tally.shape()
            if dtype is not None:
                fixed = shape is not None and tally.records == self.records
                features[key] = FixedLenFeature(shape, dtype) if fixed else RaggedFeature(dtype)
        for key, tally in sorted(self._tallies[1].items()):
            dtype, shape = tally.dtype(key), tally.shape()
            if dtype is not None and shape is not None:
                lists[key] = FixedLenSequenceFeature(shape, dtype, tally.records < self.records)
            elif dtype is not None or tally.fewest == 0:
                # Steps that are all empty fit any dtype, and their number must not be lost.
                lists[key] = RaggedFeature(dtype or dtypes.string)
        return (features, lists) if lists else features

    def has_values(self) -> bool:
        return any(tally.kinds for tallies in self._tallies for tally in tallies.values())

    def advise(self, arguments: list[Any], key: int) -> list[Any]:
        """The parser calls this with a record that failed, and adds the answer to its error."""
        try:
            survey = self.including([arguments[0].item()])
        except errors.InvalidArgumentError:
            return [np.array(b"", object)]  # it is no Example, as the error already says
        advice = f" The spec was inferred from {self.records} sampled record(s). "
        try:
            advice += (
                "infer_features(files, sample_size=None) looks at all of them. "
                f"This spec also fits this record:\n\nfeatures={survey.spec()!r}"
            )
        except errors.InvalidArgumentError as conflict:
            advice += conflict.message
        return [np.array(advice.encode(), object)]
