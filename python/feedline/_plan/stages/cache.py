"""The stage that keeps the elements of an epoch."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, cast

from feedline._base import dtypes as _dtypes
from feedline._base.failures import DTypeError
from feedline._base.paths import local_path
from feedline._ops.logic import where
from feedline._plan.counters import EpochCounter, new_counter
from feedline._plan.fields import Parameter, hint, setting
from feedline._plan.stage import Handover, Stage
from feedline._values import structure
from feedline._values.convert import convert
from feedline._values.dispatch import apply
from feedline._values.tensor import Eager, Symbolic, Tensor


class Cache(Stage):
    """Keeps its input's first whole epoch, in `store` or in a file.

    Attributes:
        description: What the file's header says of the elements.
        filled: It is above 0 once it is settled which epoch of the input is kept.
        filled_from: For each counter of the input, another that holds the number of that epoch.
    """

    filename: bytes | Tensor | Parameter = setting(in_state=False)
    description: str | Tensor | Parameter = hint()
    dtypes: list[_dtypes.DType] = hint()
    store: Any = hint()
    counter: EpochCounter | None = hint(default_factory=new_counter)
    filled: EpochCounter | None = hint(default_factory=new_counter)
    filled_from: Sequence[Sequence[EpochCounter]] = hint()

    name = "cache"
    replays_because = "it must be filled again, unless its file is whole"
    looks_at_values = False

    def length(self) -> int:
        return self.inputs[0].cardinality

    def epochs_begun(self, *, whole: bool) -> Counter[EpochCounter]:
        return self.own_epoch()

    def lower(self, handover: Handover) -> dict[str, Any]:
        return {**super().lower(handover), "length": self.cardinality}


def cache(
    source: Stage, filename: Any, suffix: str, describe: Callable[[Stage], str | Tensor]
) -> Stage:
    """A file's name gets the `suffix`, and its header what `describe` says of the source."""
    dtypes = [dtype for dtype, _ in structure.component_types(source.spec)]
    filename = _filename_setting(filename, suffix)
    is_file = isinstance(filename, Symbolic) or bool(filename)
    if _dtypes.variant in dtypes and is_file:
        raise DTypeError(f"A file cannot hold elements of {source.spec}. Cache them in memory.")
    return Cache(
        (source,),
        filename=filename,
        description=describe(source) if is_file else "",
        dtypes=dtypes,
        store=_new_store(),
        filled_from=[(each, EpochCounter()) for each in source.counters()],
    )


def _filename_setting(filename: Any, suffix: str) -> bytes | Symbolic:
    tensor = convert(filename)
    if tensor.dtype is not _dtypes.string or not tensor.shape.is_compatible_with(()):
        raise DTypeError(f"filename must be one string or path, not {filename!r}.")
    if isinstance(tensor, Symbolic):
        named: Any = where(tensor == "", tensor, tensor + suffix) if suffix else tensor
        return cast("Symbolic", named)
    return os.fsencode(local_path(tensor.numpy(), "cache") + suffix) if tensor.numpy() else b""


class _Store(Eager):
    """The core's memory for one cache. A pickled dataset starts with an empty one."""

    def emptied(self) -> Tensor:
        return _new_store()

    def __reduce__(self) -> tuple[Any, ...]:
        return _new_store, ()


def _new_store() -> Tensor:
    store = apply("new_cache", [], _dtypes.variant, (), can_fail=False)
    return _Store(store._array, _dtypes.variant) if isinstance(store, Eager) else store
