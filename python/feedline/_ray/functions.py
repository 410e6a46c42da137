"""The public functions. They import the rest, and with it Ray, only when they are called."""

from __future__ import annotations

import importlib.util
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from feedline._base.paths import AnyPath, path_text
from feedline._base.urls import StorageOptions, hand_out
from feedline._io.replacement import shard_names
from feedline._io.shards import SHARD_BYTES
from feedline._storage import file_system

if TYPE_CHECKING:
    import ray.data


def read_tfrecords(
    paths: Any,
    features: Any = None,
    *,
    map: Callable[..., Any] | None = None,
    raw: bool = False,
    compression_type: Any = None,
    ignore_errors: bool = False,
    epoch: int | None = None,
    storage_options: StorageOptions = None,
    **ray_options: Any,
) -> ray.data.Dataset:
    """A Ray dataset with a row for each record, which the cluster parses into Arrow blocks.

    Small files share a task, and a large uncompressed one is divided among several. To divide it,
    the headers of its records are read now, unless it has an index.

    Args:
        paths: As for `TFRecordDataset`: names, URLs, globs or folders, which every node must see.
        features: As for `feedline.read`. By default they are inferred now, from a sample.
        map: A function from what `feedline.read` gives for a record to a dict of tensors, which
            become the columns. It is traced now, as by `Dataset.map`, and tried on a few records.
        raw: Parse nothing. `map` then takes the serialised record. Without `map`, the record
            is the column "record".
        compression_type: As for `TFRecordDataset`. By default each file's is detected.
        ignore_errors: Drop bad data as `Dataset.ignore_errors` does, and log each loss.
        epoch: The epoch whose random values `map` draws. By default each execution of the Ray
            dataset is the next epoch.
        storage_options: As for `TFRecordDataset`. Each task is sent them.
        **ray_options: The options of `ray.data.read_datasource`, such as `override_num_blocks`,
            `concurrency` and `num_cpus`. A task runs as many threads as it has CPUs.

    Raises:
        NotFoundError: A file does not exist, or a pattern matches nothing.
        TypeError: An option is unknown, or `map` returns something that Arrow cannot hold.
        ModuleNotFoundError: Ray Data is not installed.

    Example:
        >>> paths = fl.io.write("numbers", {"number": range(5)})
        >>> rows = fl.ray.read_tfrecords(paths, map=lambda row: {"twice": row["number"] * 2})
        >>> sorted(row["twice"] for row in rows.take_all())
        [0, 2, 4, 6, 8]
    """
    _require_ray("read_tfrecords")
    from feedline._ray import pipeline, source

    source.check_options(ray_options)
    files = source.list_files(paths, storage_options)
    rows = pipeline.rows_of([file.path for file in files], features, map, raw, compression_type)
    return source.read(files, pipeline.Pipeline(rows, ignore_errors), epoch, ray_options)


def write_tfrecords(
    dataset: ray.data.Dataset,
    path: AnyPath,
    *,
    shard_bytes: int = SHARD_BYTES,
    compression: Any = None,
    storage_options: StorageOptions = None,
    **ray_options: Any,
) -> list[str]:
    """Writes an `Example` for each row to `path-00000-of-0000N` and so on.

    Values are stored as by `feedline.io.write`, and a null leaves its feature out. Each task writes
    shards of its own. They get their names only when all tasks are done, and then replace all
    earlier shards of `path`. If a task fails for good, no shard has changed.

    Args:
        dataset: A `ray.data.Dataset`.
        path: The start of the names. Every node must see its folder, which is made if need be.
        shard_bytes: The most that a file holds, counted before compression.
        compression: As for `TFRecordWriter`: "GZIP", "ZLIB", "ZSTD", None, or a `TFRecordOptions`.
        storage_options: For fsspec, if `path` is a URL. Each task is sent them.
        **ray_options: The options of `ray.data.Dataset.write_datasink`, such as `concurrency`.

    Returns:
        The names of the shards.

    Raises:
        TypeError: `dataset` is no Ray dataset, or a column's type differs between blocks.
        FailedPreconditionError: The driver does not see a file that a task wrote, or there are no
            rows and the earlier shards hold records.

    Example:
        >>> import ray
        >>> paths = fl.ray.write_tfrecords(ray.data.range(5), "ids")
        >>> sorted(int(row["id"]) for row in fl.read(paths))
        [0, 1, 2, 3, 4]
    """
    _require_ray("write_tfrecords")
    from feedline._ray import sink

    shards = sink.ShardSink(path, shard_bytes, compression, storage_options)
    count = sink.write(dataset, shards, ray_options)
    given = path_text(path)
    names = shard_names(file_system.locate(given, storage_options), count)
    return [hand_out(name, given) for name in names]


def _require_ray(function: str) -> None:
    for package in ("ray", "pyarrow"):
        if importlib.util.find_spec(package) is None:
            raise ModuleNotFoundError(
                f"feedline.ray.{function} needs {package}: pip install 'ray[data]'", name=package
            )
