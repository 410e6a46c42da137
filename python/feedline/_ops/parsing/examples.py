"""Parsing `Example` and `SequenceExample` records."""

from __future__ import annotations

import pickle
from collections.abc import Mapping, Sequence
from typing import Any

from feedline._base import dtypes
from feedline._base.failures import DTypeError, ShapeError
from feedline._ops.assertions import Assert
from feedline._ops.parsing.assembly import ask_for_all, tensorflow_order
from feedline._ops.parsing.requests import Requests
from feedline._ops.shapes import reshape, shape, size
from feedline._program.program import Operation
from feedline._values.convert import convert
from feedline._values.dispatch import apply_all
from feedline._values.ragged import RaggedTensor
from feedline._values.sparse import SparseTensor
from feedline._values.tensor import Tensor

Features = Mapping[Any, Any]
Parsed = dict[Any, Any]

_MOST_CACHED = 64


class Parser:
    """Parses records of one batch shape with one spec. For `advise`, see cpp/ops/parse.cc."""

    def __init__(
        self, context: Features, lists: Features, batch: tuple[int | None, ...], advise: Any = None
    ) -> None:
        self._requests = Requests(batch)
        self._context = ask_for_all(self._requests, context, lists=False)
        self._lists = ask_for_all(self._requests, lists, lists=True)
        self._orders = tensorflow_order(context), tensorflow_order(lists)
        self._operation = Operation(
            "parse", {"features": self._requests.features, "advise": advise}
        )

    def __call__(self, records: Tensor) -> tuple[Parsed, Parsed, Parsed]:
        return self._assembled(self._run(records))

    def in_tensorflow_order(self, records: Tensor) -> tuple[Parsed, Parsed, Parsed]:
        """The same as a call, whose keys are sorted."""
        context, lists, lengths = self(records)
        return (
            {key: context[key] for key in self._orders[0]},
            {key: lists[key] for key in self._orders[1]},
            lengths,
        )

    def with_counts(self, records: Tensor) -> tuple[Parsed, Parsed]:
        """The context, and the length of each `FixedLenSequenceFeature`, which needs no values."""
        results = self._run(records)
        counts = {key: results[at] for key, at in self._requests.counts.items()}
        return self._assembled(results)[0], counts

    def _run(self, records: Tensor) -> Sequence[Tensor]:
        return apply_all(self._operation, [records], self._requests.result_types)

    def _assembled(self, results: Sequence[Tensor]) -> tuple[Parsed, Parsed, Parsed]:
        return (
            {key: assemble(results) for key, assemble in self._context.items()},
            {key: assemble(results) for key, assemble in self._lists.items()},
            {key: results[at] for key, at in self._requests.lengths.items()},
        )


# A loader that calls us for each batch passes the same spec each time.
_parsers: dict[bytes, Parser] = {}


def _parse(serialized: Any, context: Features | None, lists: Features | None, single: bool) -> Any:
    if not context and not lists:
        raise ShapeError("No features were asked for.")
    if isinstance(serialized, dict):
        raise DTypeError(
            "Expected serialised records, but got a dict of features. feedline.read parses them "
            "already: give it the spec, or read with data.TFRecordDataset."
        )
    records = convert(serialized, dtypes.string)
    rank = records.shape.rank
    if single and rank != 0:
        advice = "parse_example and parse_sequence_example take a vector."
        count = records.shape.num_elements()
        if count not in (None, 1) or (rank or 0) > 1:
            raise ShapeError(f"Expected one record, but got the shape {records.shape}. {advice}")
        if count is None:
            Assert(size(records) == 1, [f"Expected one record, but got a batch. {advice}"])
        records = reshape(records, ())
    elif rank is None:
        return _parse_at_any_rank(records, context, lists)
    elif rank > 1:
        raise ShapeError(f"Records must be a scalar or a vector, not of shape {records.shape}.")
    arguments = ({} if context is None else context, {} if lists is None else lists)
    batch = tuple(records.shape)
    try:
        key = pickle.dumps((arguments, batch))
    except Exception:
        return Parser(*arguments, batch).in_tensorflow_order(records)
    parser = _parsers.get(key)
    if parser is None:
        if len(_parsers) >= _MOST_CACHED:
            _parsers.clear()
        parser = _parsers[key] = Parser(*arguments, batch)
    return parser.in_tensorflow_order(records)


def _parse_at_any_rank(records: Tensor, context: Features | None, lists: Features | None) -> Any:
    """Parses a vector, and drops its axis again if `records` turns out to be a scalar."""
    dropped = 1 - size(shape(records))
    Assert(dropped >= 0, ["Records must be a scalar or a vector, not of shape", shape(records)])

    def like_records(value: Any) -> Any:
        if isinstance(value, SparseTensor):
            indices, values, sizes = value._components()
            return SparseTensor(indices[:, dropped:], values, sizes[dropped:])
        if isinstance(value, RaggedTensor):
            Assert(dropped == 0, ["For a RaggedFeature, declare one record's shape to be []."])
            return value
        return reshape(value, shape(value)[dropped:])

    parsed = _parse(reshape(records, [-1]), context, lists, single=False)
    return [{key: like_records(value) for key, value in part.items()} for part in parsed]


def parse_single_example(
    serialized: Any, features: Features, example_names: Any = None, name: str | None = None
) -> Parsed:
    """Reads features from one serialised `Example`, and returns a dict of them.

    In a `map`, this runs for a whole batch of records at once. Outside one it releases the GIL.

    Args:
        serialized: One record, as a string tensor or as `bytes`.
        features: A dict from feature names to specs, such as `FixedLenFeature`.
        example_names: Has no effect: errors name the file and the record.

    Raises:
        ValueError: If no features are asked for, a spec is not valid, or `serialized` has the wrong
            rank.
        errors.InvalidArgumentError: If a record is malformed or lacks a required feature, or a
            feature has another type or number of values.

    Example:
        >>> label = tf.train.Feature(int64_list=tf.train.Int64List(value=[7]))
        >>> example = tf.train.Example(features=tf.train.Features(feature={"label": label}))
        >>> spec = {"label": tf.io.FixedLenFeature([], tf.int64)}
        >>> int(tf.io.parse_single_example(example.SerializeToString(), spec)["label"])
        7
    """
    parsed: Parsed = _parse(serialized, features, None, single=True)[0]
    return parsed


def parse_example(
    serialized: Any, features: Features, example_names: Any = None, name: str | None = None
) -> Parsed:
    """Reads features from a vector of serialised `Example`s. Each value gets a first axis.

    Giving it a list of `bytes` is the fastest way to use the parser outside a pipeline.

    Args:
        serialized: A vector of records, or a list of `bytes`.
        features: A dict from feature names to specs, such as `FixedLenFeature`.
        example_names: Has no effect: errors name the file and the record.

    Raises:
        ValueError: If no features are asked for, a spec is not valid, or `serialized` has the wrong
            rank.
        errors.InvalidArgumentError: If a record is malformed or lacks a required feature, or a
            feature has another type or number of values.

    Example:
        >>> spec = {"label": tf.io.FixedLenFeature([], tf.int64, default_value=-1)}
        >>> tf.io.parse_example([b"", b""], spec)["label"].numpy().tolist()
        [-1, -1]
    """
    parsed: Parsed = _parse(serialized, features, None, single=False)[0]
    return parsed


def parse_single_sequence_example(
    serialized: Any,
    context_features: Features | None = None,
    sequence_features: Features | None = None,
    example_name: Any = None,
    name: str | None = None,
) -> tuple[Parsed, Parsed]:
    """Reads one serialised `SequenceExample`, and returns its context and its feature lists.

    Each feature list gets a first axis for its steps.

    Args:
        serialized: One record, as a string tensor or as `bytes`.
        context_features: A dict of specs for the context.
        sequence_features: A dict of specs for the feature lists.
        example_name: Has no effect: errors name the file and the record.

    Raises:
        ValueError: If no features are asked for, a spec is not valid, or `serialized` has the wrong
            rank.
        errors.InvalidArgumentError: If a record is malformed or lacks a required feature, or a
            feature has another type or number of values.
    """
    context, lists, _ = _parse(serialized, context_features, sequence_features, single=True)
    return context, lists


def parse_sequence_example(
    serialized: Any,
    context_features: Features | None = None,
    sequence_features: Features | None = None,
    example_names: Any = None,
    name: str | None = None,
) -> tuple[Parsed, Parsed, Parsed]:
    """Reads a vector of serialised `SequenceExample`s.

    It returns the context, the feature lists, and the true lengths of each dense feature list.
    Those lists are padded with zeros to the longest.

    Args:
        serialized: A vector of records, or a list of `bytes`.
        context_features: A dict of specs for the context.
        sequence_features: A dict of specs for the feature lists.
        example_names: Has no effect: errors name the file and the record.

    Raises:
        ValueError: If no features are asked for, a spec is not valid, or `serialized` has the wrong
            rank.
        errors.InvalidArgumentError: If a record is malformed or lacks a required feature, or a
            feature has another type or number of values.
    """
    context, lists, lengths = _parse(serialized, context_features, sequence_features, single=False)
    return context, lists, lengths
