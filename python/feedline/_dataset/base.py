"""What every data set has: a plan, a spec and iteration."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from feedline._base import dtypes as _dtypes, namespace, nest
from feedline._base.failures import DTypeError, ShapeError
from feedline._base.options import Options
from feedline._base.settings import size_pool_for_worker
from feedline._base.shape import TensorShape
from feedline._base.urls import keyring
from feedline._dataset.compiled import Compiled, options_of
from feedline._dataset.iterator import Iterator, NumpyIterator
from feedline._dataset.sharing.dealers import plan_for_caller
from feedline._dataset.sharing.workers import Handover
from feedline._plan import node as nodes
from feedline._plan.node import Node, Parameter
from feedline._plan.numbering import numbered
from feedline._program import context
from feedline._program.program import Operation, substitute
from feedline._values import structure
from feedline._values.convert import convert
from feedline._values.dispatch import apply
from feedline._values.graph import identity_of
from feedline._values.spec import TensorType, TypeSpec, spec_of
from feedline._values.tensor import Eager, Symbolic, Tensor

if TYPE_CHECKING:
    from feedline._dataset.dataset import Dataset

AUTOTUNE = -1


def dataset_of(node: Node) -> Dataset:
    from feedline._dataset.dataset import Dataset  # it derives from this module's class

    return Dataset(node)


def integer_setting(value: Any, name: str) -> Any:
    """A stage's integer argument as an `int`, or as it is if it is symbolic."""
    if isinstance(value, Symbolic) and value.dtype.is_integer:
        return value
    try:
        return operator.index(value)
    except TypeError:
        raise DTypeError(f"{name} must be an integer, not {value!r}.") from None


def count_setting(value: Any, name: str, least: int = 1) -> Any:
    number = integer_setting(value, name)
    if isinstance(number, int) and number < least:
        raise ShapeError(f"{name} must be at least {least}, not {number}.")
    return number


def flag_setting(value: Any) -> Any:
    return value if isinstance(value, Symbolic) else bool(value)


class DatasetBase:
    """The plan behind a `Dataset`. The classes that add groups of methods derive from this."""

    _compiled: Compiled | None = None

    def __init__(self, variant_tensor: Node) -> None:
        self._node = variant_tensor

    @property
    def _variant_tensor(self) -> Node:
        """What subclasses written for TensorFlow hand to `Dataset.__init__`."""
        return self._node

    @property
    def element_spec(self) -> Any:
        """The specs of the elements, nested as they are."""
        return self._node.spec

    def __iter__(self) -> Iterator:
        """Starts a pass. It yields arrays and `bytes` that also have `numpy()`."""
        return Iterator(self._compile(), adopt=self._adopt)

    def iterator(self, *, epoch: int | None = None) -> Iterator:
        """`iter(dataset)` or, given `epoch`, the iteration that follows so many whole ones.

        That one has its epoch's order and random values, however often the data set has been
        iterated, and does not count as an iteration itself.
        """
        if epoch is None:
            return iter(self)
        number = integer_setting(epoch, "epoch")
        compiled = self._compile()
        passes = compiled.passes_in_epoch(number)
        if number < 0 or any(each >= 2**62 for each in passes):
            raise ValueError(f"epoch must be at least 0 and far below 2**63, not {number}.")
        return Iterator(compiled, passes, self._adopt)

    def as_numpy_iterator(self) -> NumpyIterator:
        """Starts a pass that yields plain numpy arrays, numpy scalars and `bytes`.

        As in TensorFlow, a sparse tensor comes as a dense array, and a ragged one as an array of
        rows. Iterate the data set itself to get their parts.
        """
        dtypes = [dtype for dtype, _ in structure.component_types(self._node.spec)]
        if _dtypes.variant in dtypes and not self._node.barren:
            raise TypeError(
                "as_numpy_iterator cannot yield data sets. Iterate the data set itself."
            )
        return NumpyIterator(self._compile(), adopt=self._adopt)

    def explain(self) -> str:
        """The plan as it will run, from the source down: what is fused, and what runs in Python.

        The last lines say what it costs to restore a saved position.
        """
        from feedline._dataset.resume import levels
        from feedline._plan.explain import explain

        return "\n".join([explain(self._node), *levels.describe(self._node)])

    def options(self) -> Options:
        """The options set on this data set and those before it. They cannot be changed."""
        return options_of(self._node)._frozen_copy()

    def with_options(self, options: Options, name: str | None = None) -> Dataset:
        """The same elements, with `options` applied to the whole pipeline."""
        if not isinstance(options, Options):
            raise TypeError(f"with_options takes an Options, not {options!r}.")
        return self._ordered("options", self._node.cardinality, options=options._frozen_copy())

    def cardinality(self) -> Tensor:
        """The length, `INFINITE_CARDINALITY` or `UNKNOWN_CARDINALITY`, without reading.

        Inside a traced function, a length that depends on the element is unknown, but for a window
        or a tensor's slices, also after `map` and `shuffle`.
        """
        if self._node.cardinality == nodes.UNKNOWN and nodes.sized_by(self._node) is not None:
            return apply("window_length", [self._as_tensor()], _dtypes.int64, (), can_fail=False)
        return convert(self._node.cardinality, _dtypes.int64)

    def __len__(self) -> int:
        length = int(dataset_of(plan_for_caller(self._node)).cardinality().numpy())
        if length == nodes.INFINITE:
            raise TypeError("The dataset is infinite.")
        if length == nodes.UNKNOWN:
            raise TypeError(
                "The dataset length is unknown. TFRecord files have one if they are opened with "
                "indexed=True, up to a stage such as filter. A loop needs none, and nor does a "
                "DataLoader over dataset.to_torch()."
            )
        return length

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return f"<{type(self).__name__} element_spec={self._node.spec!r}>"

    def __getstate__(self) -> dict[str, Any]:
        carried = {"_keyring": keyring(), "_handover": Handover(self._node)}
        return {**vars(self), "_node": plan_for_caller(self._node), "_compiled": None, **carried}

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            raise namespace.missing_name("feedline.data.Dataset", name)

    def _ordered(self, kind: str, cardinality: int, **attrs: Any) -> Dataset:
        """Adds a stage that only chooses and orders elements."""
        node = self._node
        return dataset_of(Node(kind, [node], attrs, node.spec, cardinality, orders=True))

    def _compile(self) -> Compiled:
        if context.is_tracing() and _with_parameters(self._node)[1]:
            context.needs_python("it loops over a data set that depends on the element")
        size_pool_for_worker()
        if (plan := plan_for_caller(self._node)) is not self._node:
            return Compiled(plan)
        if self._compiled is None:
            self._compiled = Compiled(self._node)
        return self._compiled

    def _adopt(self, compiled: Compiled) -> None:
        self._node, self._compiled = compiled.node, compiled

    def _type_spec(self) -> TypeSpec:
        return DatasetSpec(self._node.spec)

    def _as_tensor(self) -> Tensor:
        """This data set as a value in a program."""
        if self._node.kind == "from_value":
            value: Tensor = self._node.attrs["value"]
            return value
        plan, arguments = _with_parameters(self._node)
        graph = context.current.graph
        if graph is None:
            return apply("bind_plan", arguments, _dtypes.variant, (), plan=numbered(plan))
        # Recorded even without arguments, so that the plan stays open to the planner and to pickle.
        operation = Operation("bind_plan", {"plan": plan}, can_fail=False)
        return graph.record(operation, arguments, [(_dtypes.variant, TensorShape(()))])[0]


def _with_parameters(node: Node) -> tuple[Node, list[Symbolic]]:
    """The plan with a parameter for each symbolic tensor in it, and those tensors."""
    found: dict[object, tuple[Parameter, Symbolic]] = {}

    def parameter(leaf: Any) -> Any:
        if not isinstance(leaf, Symbolic):
            return leaf
        return found.setdefault(identity_of(leaf), (Parameter(len(found)), leaf))[0]

    def replaced(each: Node) -> Node:
        inputs = tuple(map(replaced, each.inputs))
        return each.replace(inputs=inputs, attrs=substitute(each.attrs, parameter))

    return replaced(node), [tensor for _, tensor in found.values()]


class DatasetSpec(TypeSpec):
    """Describes a data set that is itself part of an element. `dataset_shape` must be `()`."""

    def __init__(self, element_spec: Any, dataset_shape: Any = ()) -> None:
        if TensorShape(dataset_shape).rank != 0:
            raise ValueError("Tensors of data sets are not supported: dataset_shape must be ().")
        self._element_spec = element_spec

    @property
    def element_spec(self) -> Any:
        """The specs of the inner data set's elements."""
        return self._element_spec

    @property
    def value_type(self) -> type:
        """The class of the values described."""
        from feedline._dataset.dataset import Dataset

        return Dataset

    def is_compatible_with(self, spec_or_value: Any) -> bool:
        """Whether some element fits both this and the other spec, or the given data set's."""
        other = spec_of(spec_or_value)
        if not isinstance(other, DatasetSpec):
            return False
        pair = self._element_spec, other._element_spec
        try:
            nest.assert_same_structure(*pair)
        except (TypeError, ValueError):
            return False
        return all(a.is_compatible_with(b) for a, b in zip(*map(nest.flatten, pair), strict=True))

    def most_specific_compatible_type(self, other: TypeSpec) -> TypeSpec:
        """The spec that says only what both say of their elements."""
        if not isinstance(other, DatasetSpec):
            raise ValueError(f"{self} and {other} describe different kinds of value.")
        return DatasetSpec(structure.common_specs(self._element_spec, other._element_spec))

    def _relaxed(self) -> TypeSpec:
        return DatasetSpec(nest.map_structure(lambda spec: spec._relaxed(), self._element_spec))

    def _fields(self) -> tuple[Any, ...]:
        return (self._element_spec,)

    def _component_types(self) -> list[TensorType]:
        return [(_dtypes.variant, TensorShape(()))]

    def _from_components(self, components: Sequence[Any]) -> Dataset:
        value = components[0]
        tensor = value if isinstance(value, Tensor) else Eager(value, _dtypes.variant)
        attrs = {"value": tensor, "counter": nodes.new_counter()}
        return dataset_of(Node("from_value", [], attrs, self._element_spec))

    def _to_components(self, value: Any) -> list[Tensor]:
        if not isinstance(value, DatasetBase):
            raise DTypeError(f"Expected a data set, but got {value!r}.")
        try:
            if not value._node.barren:
                structure.common_specs(self._element_spec, value.element_spec)
        except (TypeError, ValueError) as error:
            raise DTypeError(f"The data sets' elements differ. {error}") from None
        return [value._as_tensor()]
