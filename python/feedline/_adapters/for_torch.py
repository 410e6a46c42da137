"""A dataset as PyTorch's `IterableDataset`."""

from __future__ import annotations

import operator
import uuid
from collections.abc import Mapping
from functools import partial
from typing import Any

import torch
from torch.utils.data import IterableDataset, get_worker_info

from feedline import _core
from feedline._adapters.staging import BurstIterator, Start
from feedline._adapters.torch_values import Converter, Uploader
from feedline._base import errors, failures
from feedline._base.settings import ProcessSettings
from feedline._dataset.dataset import Dataset
from feedline._dataset.iterator import Snapshot, States
from feedline._dataset.resume.fingerprint import Fingerprint
from feedline._dataset.resume.reseeding import reseeded
from feedline._dataset.sharing.epochs import Resuming
from feedline._dataset.sharing.loaders import plan_for_caller
from feedline._dataset.sharing.shares import as_written
from feedline._dataset.sharing.watch import Sharing, Watch
from feedline._dataset.sharing.workers import epochs_of, same_in_all_workers
from feedline._plan import worker_split
from feedline._plan.stage import Stage
from feedline._program.draws import Root


class TorchDataset(IterableDataset[Any]):
    """A PyTorch `IterableDataset`, as `Dataset.to_torch` returns it.

    Each loop over it is the next epoch. Its iterators have `state_dict` and `load_state_dict`.

    Example:
        >>> batches = fl.data.Dataset.range(4).batch(2).to_torch()
        >>> list(batches)
        [tensor([0, 1]), tensor([2, 3])]
    """

    def __init__(self, dataset: Dataset, device: Any, pin_memory: bool, prefetch: int) -> None:
        Converter(dataset.element_spec)  # it refuses now what it could not deliver
        plan = same_in_all_workers(dataset._node)
        self._dataset = dataset if plan is dataset._node else Dataset(plan)
        self._epochs = epochs_of(plan)
        self._name = uuid.uuid4().hex
        self._device = None if device is None else torch.device(device)
        if self._device is not None and self._device.type == "cpu":
            self._device = None
        self._pins = bool(pin_memory)
        self._prefetch = prefetch
        self._settings = ProcessSettings()

    def __iter__(self) -> TorchIterator:
        iterator = self._start()
        worker = get_worker_info()
        with self._epochs.edit() as count:
            waiting = count.take_states(self._name, iterator._epoch, worker.id if worker else 0)
        if waiting is not None:
            allowed = waiting.allow_mixture_change
            iterator.load_state_dict(waiting.states, allow_mixture_change=allowed)
        return iterator

    def load_state_dict(self, states: States, *, allow_mixture_change: bool = False) -> None:
        """Makes the next loop continue from a saved position, also in a `DataLoader`'s workers.

        Args:
            states: What `data.gather_states` returned. If the pipeline has
                `distribute(lanes=...)`, they may come from any number of ranks and of workers.
            allow_mixture_change: Lets `sample_from_datasets` have other weights or datasets.

        Raises:
            FailedPreconditionError: The states do not fit the pipeline.
        """
        trial = self._start()
        trial.load_state_dict(states, allow_mixture_change=allow_mixture_change)
        with self._epochs.edit() as count:
            count.counter.move_to(trial._epoch)
            count.resuming[self._name] = Resuming(trial._epoch, states, allow_mixture_change, set())

    def _start(self) -> TorchIterator:
        self._adopt_loaded_seeds()
        converter = Converter(self._dataset.element_spec)
        plan = plan_for_caller(self._dataset._node)
        dataset = self._dataset if plan is self._dataset._node else Dataset(plan)
        worker = get_worker_info()
        if worker is not None:
            return self._start_in_worker(worker, plan, converter)
        if self._device is None and not (self._pins and torch.cuda.is_available()):
            return TorchIterator(self, dataset, plan, converter.start, 0)
        uploader = Uploader(converter, self._device)
        return TorchIterator(self, dataset, plan, uploader.start, self._prefetch)

    def _start_in_worker(self, worker: Any, plan: Stage, converter: Converter) -> TorchIterator:
        if self._device is not None or self._pins:
            raise ValueError(
                "A DataLoader's workers cannot pin tensors or put them on a device. Give "
                "pin_memory to the DataLoader instead of to_torch, or use num_workers=0."
            )
        if worker.id == 1 and not worker_split.can_split(plan):
            failures.warn(
                "Only the DataLoader's first worker is used. Python code decides which elements "
                "this dataset has, so workers might disagree, and lose or repeat some. Put Python "
                "functions after generators, filters and the like, or use num_workers=0.",
                errors.PerformanceWarning,
            )
        share = Dataset(worker_split.share_of(plan, worker.id, worker.num_workers))
        iterator = TorchIterator(self, share, plan, converter.start, 0)
        if worker.id == 0 and worker_split.needs_one_worker(plan):
            _core.share_cores_among(1)
        iterator._warns_if_empty = worker.id == 0  # there may be fewer batches than workers
        return iterator

    def set_epoch(self, epoch: int) -> None:
        """Sets the number of the epoch that the next loop runs, also in persistent workers.

        Later loops count on from there. Without a call, the first loop is epoch 0.

        Args:
            epoch: The number of the epoch, which decides its order and its random values.

        Raises:
            ValueError: `epoch` is negative.
        """
        if operator.index(epoch) < 0:
            raise ValueError(f"epoch must be at least 0, not {epoch}.")
        with self._epochs.edit() as count:
            count.counter.move_to(operator.index(epoch))

    def __len__(self) -> int:
        return len(self._dataset)

    def __bool__(self) -> bool:
        return True

    def _adopt_loaded_seeds(self) -> None:
        """A state brings the seeds that were drawn for it, and may have been loaded in workers."""
        with self._epochs.edit() as count:
            saved = count.seeds.get(self._name)
        if saved is not None:
            plan = self._dataset._node
            roots = Fingerprint(plan).seeds
            if saved != [root.value for root in roots]:
                seeds = dict(zip(roots, map(Root, saved), strict=True))
                self._dataset = Dataset(reseeded(plan, seeds))

    def _go_on_from(self, epoch: int, seeds: Mapping[Root, int]) -> None:
        roots = Fingerprint(self._dataset._node).seeds
        with self._epochs.edit() as count:
            count.seeds[self._name] = [seeds.get(root, root.value) for root in roots]
            count.counter.move_to(epoch + 1)


class TorchIterator(BurstIterator):
    """One epoch, or one worker's share of it."""

    def __init__(
        self, owner: TorchDataset, dataset: Dataset, whole: Stage, start: Start, depth: int
    ) -> None:
        """In a worker, `dataset` is its part of the `whole` plan."""
        self._epoch = epoch = owner._epochs.begin()
        super().__init__(dataset, epoch, start, depth)
        self._owner = owner
        self._next_counts = self._compiled.counts_in_epoch(epoch + 1)
        # Workers read ahead, so they cannot tell a peek from a loop.
        note = partial(owner._epochs.note, epoch) if get_worker_info() is None else None
        self._watch = Watch(Sharing(whole, whole.counters()), self._first_counts, note)

    def load_state_dict(self, state_dict: States, *, allow_mixture_change: bool = False) -> None:
        """Continues from a saved position. The next loop is then the epoch after the saved one.

        Args:
            state_dict: What `state_dict` returned, for the same pipeline and the same worker, or
                the list that `data.gather_states` returned.
            allow_mixture_change: Lets `sample_from_datasets` have other weights or datasets.
        """
        roots = Fingerprint(self._compiled.node).seeds
        super().load_state_dict(state_dict, allow_mixture_change=allow_mixture_change)
        first, second = map(self._compiled.counts_in_epoch, (0, 1))
        counts = zip(self._first_counts, first, second, strict=True)
        epoch = min((max(at - a, 0) // (b - a) for at, a, b in counts if b > a), default=0)
        self._epoch = epoch
        self._next_counts = self._compiled.counts_in_epoch(epoch + 1)
        seeds = (root.value for root in Fingerprint(self._compiled.node).seeds)
        adopted = {} if self._overlaps else dict(zip(roots, seeds, strict=True))
        self._owner._go_on_from(epoch, adopted)

    def _as_written(self) -> Stage:
        plan, worker = as_written(self._owner._dataset._node), get_worker_info()
        return worker_split.share_of(plan, worker.id, worker.num_workers) if worker else plan

    def _snapshot(self) -> Snapshot:
        # So that a plain iterator that loads the state also goes on with the next epoch.
        return super()._snapshot()[0], self._next_counts
