"""How TFDS lays a feature's tensors out in an `Example`, and how they are parsed back."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from feedline._base import dtypes
from feedline._base.dtypes import DType
from feedline._ops.assertions import Assert
from feedline._ops.casts import cast
from feedline._ops.joining import stack
from feedline._ops.logic import equal
from feedline._ops.parsing.examples import Parser
from feedline._ops.parsing.features import FixedLenFeature, FixedLenSequenceFeature
from feedline._ops.reductions import reduce_all
from feedline._ops.shapes import reshape
from feedline._values.dispatch import lazily
from feedline._values.ragged import RaggedTensor
from feedline._values.tensor import Tensor

Shape = tuple["int | None", ...]
# A `Stored`, or a dict of layouts. The keys on the way to a tensor, joined by "/", are its name.
Layout = Any


class Stored(NamedTuple):
    """One tensor. The first `sequences` sizes of its shape are those of sequences around it."""

    shape: Shape
    dtype: DType
    optional: bool = False
    sequences: int = 0
    is_flat: bool = False  # the list as it is in the record, whatever sequences are around it

    def features(self, key: str) -> dict[str, Any]:
        wire = self._wire_dtype
        if self.sequences > 1:
            lengths = FixedLenSequenceFeature((), dtypes.int64, allow_missing=True)
            values = FixedLenSequenceFeature(self.shape[self.sequences :], wire, allow_missing=True)
            return dict(
                zip(self._ragged_keys(key), [values, *[lengths] * self.sequences], strict=False)
            )
        known = [size for size in self.shape if size is not None]
        if len(known) < len(self.shape):
            return {key: FixedLenSequenceFeature(known, wire, allow_missing=True)}
        return {key: FixedLenFeature(known, wire, self._default() if self.optional else None)}

    def value(self, key: str, parsed: dict[str, Tensor]) -> Any:
        if self.sequences > 1:
            values, *lengths = (parsed[each] for each in self._ragged_keys(key))
            return RaggedTensor.from_nested_row_lengths(cast(values, self.dtype), lengths)
        value = parsed[key]
        if None in self.shape[1:]:
            value = reshape(value, [-1 if size is None else size for size in self.shape])
        return cast(value, self.dtype)

    def counted_by(self, key: str) -> str | None:
        """The list that is as long as the outermost sequence, if that length varies."""
        if self.sequences > 1:
            return self._ragged_keys(key)[1]
        return key if self.sequences and self.shape[0] is None else None

    @property
    def is_parsable(self) -> bool:
        """Whether the number of values tells the shape."""
        if self.sequences > 1:
            return None not in self.shape[self.sequences :]
        return self.shape.count(None) < 2

    @property
    def _wire_dtype(self) -> DType:
        if self.dtype is dtypes.string:
            return self.dtype
        return dtypes.float32 if self.dtype.is_floating else dtypes.int64

    def _ragged_keys(self, key: str) -> list[str]:
        levels = range(self.sequences - 1)
        return [f"{key}/ragged_flat_values", *(f"{key}/ragged_row_lengths_{n}" for n in levels)]

    def _default(self) -> Any:
        """An absent value reads as the lowest of its dtype."""
        lowest: Any = b"" if self.dtype is dtypes.string else 0
        if self.dtype.is_integer or self.dtype.is_floating:
            lowest = self.dtype.min
        with np.errstate(over="ignore"):
            return np.full(np.array(self.shape, int), lowest, self._wire_dtype._numpy)


def lists_under(key: str, record: bytes) -> Layout:
    """The record's list of that name or, in a dict, those whose names begin with it."""
    from feedline._base.example_schema import message_class  # protobuf is slow to import

    kinds = {"float_list": dtypes.float32, "int64_list": dtypes.int64}
    lists = {
        name: Stored((None,), kinds.get(values.WhichOneof("kind"), dtypes.string), is_flat=True)
        for name, values in message_class("Example").FromString(record).features.feature.items()
    }
    prefix = joined(key, "")
    inner = {n.removeprefix(prefix): each for n, each in lists.items() if n.startswith(prefix)}
    return lists.get(key, inner)


def within_sequence(layout: Layout, length: int | None) -> Layout:
    if isinstance(layout, dict):
        return {name: within_sequence(each, length) for name, each in layout.items()}
    if layout.is_flat:
        return layout
    return layout._replace(shape=(length, *layout.shape), sequences=layout.sequences + 1)


def tensors_of(layout: Layout, key: str = "") -> Iterator[tuple[str, Stored]]:
    if not isinstance(layout, dict):
        yield key, layout
        return
    for name, each in layout.items():
        yield from tensors_of(each, joined(key, name))


def joined(key: str, name: str) -> str:
    return f"{key}/{name}" if key else name


def require_parsable(layout: Layout) -> None:
    for key, stored in tensors_of(layout):
        if not stored.is_parsable:
            raise NotImplementedError(
                f"The feature {key!r} has the shape {stored.shape}, with more unknown sizes than "
                "its record can tell. Leave it out with decode.PartialDecoding."
            )


def parse(record: Tensor, layout: Layout, datasets: Mapping[str, Layout]) -> Any:
    """The record's tensors, nested as `layout` is. `datasets` has the parts that will be sliced."""
    tensors = [stored.features(key) for key, stored in tensors_of(layout)]
    features = {key: feature for each in tensors for key, feature in each.items()}
    parsed, counts = Parser(features, {}, ()).with_counts(record)
    for key, part in datasets.items():
        _require_equal_lengths(part, key, counts)

    def nested(part: Layout, key: str) -> Any:
        if isinstance(part, dict):
            return {name: nested(part[name], joined(key, name)) for name in sorted(part)}
        return part.value(key, parsed)

    with lazily():
        return nested(layout, "")


def _require_equal_lengths(layout: Layout, key: str, counts: Mapping[str, Tensor]) -> None:
    """Slicing compares only the tensors that are used, so alone it could lose steps unnoticed."""
    lists = {name: stored.counted_by(name) for name, stored in tensors_of(layout, key)}
    lengths = {name: counts[each] for name, each in lists.items() if each is not None}
    if len(lengths) < 2:
        return
    found = [each for name, length in lengths.items() for each in (f"{name}:", length)]
    advice = "(decode.PartialDecoding can leave out a feature that the records lack)"
    every = stack(list(lengths.values()))
    message = [f"The features of {key!r} differ in their length.", *found, advice]
    Assert(reduce_all(equal(every, every[0])), message)
