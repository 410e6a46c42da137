"""The kind of feature that is delivered as a nested dataset, such as an episode's steps."""

from collections.abc import Iterator
from typing import Any

from feedline._base import dtypes, nest
from feedline._dataset import dataset
from feedline._ops.creation import identity
from feedline._ops.elementwise import maximum
from feedline._ops.shapes import reshape, shape, size
from feedline._plan.stages.nested import DatasetSpec
from feedline._tfds.containers import FeaturesDict, Sequence
from feedline._tfds.decoders import Decoder
from feedline._tfds.features import Feature, Unsupported, decode
from feedline._values.ragged import RaggedTensor
from feedline._values.tensor import Tensor


class Dataset(Sequence):
    """A sequence that is delivered as a dataset."""

    def _shape_of(self, inner: Any) -> Any:
        return inner

    def _datasets(self, layout: Any, decoders: Any, key: str = "") -> dict[str, Any]:
        return {} if isinstance(decoders, Decoder) else {key: layout}

    def _decoded(self, stored: Any, decoder: Any, in_sequence: bool = False) -> Any:
        if isinstance(decoder, Decoder):
            return Feature._decoded(self, stored, decoder, in_sequence)
        feature = self.feature

        def decode_step(step: Any) -> Any:
            return decode(feature, nest.map_structure(_plain_row, step), decoder)

        steps = dataset.Dataset.from_tensor_slices(_divided(feature, stored)).map(decode_step)
        # Its tensor is made here, where it is computed only if something uses it.
        return DatasetSpec(steps.element_spec)._from_components([steps._as_tensor()])


def _plain_row(value: Any) -> Any:
    """A dense row of a ragged tensor would keep a ragged spec, if it were just passed on."""
    return identity(value) if isinstance(value, Tensor) and value._element_spec else value


def _flat_lists(feature: Feature, value: Any) -> Iterator[Tensor]:
    """The tensors in `value` whose layout is not known."""
    if isinstance(feature, FeaturesDict):
        for name, each in feature.items():
            yield from _flat_lists(each, value[name])
    elif isinstance(feature, Sequence):
        yield from _flat_lists(feature.feature, value)
    elif isinstance(feature, Unsupported) and feature._known_layout is None:
        yield from nest.flatten(value)


def _divided(feature: Feature, columns: Any) -> Any:
    """Gives each step an equal share of the lists whose layout is not known."""
    flat = set(map(id, _flat_lists(feature, columns)))
    known = next((each for each in nest.flatten(columns) if id(each) not in flat), None)
    if not flat or known is None:
        return columns
    steps = known.nrows(dtypes.int32) if isinstance(known, RaggedTensor) else shape(known)[0]

    def divide(column: Any) -> Any:
        if id(column) not in flat:
            return column
        return reshape(column, [steps, size(column) // maximum(steps, 1)])

    return nest.map_structure(divide, columns)
