"""The stage that makes several elements of one."""

from typing import Any

from feedline._base import nest
from feedline._base.failures import DTypeError, ShapeError, named
from feedline._plan.fields import hint, local
from feedline._plan.stage import UNKNOWN, Stage
from feedline._values.ragged import RaggedTensorSpec
from feedline._values.sparse import SparseTensorSpec
from feedline._values.spec import NoneSpec, ShapedSpec, TensorSpec, TypeSpec
from feedline._values.structure import component_names, leaf_names


class Unbatch(Stage):
    """Gives the rows of each element.

    Attributes:
        parts: The form of each of an element's values, and how many columns it takes.
        names: What errors call each column.
        in_memory: It only slices values in memory, for `from_tensor_slices`.
        first_release: A batch that fails counts as one element, as in release 0.1.0.
    """

    parts: list[dict[str, Any]]
    names: list[str] = hint()
    in_memory: bool = local(default=False)
    first_release: bool = hint(default=False)

    name = "unbatch"
    passes_encoded = True

    def element_spec(self) -> Any:
        return nest.map_structure(_row_spec, self.inputs[0].spec)

    def length(self) -> int:
        size, length = leading_size(self.inputs[0].spec), self.inputs[0].cardinality
        if length < 0:
            return length
        return length * size if size else UNKNOWN

    @property
    def runs_in_lanes(self) -> bool:
        return True

    def sized_by(self) -> Any:
        tensors, widths = self.inputs[0].only_element(), [part["width"] for part in self.parts]
        return tensors[sum(widths[: widths.index(1)])] if tensors and 1 in widths else None


def unbatch(source: Stage) -> Stage:
    if source.only_fails:
        return source
    parts = [
        {
            "form": "sparse" if isinstance(leaf, SparseTensorSpec) else "rows",
            "width": len(leaf._component_types()),
        }
        for leaf in nest.flatten(source.spec)
        if not isinstance(leaf, NoneSpec)
    ]
    return Unbatch((source,), parts=parts, names=component_names(source.spec))


def leading_size(spec: Any) -> int | None:
    """The first size that all of an element's values share, if it is known."""
    pairs = zip(leaf_names(spec), nest.flatten(spec), strict=True)
    shapes = {name: leaf.shape for name, leaf in pairs if isinstance(leaf, ShapedSpec)}
    if not shapes:
        raise DTypeError("Cannot split an element that holds no tensor.")
    sizes: dict[int, str] = {}
    for name, shape in shapes.items():
        if shape.rank == 0:
            raise named(name, ShapeError("Cannot split a scalar into elements."))
        if (size := shape[0]) is not None:
            sizes.setdefault(size, name)
    if len(sizes) > 1:
        found = ", ".join(f"{name} has {size}" for size, name in sizes.items())
        raise ShapeError(f"The tensors differ in their first size: {found}.")
    return next(iter(sizes), None)


def _row_spec(spec: TypeSpec) -> TypeSpec:
    if isinstance(spec, NoneSpec):
        return spec
    if not isinstance(spec, ShapedSpec):
        raise DTypeError(f"Cannot split {spec} into elements.")
    shape = spec.shape[1:]
    if isinstance(spec, RaggedTensorSpec) and spec.ragged_rank:
        return RaggedTensorSpec(shape, spec.dtype, spec.ragged_rank - 1, spec.row_splits_dtype)
    return (SparseTensorSpec if isinstance(spec, SparseTensorSpec) else TensorSpec)(
        shape, spec.dtype
    )
