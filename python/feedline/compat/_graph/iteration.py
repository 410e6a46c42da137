"""One iteration over a dataset in a session, from when its iterator is initialised."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, cast

from feedline._base import errors
from feedline._dataset.compiled import as_array
from feedline._dataset.dataset import Dataset
from feedline._dataset.sharing.shares import is_unseeded, stage_roots
from feedline._plan.binding import with_parameters
from feedline._plan.counters import EpochCounter
from feedline._plan.fields import Parameter
from feedline._plan.stage import Seeded, Stage
from feedline._program import context, seeds
from feedline._program.draws import derive
from feedline._values import structure
from feedline._values.spec import TensorType
from feedline._values.tensor import Eager

# Far more epochs than one initialisation will make.
_EPOCHS_APART = 2**32


class Template:
    """A dataset, and the graph's tensors that it was built on."""

    def __init__(self, stage: Stage) -> None:
        self._plan, self.tensors = with_parameters(stage)

    def instance(self, arrays: Sequence[Any], number: int) -> Stage:
        """The plan for the initialisation `number`, with `arrays` for the tensors.

        As in TensorFlow, caches are empty, and a shuffle repeats its order only if it has a seed.
        """
        counters: dict[EpochCounter, EpochCounter] = {}

        def renewed(leaf: Any) -> Any:
            if isinstance(leaf, Parameter):
                return Eager.of(arrays[leaf.index])
            if isinstance(leaf, EpochCounter):
                return counters.setdefault(leaf, EpochCounter())
            return leaf.emptied() if hasattr(type(leaf), "emptied") else leaf

        def rebuilt(stage: Stage) -> Stage:
            stage = stage.map_settings(renewed)
            if isinstance(stage, Seeded) and not stage.seeded:
                # Before `shard`, it has seeds that all processes have in common.
                common = [derive(cast(int, seed), number) for seed in stage.seeds]
                fresh = [seeds.fresh_seed() for _ in common]
                return stage.replace(seeds=fresh if is_unseeded(stage_roots(stage)) else common)
            if not stage.inputs and stage.counter and not isinstance(stage, Seeded):
                stage.counter.begun = number * _EPOCHS_APART  # so that random operations differ
            return stage

        return self._plan.transform(rebuilt)


class Iteration:
    def __init__(self, template: Template, arrays: Sequence[Any], number: int) -> None:
        with context.running(None, None):
            node = template.instance(arrays, number)
            self._native = Dataset(node)._compile().start(plain=True)
        self._types = structure.component_types(node.spec)
        # For each list of types that it has been read as: the components that may not fit.
        self._to_check: dict[int, list[int]] = {}

    def next(self, types: list[TensorType], while_waiting: Callable[[], None]) -> list[Any]:
        if id(types) not in self._to_check:
            self._to_check[id(types)] = self._compare(types)
        taken: list[list[Any]] = []
        try:
            self._native.next(taken, while_waiting)
            arrays = [as_array(each) for components in taken for each in components]
        except BaseException:  # as by Ctrl-C
            self._native.give_back(taken)
            raise
        if not taken:
            raise errors.OutOfRangeError("End of sequence")
        for index in self._to_check[id(types)]:
            if not types[index][1].is_compatible_with(arrays[index].shape):
                raise errors.InvalidArgumentError(
                    f"Component {index} of an element has the shape {arrays[index].shape}, but the "
                    f"iterator declares {types[index][1]}."
                )
        return arrays

    def _compare(self, types: list[TensorType]) -> list[int]:
        own, asked = ([dtype.name for dtype, _ in each] for each in (self._types, types))
        if own != asked:
            raise errors.InvalidArgumentError(f"The iterator gives {own}, but is read as {asked}.")
        pairs = enumerate(zip(self._types, types, strict=True))
        return [index for index, (found, wanted) in pairs if not found[1].is_subtype_of(wanted[1])]
