"""The stage that makes several elements of one."""

from __future__ import annotations

from typing import Any

from feedline._base import nest
from feedline._base.failures import DTypeError, ShapeError
from feedline._plan.node import UNKNOWN, Node
from feedline._values.ragged import RaggedTensorSpec
from feedline._values.sparse import SparseTensorSpec
from feedline._values.spec import NoneSpec, ShapedSpec, TensorSpec, TypeSpec


def unbatch(source: Node) -> Node:
    if source.barren:
        return source
    spec = nest.map_structure(_row_spec, source.spec)
    size = leading_size(source.spec)
    length = source.cardinality
    if length >= 0:
        length = length * size if size else UNKNOWN
    parts = [
        {
            "form": "sparse" if isinstance(leaf, SparseTensorSpec) else "rows",
            "width": len(leaf._component_types()),
        }
        for leaf in nest.flatten(source.spec)
        if not isinstance(leaf, NoneSpec)
    ]
    return Node("unbatch", [source], {"parts": parts}, spec, length)


def leading_size(spec: Any) -> int | None:
    """The first size that all of an element's values share, if it is known."""
    shapes = [leaf.shape for leaf in nest.flatten(spec) if isinstance(leaf, ShapedSpec)]
    if not shapes:
        raise DTypeError("Cannot split an element that holds no tensor.")
    if any(shape.rank == 0 for shape in shapes):
        raise ShapeError("Cannot split a scalar into elements.")
    sizes = {size for shape in shapes if (size := shape[0]) is not None}
    if len(sizes) > 1:
        raise ShapeError(f"The tensors differ in their first size: {sorted(sizes)}.")
    return sizes.pop() if sizes else None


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
