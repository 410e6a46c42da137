"""`save`, `load` and `snapshot`, each made of a cache stage."""

from __future__ import annotations

import os
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any, NoReturn, cast

from feedline._base import dtypes, errors, nest
from feedline._base.failures import DTypeError, ShapeError
from feedline._base.paths import AnyPath, local_path, translated_errors
from feedline._dataset.cache_files import describe_spec, file_description, share_suffix
from feedline._dataset.saved_file import (
    CACHE_SUFFIX,
    Header,
    count_elements,
    read_header,
    refuse_folder,
    stem_in,
)
from feedline._ops.sorting import sort
from feedline._ops.static import require_choice
from feedline._plan.stage import INFINITE, Stage
from feedline._plan.stages.batch import batch
from feedline._plan.stages.cache import cache
from feedline._plan.stages.generator import from_generator
from feedline._plan.stages.groups import one_integer
from feedline._plan.stages.mapping import filtered, mapped
from feedline._plan.stages.nested import DatasetBase, DatasetSpec, dataset_of
from feedline._plan.stages.selection import unique
from feedline._plan.stages.tensors import from_tensors
from feedline._plan.stages.unbatch import unbatch
from feedline._plan.stages.zip import zipped
from feedline._storage import drafts
from feedline._trace.functions import arguments_of
from feedline._values.spec import TensorSpec
from feedline._values.tensor import Eager, Symbolic

Function = Callable[..., Any]

_COMPRESSIONS = (None, "", "AUTO", "NONE", "GZIP", "SNAPPY", "ZLIB")
_MOST_SHARDS = 2**31
_MOST_SMALL_ITEMS = 1024
_SMALL_AT_ONCE = 64


def save(
    source: Stage, path: AnyPath, compression: Any, shard_func: Function | None, checkpoint: Any
) -> None:
    folder = _folder(path, compression, "save")
    if checkpoint is not None:
        raise ShapeError("checkpoint_args must be None: a save that is stopped starts again.")
    if source.cardinality == INFINITE:
        raise ShapeError("This dataset has no end, so it cannot be saved. Use take first.")
    stored = _with_shards(source, shard_func)
    header = Header(stored.spec, shard_func is not None, share_suffix(source), os.urandom(8).hex())
    description = header.description()
    draft = os.path.join(folder, drafts.PREFIX + header.identity)
    try:
        with translated_errors(folder):
            os.makedirs(folder, exist_ok=True)
        _require_same_share(folder, header)
        filling = filtered(cache(stored, draft, "", lambda _: description), lambda *_: False)
        list(cast("Iterable[Any]", dataset_of(filling)))
        with translated_errors(folder), open(draft + CACHE_SUFFIX, "rb") as file:
            os.fsync(file.fileno())
            _require_same_share(folder, header)
            os.replace(file.name, stem_in(folder) + CACHE_SUFFIX)
    finally:
        with suppress(OSError):
            os.remove(draft + CACHE_SUFFIX)


def _require_same_share(folder: str, header: Header) -> None:
    """Ranks that all save to one folder would otherwise leave just one rank's elements."""
    try:
        other = read_header(folder).share
    except errors.OpError:
        return
    if header.share and other and other != header.share:
        raise errors.FailedPreconditionError(
            f"{folder}: It holds {other[1:]} of a dataset, which {header.share[1:]} would replace. "
            "Give each part a folder of its own.",
            path=folder,
        )


def load(
    path: Any, element_spec: Any, compression: Any, reader_func: Function | None, wait: bool
) -> Stage:
    if wait:
        raise ShapeError("wait must be False: call load once the save has finished.")
    if isinstance(path, Symbolic):
        require_choice("compression", compression, _COMPRESSIONS)
        return _read(_load_when_run(path, element_spec), False, reader_func)
    folder = os.path.abspath(_folder(path, compression, "load"))
    header = read_header(folder)
    spec = header.spec[1] if header.has_shards else header.spec
    if element_spec is not None:
        spec = _arranged_like(element_spec, spec)
    stored = (header.spec[0], spec) if header.has_shards else spec
    # The cache reads this input only if the file is no longer the one that was looked at.
    gone = from_generator(_report_change, None, None, (folder, header.identity), stored)
    gone = gone.replace(cardinality=count_elements(folder))
    elements = cache(gone, stem_in(folder), "", lambda _: header.description())
    return _read(elements, header.has_shards, reader_func)


def _load_when_run(folder: Symbolic, spec: Any) -> Stage:
    if spec is None:
        raise DTypeError("Inside a function, where the path varies, load needs element_spec.")
    gone = from_generator(_report_absence, None, None, (folder,), spec)
    return cache(gone, folder + stem_in(os.sep), "", lambda _: f"{describe_spec(spec)}\n")


def _report_absence(folder: bytes) -> NoReturn:
    refuse_folder(os.fsdecode(folder))


def _arranged_like(given: Any, saved: Any) -> Any:
    """The saved specs in the containers of the given ones, which may be the user's own classes."""
    pairs = [nest.leaf_paths(given), nest.leaf_paths(saved)]
    leaves = nest.flatten(saved)
    if pairs[0] != pairs[1] or not DatasetSpec(tuple(leaves)).is_compatible_with(
        DatasetSpec(tuple(nest.flatten(given)))
    ):
        raise DTypeError(f"element_spec is {given}, but the saved elements are {saved}.")
    return nest.pack_sequence_as(given, leaves)


def _report_change(folder: bytes, identity: bytes) -> NoReturn:
    path = os.fsdecode(folder)
    raise errors.FailedPreconditionError(
        f"{path}: The saved dataset was replaced or removed after it was loaded. Load it again.",
        path=path,
    )


def snapshot(
    source: Stage,
    path: AnyPath,
    compression: Any,
    reader_func: Function | None,
    shard_func: Function | None,
) -> Stage:
    folder = _folder(path, compression, "snapshot")
    stored = _with_shards(source, shard_func)
    description = file_description(stored)
    if not isinstance(description, str):
        raise DTypeError("A snapshot cannot depend on a function's arguments. Use cache there.")
    # Pipelines may share the folder. One whose files change replaces its own snapshot.
    pipeline = zlib.crc32(description.rpartition("\n")[0].encode())
    with translated_errors(folder):
        os.makedirs(folder, exist_ok=True)
    name = os.path.join(folder, f"snapshot-{pipeline:08x}")
    elements = cache(stored, name, share_suffix(source), lambda _: description)
    return _read(elements, shard_func is not None, reader_func)


def _folder(path: Any, compression: Any, user: str) -> str:
    require_choice("compression", compression, _COMPRESSIONS)
    folder = local_path(path.numpy() if isinstance(path, Eager) else path, user)
    if not folder:
        raise ShapeError(f"{user} needs the path of a folder, but got an empty one.")
    return folder


def _with_shards(source: Stage, shard_func: Function | None) -> Stage:
    if shard_func is None:
        return source

    def marked(element: Any) -> Any:
        return one_integer(shard_func(*arguments_of(element)), "A shard's number"), element

    return mapped(zipped((source,)), marked)


def _read(stored: Stage, has_shards: bool, reader_func: Function | None) -> Stage:
    if reader_func is None:
        return mapped(stored, _element) if has_shards else stored
    if has_shards:
        numbers = batch(unique(mapped(stored, lambda number, _: number)), _MOST_SHARDS)
        shards = mapped(unbatch(mapped(numbers, sort)), partial(_shard, stored))
    else:
        shards = from_tensors(dataset_of(stored))
    result = reader_func(dataset_of(shards))
    if not isinstance(result, DatasetBase):
        raise DTypeError(f"reader_func must return a dataset, not {result!r}.")
    return result._node


def _element(number: Any, element: Any) -> Any:
    return element


def _shard(stored: Stage, wanted: Any) -> DatasetBase:
    own = mapped(filtered(stored, lambda number, _: number == wanted), _element)
    # `interleave` asks for one element at a time, and the filter would then test one at a time.
    return dataset_of(unbatch(batch(own, _SMALL_AT_ONCE)) if _is_small(own.spec) else own)


def _is_small(specs: Any) -> bool:
    """Whether the elements are a few numbers, in shapes that do not vary."""
    leaves = nest.flatten(specs)
    if not all(type(x) is TensorSpec and x.dtype is not dtypes.string for x in leaves):
        return False
    sizes = [spec.shape.num_elements() for spec in leaves]
    return None not in sizes and 0 < sum(sizes) <= _MOST_SMALL_ITEMS
