"""The data source: it plans the tasks on the driver, and runs each on a worker."""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa
import ray
from ray import cloudpickle
from ray.data import DataContext, Datasource, ReadTask
from ray.data.block import BlockMetadata

from feedline._base import errors
from feedline._base.urls import Credentials, StorageOptions, shown
from feedline._plan.fields import count_setting
from feedline._ray.pipeline import Pipeline
from feedline._ray.settings import TaskSettings
from feedline._ray.splitting import File, Part, divide, group, require_unchanged, share_of, whole
from feedline._storage import file_system, files as _files

# Those of a read's options that decide where a task can see the files.
_PLACEMENT = ("resources", "label_selector", "fallback_strategy", "accelerator_type", "runtime_env")


def check_options(options: Mapping[str, Any]) -> None:
    """Ray takes any keyword here, and ignores those that it does not know."""
    parameters = inspect.signature(ray.data.read_datasource).parameters.values()
    known = {each.name for each in parameters if each.kind is each.KEYWORD_ONLY}
    known -= {"parallelism", "ray_remote_args"}  # the deprecated forms of others
    if unknown := sorted(options.keys() - known):
        raise TypeError(
            f"read_tfrecords has no option {unknown[0]!r}. Ray's are {', '.join(sorted(known))}."
        )
    if options.get("override_num_blocks") is not None:
        count_setting(options["override_num_blocks"], "override_num_blocks")


def list_files(paths: Any, storage_options: StorageOptions = None) -> list[File]:
    expanded = _files.expand_paths(_files.bound_names(paths, storage_options))
    if not expanded:
        raise errors.InvalidArgumentError("The list of files is empty.")
    names = list(map(file_system.absolute, expanded))
    files = []
    for number, (path, found) in enumerate(zip(names, file_system.statuses(names), strict=True)):
        status = found or file_system.status(path)  # which says why it is missing
        if not status.is_file:
            raise errors.InvalidArgumentError(
                f"{path} is not a regular file, so tasks cannot read it. Save it first.", path=path
            )
        files.append(File(path, number, status.size))
    return files


def read(
    files: Sequence[File], pipeline: Pipeline, epoch: int | None, options: Mapping[str, Any]
) -> ray.data.Dataset:
    epoch = None if epoch is None else count_setting(epoch, "epoch", least=0)
    if not ray.is_initialized():
        ray.init()
    blocks = options.get("override_num_blocks")
    slots = ray.cluster_resources().get("CPU", 1) / (options.get("num_cpus") or 1)
    share = share_of(files, slots, blocks)
    parts = [*map(whole, files)] if pipeline.compression else _parts_of(files, share, options)
    tasks = group(parts, share)
    # Left to itself, Ray would cut the results into 200 blocks, however small.
    options = {**options, "override_num_blocks": blocks or len(tasks)}
    dataset: ray.data.Dataset = ray.data.read_datasource(Source(tasks, pipeline, epoch), **options)
    return dataset


def _parts_of(files: Sequence[File], share: float, options: Mapping[str, Any]) -> list[Part]:
    placement = {name: options[name] for name in _PLACEMENT if options.get(name) is not None}
    remote = ray.remote(_divide_in_task).options(**placement)
    pending = {
        file: remote.remote(file, count, TaskSettings([file.path]))
        for file in files
        if (count := round(file.size / share)) > 1
    }
    divided = dict(zip(pending, ray.get(list(pending.values())), strict=True))
    return [part for file in files for part in divided.get(file, [whole(file)])]


def _divide_in_task(file: File, count: int, settings: TaskSettings) -> list[Part]:
    with settings.applied():
        return divide(file, count)


class Source(Datasource):
    """Has a fixed list of tasks, whatever number Ray asks for."""

    def __init__(self, tasks: list[list[Part]], pipeline: Pipeline, epoch: int | None) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._tasks = [(parts, TaskSettings(part.file.path for part in parts)) for parts in tasks]
        self._schema, self._growth = pipeline.schema, pipeline.growth
        self._pickled = cloudpickle.dumps(pipeline)
        self._credentials = Credentials([self._pickled])  # for files that `map` opens
        self._epoch = epoch
        self._executions = 0

    def get_name(self) -> str:
        return "Feedline"

    def estimate_inmemory_data_size(self) -> int:
        return sum(self._bytes_of(parts) for parts, _ in self._tasks)

    def get_read_tasks(
        self,
        parallelism: int,
        per_task_row_limit: int | None = None,
        data_context: DataContext | None = None,
    ) -> list[ReadTask]:
        epoch = self._executions if self._epoch is None else self._epoch
        # Ray also asks while it plans, but passes a context only for the tasks that it will run.
        self._executions += data_context is not None
        return [self._task(*task, epoch, per_task_row_limit) for task in self._tasks]

    def _bytes_of(self, parts: list[Part]) -> int:
        return round(self._growth * sum(part.size for part in parts))

    def _task(
        self, parts: list[Part], settings: TaskSettings, epoch: int, row_limit: int | None
    ) -> ReadTask:
        # The task must not carry all the others.
        pickled, credentials = self._pickled, self._credentials

        def read_parts() -> Iterator[pa.Table]:
            credentials.adopt()
            with settings.applied():
                require_unchanged(parts)
                yield from cloudpickle.loads(pickled).tables(parts, epoch)
                require_unchanged(parts)  # It may have changed just before it was opened.

        paths = tuple(dict.fromkeys(shown(part.file.path) for part in parts))
        metadata = BlockMetadata(
            num_rows=None, size_bytes=self._bytes_of(parts), exec_stats=None, input_files=paths
        )
        return ReadTask(read_parts, metadata, self._schema, row_limit)
