"""The stage that fills a dataset up to a given length."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, SupportsIndex

from feedline._base import nest
from feedline._base.failures import ShapeError
from feedline._ops.creation import zeros
from feedline._plan.counters import EpochCounter, new_counter
from feedline._plan.fields import IntSetting, count_setting, hint, setting
from feedline._plan.stage import INFINITE, UNKNOWN, Stage
from feedline._plan.stages.mapping import mapped
from feedline._plan.stages.nested import DatasetBase, dataset_of
from feedline._program import context
from feedline._values import structure
from feedline._values.spec import TensorSpec
from feedline._values.tensor import Tensor


class PadToCardinality(Stage):
    """Gives its input, and then the columns `filler` until there have been `count` elements."""

    count: IntSetting
    filler: Sequence[Any] = setting(shown=False)
    counter: EpochCounter | None = hint(default_factory=new_counter)

    name = "pad_to_cardinality"
    looks_at_values = False

    def length(self) -> int:
        return self.count if isinstance(self.count, int) else UNKNOWN


def pad_to_cardinality(
    cardinality: SupportsIndex | Tensor, mask_key: str = "valid"
) -> Callable[[Any], Any]:
    """Returns a function for `Dataset.apply` that adds elements of zeros up to a given length.

    Use it to fill the last batch of an evaluation without dropping any data. The elements must be
    dicts of dense tensors with known shapes. Each gets one more entry, which is true for the
    dataset's own elements and false for the padding.

    Args:
        cardinality: The length to pad to.
        mask_key: The key of the new entry.

    Raises:
        ValueError: The elements are not such dicts, or already have `mask_key`. Or the dataset is
            longer than `cardinality`, or its length is unknown. Inside a function the length may be
            unknown, and an epoch that is too long raises `InvalidArgumentError`.

    Example:
        >>> dataset = tf.data.Dataset.from_tensor_slices({"label": [7, 8, 9]})
        >>> padded = dataset.apply(tf.data.experimental.pad_to_cardinality(4))
        >>> batch = next(padded.batch(4).as_numpy_iterator())
        >>> batch["label"].tolist(), batch["valid"].tolist()
        ([7, 8, 9, 0], [True, True, True, False])
    """
    count = count_setting(cardinality, "cardinality", least=0)

    def pad(dataset: DatasetBase) -> DatasetBase:
        source = dataset._node
        if source.only_fails:
            return dataset
        _check_length(source.cardinality, count)
        if not isinstance(source.spec, Mapping):
            raise ShapeError(f"pad_to_cardinality needs elements that are dicts: {source.spec}.")
        if mask_key in source.spec:
            raise ShapeError(f"The elements already have {mask_key!r}. Choose another mask_key.")
        masked = mapped(source, lambda element: {**element, mask_key: True})
        filler = structure.to_components(masked.spec, nest.map_structure(_zeros, masked.spec))
        return dataset_of(PadToCardinality((masked,), count=count, filler=filler))

    return pad


def _check_length(length: int, count: Any) -> None:
    if length == INFINITE or (length == UNKNOWN and not context.in_function()):
        raise ShapeError(
            "pad_to_cardinality needs a dataset whose length is known and finite. Open TFRecord "
            "files with indexed=True, or declare the length with assert_cardinality."
        )
    if isinstance(count, int) and length > count:
        raise ShapeError(f"A dataset of {length} elements cannot be padded to {count}.")


def _zeros(spec: Any) -> Tensor:
    if type(spec) is not TensorSpec or not spec.shape.is_fully_defined():
        raise ShapeError(f"pad_to_cardinality needs dense tensors of known shapes, not {spec}.")
    return zeros(spec.shape, spec.dtype)
