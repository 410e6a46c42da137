"""The four kinds of iterator: one-shot, initializable, reinitializable and feedable."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any

from feedline._base import dtypes, errors, nest
from feedline._base.failures import DTypeError
from feedline._base.namespace import plain_repr
from feedline._dataset.dataset import Dataset
from feedline._plan.fields import by_leaf
from feedline._values import structure
from feedline._values.convert import convert
from feedline._values.sparse import SparseTensor, SparseTensorSpec
from feedline._values.spec import TensorSpec
from feedline._values.tensor import Tensor
from feedline.compat._graph.building import as_node, in_graph, record_call
from feedline.compat._graph.graph import get_default_graph
from feedline.compat._graph.iteration import Iteration, Template
from feedline.compat._graph.state import SessionCall, SessionState
from feedline.compat._graph.steps import Step
from feedline.compat._graph.tensors import Stateful

_numbers = itertools.count()


def _spec_of(owner: Any) -> Any:
    if not hasattr(owner, "element_spec"):
        raise DTypeError(f"Expected a dataset or an iterator, but got {owner!r}.")
    return owner.element_spec


def get_output_types(dataset_or_iterator: Any) -> Any:
    """The dtypes of an element, nested as it is."""
    return nest.map_structure(
        lambda spec: getattr(spec, "dtype", spec), _spec_of(dataset_or_iterator)
    )


def get_output_shapes(dataset_or_iterator: Any) -> Any:
    """The shapes of an element, nested as it is."""
    return nest.map_structure(
        lambda spec: getattr(spec, "shape", spec), _spec_of(dataset_or_iterator)
    )


def get_output_classes(dataset_or_iterator: Any) -> Any:
    """The classes of an element's values, such as `Tensor`, nested as it is."""
    return nest.map_structure(lambda spec: spec.value_type, _spec_of(dataset_or_iterator))


class Described:
    """The older names for the parts of `element_spec`."""

    output_types = property(get_output_types)
    output_shapes = property(get_output_shapes)
    output_classes = property(get_output_classes)


def _specs(types: Any, shapes: Any, classes: Any) -> Any:
    leaves = zip(
        nest.flatten(types),
        by_leaf(types, shapes, "output_shapes", spread=shapes is None),
        by_leaf(types, classes, "output_classes", spread=True),
        strict=True,
    )
    specs = []
    for dtype, shape, kind in leaves:
        if kind not in (None, Tensor, SparseTensor):
            raise DTypeError(f"output_classes may hold Tensor and SparseTensor, not {kind!r}.")
        specs.append((SparseTensorSpec if kind is SparseTensor else TensorSpec)(shape, dtype))
    return nest.pack_sequence_as(types, specs)


class Iterator(Described, Stateful):
    """Gives the elements of a dataset, one for each run. Each session has its own position.

    Make one with `make_one_shot_iterator`, `make_initializable_iterator`, `from_structure` or
    `from_string_handle`. Iterators of one graph with the same `shared_name` are one.
    """

    __repr__ = plain_repr

    def __init__(self, spec: Any, handle: Any = None, shared_name: str | None = None) -> None:
        self._spec = spec
        self._initializer: Any = None
        self._recording = recording = get_default_graph()._recording
        self._name = f"iterator {shared_name or next(_numbers)}".encode()
        self._string_handle = convert(self._name) if handle is None else handle
        self._handle = recording.session_number

    @staticmethod
    def from_structure(
        output_types: Any,
        output_shapes: Any = None,
        shared_name: str | None = None,
        output_classes: Any = None,
    ) -> Iterator:
        """An iterator that `make_initializer` can point at any dataset with such elements.

        Args:
            output_types: The dtypes of an element, nested as it is.
            output_shapes: Its shapes. By default they are unknown.
            shared_name: Iterators of one graph that have the same name share their position.
            output_classes: `Tensor` or `SparseTensor` for each value. The default is `Tensor`.
        """
        return Iterator(_specs(output_types, output_shapes, output_classes), None, shared_name)

    @staticmethod
    def from_string_handle(
        string_handle: Any, output_types: Any, output_shapes: Any = None, output_classes: Any = None
    ) -> Iterator:
        """An iterator that reads from another one, which is chosen anew in each run.

        Args:
            string_handle: A string tensor, which is fed the value of the other's `string_handle()`.
            output_types: The dtypes of an element, nested as it is.
            output_shapes: Its shapes. By default they are unknown.
            output_classes: `Tensor` or `SparseTensor` for each value. The default is `Tensor`.
        """
        specs = _specs(output_types, output_shapes, output_classes)
        return Iterator(specs, convert(string_handle, dtypes.string))

    @property
    def element_spec(self) -> Any:
        """The specs of the elements, nested as they are."""
        return self._spec

    @property
    def initializer(self) -> Any:
        """The operation that starts an epoch. Feed it the placeholders of the dataset."""
        if self._initializer is None:
            raise ValueError(
                "Only an iterator from make_initializable_iterator has an initializer."
            )
        return self._initializer

    def _call(self, function: Callable[..., list[Any]], inputs: Any, types: Any) -> Any:
        inputs = [self._handle, self._string_handle, *inputs]
        return record_call("python", inputs, types, function=SessionCall(function))

    @in_graph
    def make_initializer(self, dataset: Any, name: str | None = None) -> Any:
        """An operation that starts an epoch of a dataset.

        Args:
            dataset: The dataset that the iterator reads from then on.
            name: A label.

        Raises:
            TypeError: The dataset's elements do not fit those of the iterator.
        """
        try:
            nest.assert_same_structure(self._spec, _spec_of(dataset), check_types=False)
            pairs = zip(nest.flatten(self._spec), nest.flatten(dataset.element_spec), strict=True)
            fits = all(own.is_compatible_with(given) for own, given in pairs)
        except ValueError:
            fits = False
        if not fits:
            raise DTypeError(
                f"The iterator gives {self._spec}, but the dataset {_spec_of(dataset)}."
            )
        template = Template(dataset._node)

        def start(state: SessionState, handle: Any, *arrays: Any) -> list[Any]:
            own = [each.copy() if hasattr(each, "copy") else each for each in arrays]
            state.iterators[handle.item()] = Iteration(template, own, next(state.iteration_numbers))
            return []

        return self._call(start, template.tensors, ())

    @in_graph
    def get_next(self, name: str | None = None) -> Any:
        """The next element's tensors. Each run that needs one advances the iterator once.

        After the last element, a run raises `OutOfRangeError`.
        """
        types = structure.component_types(self._spec)

        def advance(state: SessionState, handle: Any) -> list[Any]:
            running = state.iterators.get(handle.item()) if handle.ndim == 0 else None
            return (running or _start_by_itself(state, handle)).next(types, state.check_deadline)

        return structure.from_components(self._spec, self._call(advance, (), types) or [])

    @in_graph
    def string_handle(self, name: str | None = None) -> Any:
        """A string tensor. Its value picks this iterator for one from `from_string_handle`."""
        return as_node(self._string_handle)


def _start_by_itself(state: SessionState, handle: Any) -> Iteration:
    name = handle.item() if handle.ndim == 0 else None
    if not isinstance(name, bytes) or not name.startswith(b"iterator "):
        raise errors.InvalidArgumentError(f"{handle!r} is not the value of any string_handle().")
    template = state.recording.one_shots.get(name)
    if template is None:
        raise errors.FailedPreconditionError(
            "The iterator has not been initialized. Run its initializer before get_next."
        )
    with state.lock:
        if name not in state.iterators:
            arrays = Step(state, [each._slot for each in template.tensors], (), ()).run({}, 0)
            state.iterators[name] = Iteration(template, arrays, next(state.iteration_numbers))
        running: Iteration = state.iterators[name]
    return running


def make_one_shot_iterator(dataset: Any) -> Iterator:
    """An iterator that reads a dataset once in each session, and needs no initializer.

    Args:
        dataset: The dataset, which must not depend on a placeholder.

    Raises:
        ValueError: The dataset depends on a placeholder.

    Example:
        >>> v1 = fl.compat.v1
        >>> number = v1.data.make_one_shot_iterator(v1.data.Dataset.range(3)).get_next()
        >>> with v1.Session() as session:
        ...     print(session.run(number), session.run(number))
        0 1
    """
    if not isinstance(dataset, Dataset):
        raise DTypeError(f"Expected a dataset, but got {dataset!r}.")
    iterator, template = Iterator(dataset.element_spec), Template(dataset._node)
    recording = iterator._recording
    for tensor in template.tensors:
        recording.require_own(tensor._graph, tensor)
    _, leaves = recording.needs(tensor._slot for tensor in template.tensors)
    if not leaves.isdisjoint(recording.placeholders):
        raise ValueError(
            "The dataset is built on a placeholder, which a one-shot iterator cannot be fed. "
            "Use make_initializable_iterator."
        )
    recording.one_shots[iterator._name] = template
    return iterator


def make_initializable_iterator(dataset: Any, shared_name: str | None = None) -> Iterator:
    """An iterator that starts an epoch whenever its `initializer` is run.

    Args:
        dataset: The dataset. Feed its placeholders when you run the initializer.
        shared_name: Iterators of one graph that have the same name share their position.

    Example:
        >>> v1 = fl.compat.v1
        >>> start = v1.placeholder(v1.int64, [])
        >>> iterator = v1.data.make_initializable_iterator(v1.data.Dataset.range(start, 9))
        >>> with v1.Session() as session:
        ...     session.run(iterator.initializer, {start: 5})
        ...     print(session.run(iterator.get_next()))
        5
    """
    iterator = Iterator(_spec_of(dataset), None, shared_name)
    iterator._initializer = iterator.make_initializer(dataset)
    return iterator
