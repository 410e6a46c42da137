"""From a record to an element."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from feedline._base import dtypes as _dtypes, nest
from feedline._dataset.base import DatasetSpec
from feedline._dataset.dataset import Dataset
from feedline._ops.creation import identity
from feedline._ops.elementwise import maximum
from feedline._ops.map_fn import map_fn, vectorized_map
from feedline._ops.shapes import reshape, shape, size
from feedline._tfds import containers, stored
from feedline._tfds.decoders import FunctionDecoder, SkipDecoding, require_names
from feedline._tfds.features import Feature, Unsupported
from feedline._tfds.stored import Layout, Stored
from feedline._values.dispatch import lazily
from feedline._values.ragged import RaggedTensor
from feedline._values.tensor import Tensor


def layout_of(feature: Feature, first_record: Callable[[], bytes]) -> Layout:
    """How `feature` is stored. A record is looked at only for kinds that are not supported."""

    def visit(part: Feature, key: str, lengths: tuple[int | None, ...]) -> Layout:
        if isinstance(part, containers.FeaturesDict):
            return {n: visit(each, stored.joined(key, n), lengths) for n, each in part.items()}
        if isinstance(part, containers.Sequence):
            return visit(part.feature, key, (part._length, *lengths))
        layout = part._layout
        if layout is None:
            return _lists_under(key, first_record())
        for length in lengths:
            layout = stored.in_sequence(layout, length)
        return layout

    return visit(feature, "", ())


def _lists_under(key: str, record: bytes) -> Layout:
    """The record's list of that name or, in a dict, those whose names begin with it."""
    from feedline.train import Example

    dtypes = {"float_list": _dtypes.float32, "int64_list": _dtypes.int64}
    lists = {
        name: Stored((None,), dtypes.get(values.WhichOneof("kind"), _dtypes.string))
        for name, values in Example.FromString(record).features.feature.items()
    }
    prefix = stored.joined(key, "")
    inner = {n.removeprefix(prefix): each for n, each in lists.items() if n.startswith(prefix)}
    return lists.get(key, inner)


def require_decodable(feature: Feature, decoders: Any) -> None:
    """Raises before tracing, where an exception would only send the function to Python."""
    if isinstance(decoders, (SkipDecoding, FunctionDecoder)):
        return
    if not isinstance(decoders, (dict, type(None))):
        raise TypeError(
            "A decoder must be a SkipDecoding(), a call of a function under make_decoder, or a "
            f"dict of decoders, not {decoders!r}."
        )
    if isinstance(feature, containers.Sequence):
        return require_decodable(feature.feature, decoders)
    if decoders:
        require_names(feature, decoders, "decoders")
    if isinstance(feature, Unsupported):
        raise feature._refusal()
    for name, each in feature.items() if isinstance(feature, containers.FeaturesDict) else ():
        require_decodable(each, (decoders or {}).get(name))


def datasets_in(
    feature: Feature, layout: Layout, decoders: Any, key: str = ""
) -> Iterator[tuple[str, Layout]]:
    """The key and the layout of each outermost part that `decode` makes a data set of."""
    if isinstance(decoders, (SkipDecoding, FunctionDecoder)):
        return
    if isinstance(feature, containers.Dataset):
        yield key, layout
    for name, each in feature.items() if isinstance(feature, containers.FeaturesDict) else ():
        inner = (decoders or {}).get(name)
        yield from datasets_in(each, layout[name], inner, stored.joined(key, name))


def decode(feature: Feature, value: Any, decoders: Any) -> Any:
    """The value of `feature` from its stored tensors, of which only what is used is computed."""
    with lazily():
        return _decoded(feature, value, decoders, in_sequence=False)


def _decoded(feature: Feature, value: Any, decoder: Any, *, in_sequence: bool) -> Any:
    if isinstance(decoder, SkipDecoding):
        return value
    is_function = isinstance(decoder, FunctionDecoder)
    if isinstance(feature, containers.Dataset):
        if not is_function:
            return _as_dataset(feature.feature, value, decoder)
    elif isinstance(feature, containers.Sequence):
        return _decoded(feature.feature, value, decoder, in_sequence=True)
    if is_function:
        function = partial(decoder.decode, feature)
        return _for_each(function, value, decoder.output_dtype) if in_sequence else function(value)
    if isinstance(feature, containers.FeaturesDict):
        return {
            name: _decoded(each, value[name], (decoder or {}).get(name), in_sequence=in_sequence)
            for name, each in feature.items()
        }
    if in_sequence and feature._is_encoded:
        return _for_each(feature.decode_example, value, feature.dtype)
    return feature.decode_example(value)


def _for_each(function: Callable[[Any], Any], values: Any, dtype: Any) -> Any:
    def each(flat: Any) -> Any:
        if dtype is None:
            return vectorized_map(function, flat)
        return map_fn(function, flat, fn_output_signature=dtype)

    is_ragged = isinstance(values, RaggedTensor)
    return values.with_flat_values(each(values.flat_values)) if is_ragged else each(values)


def _as_dataset(feature: Feature, columns: Any, decoders: Any) -> Dataset:
    def decode_step(step: Any) -> Any:
        return decode(feature, nest.map_structure(_plain_row, step), decoders)

    steps = Dataset.from_tensor_slices(_divided(feature, columns)).map(decode_step)
    # As a tensor, it is made here, where that is lazy.
    return DatasetSpec(steps.element_spec)._from_components([steps._as_tensor()])


def _plain_row(value: Any) -> Any:
    """A dense row of a ragged tensor would keep a ragged spec, if it were just passed on."""
    return identity(value) if isinstance(value, Tensor) and value._element_spec else value


def _divided(feature: Feature, columns: Any) -> Any:
    """Gives each step an equal share of the lists whose layout is not known."""
    unknown: list[Tensor] = []

    def collect(part: Feature, value: Any) -> None:
        if isinstance(part, containers.FeaturesDict):
            for name, each in part.items():
                collect(each, value[name])
        elif isinstance(part, containers.Sequence):
            collect(part.feature, value)
        elif part._layout is None:
            unknown.extend(nest.flatten(value))

    collect(feature, columns)
    is_unknown = set(map(id, unknown))
    known = [each for each in nest.flatten(columns) if id(each) not in is_unknown]
    if not unknown or not known:
        return columns
    steps = (
        known[0].nrows(_dtypes.int32) if isinstance(known[0], RaggedTensor) else shape(known[0])[0]
    )

    def shared_out(column: Any) -> Any:
        if id(column) not in is_unknown:
            return column
        return reshape(column, [steps, size(column) // maximum(steps, 1)])

    return nest.map_structure(shared_out, columns)
