"""The stage that puts documents into rows of a fixed length."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any, Literal, TypeAlias, get_args

from feedline._base import dtypes, nest
from feedline._base.failures import DTypeError, ShapeError
from feedline._ops.sparse import to_dense
from feedline._plan.fields import count_setting, setting
from feedline._plan.stage import INFINITE, UNKNOWN, Need, Stage
from feedline._plan.stages.mapping import mapped
from feedline._values.convert import convert
from feedline._values.dispatch import apply
from feedline._values.ragged import RaggedTensorSpec
from feedline._values.sparse import SparseTensor, SparseTensorSpec
from feedline._values.spec import TensorSpec
from feedline._values.tensor import Eager, Tensor, zero_of

Strategy: TypeAlias = Literal["first_fit", "concatenate"]
Overlong: TypeAlias = Literal["raise", "split", "truncate"]

_ADDED = ("segment_ids", "positions")
_LONGEST_ROW = 2**31 - 1


class Pack(Stage):
    """Gives, for each row, one value that says which documents it has. A map then writes the row.

    Attributes:
        keys: For each, its `name`, `column`, `dtype` and `token_shape`, and a row's `length`.
        open_rows: For all lanes together. None leaves it to the core.
    """

    keys: list[dict[str, Any]] = setting(shown=False)
    strategy: Strategy
    overlong: Overlong
    open_rows: int | None

    name = "pack"

    def element_spec(self) -> Any:
        return TensorSpec((), dtypes.variant)

    def length(self) -> int:
        return self.inputs[0].cardinality if self.inputs[0].cardinality == INFINITE else UNKNOWN

    @property
    def runs_in_lanes(self) -> bool:
        return True

    def input_needs(self, need: dict[int, Need]) -> Sequence[Need]:
        return [dict.fromkeys(key["column"] for key in self.keys)]


def pack(
    source: Stage,
    lengths: Mapping[str, Any],
    strategy: Strategy,
    overlong: Overlong | None,
    open_rows: Any,
    padding_values: Any,
) -> Stage:
    if overlong is None:
        overlong = "split" if strategy == "concatenate" else "raise"
    _require_among(strategy, Strategy, "strategy")
    _require_among(overlong, Overlong, "overlong")
    if open_rows is not None:
        open_rows = _constant(open_rows, "open_rows")
        if strategy == "concatenate":
            raise ShapeError('strategy="concatenate" fills one row at a time: leave out open_rows.')
    if source.only_fails:
        return source
    if any(getattr(stage, "remainder", None) == "mask" for stage in source.walk()):
        raise ShapeError(
            'pack would take the padding of remainder="mask" for documents. Put pack before '
            "distribute."
        )
    _require_keys(source.spec, lengths)
    if any(isinstance(source.spec[name], SparseTensorSpec) for name in lengths):
        source = _with_dense_keys(source, list(lengths))
    keys = [_described(source.spec, name, lengths[name]) for name in sorted(lengths)]
    if strategy == "concatenate" or overlong == "split":
        _require_divisible(source.spec, keys)
    paddings = _paddings(keys, padding_values)

    def pack_rows(row: Tensor) -> dict[str, Tensor]:
        packed = {}
        for key, padding in zip(keys, paddings, strict=True):
            name, length, token = key["name"], key["length"], key["token_shape"]
            place = {"column": key["column"], "length": length}
            tokens = {"padding": padding, "token_shape": token, **place}
            packed[name] = apply("packed_tokens", [row], key["dtype"], [length, *token], **tokens)
            for added in _ADDED:
                packed[f"{name}_{added}"] = apply(
                    f"packed_{added}", [row], dtypes.int32, [length], can_fail=False, **place
                )
        return packed

    rows = Pack((source,), keys=keys, strategy=strategy, overlong=overlong, open_rows=open_rows)
    # As a map, rows are written in parallel, and straight into a batch that follows.
    return mapped(rows, pack_rows)


def _require_among(value: Any, choices: Any, name: str) -> None:
    if value not in get_args(choices):
        raise ShapeError(f"{name} must be one of {get_args(choices)}, not {value!r}.")


def _constant(value: Any, name: str) -> int:
    number = count_setting(value, name)
    if not isinstance(number, int):
        raise DTypeError(f"{name} must be known when the dataset is built.")
    if number > _LONGEST_ROW:
        raise ShapeError(f"{name} must be at most {_LONGEST_ROW}, not {number}.")
    return number


def _require_keys(spec: Any, lengths: Any) -> None:
    if not isinstance(lengths, Mapping) or not all(isinstance(name, str) for name in lengths):
        raise DTypeError(f'lengths must be a dict such as {{"ids": 2048}}, not {lengths!r}.')
    if not lengths:
        raise ShapeError("lengths must name at least one key.")
    if not isinstance(spec, Mapping):
        raise DTypeError(f"pack needs elements that are dicts, not {spec}. Make them with map.")
    for name in lengths:
        if name not in spec:
            raise ShapeError(f"The elements have no key {name!r}, only {list(spec)}.")
        for added in _ADDED:
            if f"{name}_{added}" in lengths:
                raise ShapeError(f"pack adds '{name}_{added}' itself. Rename that key with map.")


def _with_dense_keys(source: Stage, names: list[str]) -> Stage:
    def densify(element: Mapping[str, Any]) -> dict[str, Any]:
        values = {name: element[name] for name in names}
        return {name: to_dense(x) if type(x) is SparseTensor else x for name, x in values.items()}

    return mapped(source, densify)


def _described(spec: Mapping[str, Any], name: str, length: Any) -> dict[str, Any]:
    leaf = spec[name]
    is_dense = type(leaf) is TensorSpec or (type(leaf) is RaggedTensorSpec and not leaf.ragged_rank)
    if not is_dense or leaf.dtype is dtypes.variant:
        raise DTypeError(
            f"pack needs {name!r} to be one sequence of tokens, not {leaf}. If each element holds "
            "several documents, call unbatch first."
        )
    token_shape = [] if leaf.shape.rank is None else leaf.shape.as_list()[1:]
    if None in token_shape:
        raise ShapeError(
            f"pack needs to know all sizes of {name!r} but the first, and its shape is "
            f"{leaf.shape}. Declare them with ensure_shape, or call unbatch if this is a batch."
        )
    widths = [len(each._component_types()) for each in nest.flatten(spec)]
    columns = nest.pack_sequence_as(spec, [0, *accumulate(widths[:-1])])
    return {
        "name": name,
        "column": columns[name],
        "dtype": leaf.dtype,
        "token_shape": token_shape,
        "length": _constant(length, f"The length of {name!r}"),
    }


def _require_divisible(spec: Mapping[str, Any], keys: list[dict[str, Any]]) -> None:
    lengths = {key["name"]: key["length"] for key in keys}
    if len(set(lengths.values())) > 1:
        raise ShapeError(f"To divide documents, all keys need one length, and not {lengths}.")
    scalars = [name for name in lengths if spec[name].shape.rank == 0]
    if 0 < len(scalars) < len(keys):
        raise ShapeError(
            f"To divide documents, each key needs a value for each token, but {scalars[0]!r} is a "
            "scalar. Repeat it with fill, in a map."
        )


def _paddings(keys: list[dict[str, Any]], given: Any) -> list[Eager]:
    names = [key["name"] for key in keys]
    by_name = given if isinstance(given, Mapping) else dict.fromkeys(names, given)
    if unknown := [name for name in by_name if name not in names]:
        raise ShapeError(f"padding_values has {unknown}, but only {names} are packed.")
    paddings = []
    for key in keys:
        value = by_name.get(key["name"])
        padding = zero_of(key["dtype"]) if value is None else convert(value, key["dtype"])
        if not isinstance(padding, Eager) or padding.shape.rank:
            raise ShapeError(f"A padding value must be a constant scalar, not {value!r}.")
        paddings.append(padding)
    return paddings
