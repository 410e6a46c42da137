"""Variables: counters, file names and data that a session keeps from one run to the next."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, cast

from feedline._base import dtypes
from feedline._base.failures import DTypeError, ShapeError
from feedline._base.shape import TensorShape
from feedline._ops import elementwise
from feedline._ops.creation import convert_to_tensor
from feedline._ops.shapes import ensure_shape
from feedline._program import context
from feedline._trace import tracer
from feedline._values.convert import convert
from feedline._values.graph import Graph as Trace
from feedline._values.tensor import Symbolic
from feedline.compat._graph.building import group, in_graph, record_call
from feedline.compat._graph.graph import (
    Graph,
    GraphKeys,
    get_collection,
    get_default_graph,
    is_in_function,
)
from feedline.compat._graph.state import new_resource
from feedline.compat._graph.tensors import GraphTensor, Operation, Stateful


class Variable(Stateful, GraphTensor):
    """A tensor whose value each session keeps between runs. Run its `initializer` first.

    It serves for counters and data, and is never trained. `constraint`, `variable_def` and
    `import_scope` must be None, and the arguments about devices and replicas are hints.

    Args:
        initial_value: The value that `initializer` assigns, or a function that returns it.
        trainable: Only decides whether it is listed among the trainable variables.
        collections: The collections that list it. The default is the global variables.
        validate_shape: If false, its shape may be unknown and may change.
        name: A name for errors and for `Graph.get_tensor_by_name`.
        dtype: The dtype that the initial value is converted to.
        shape: The shape of all its values. By default it is that of the initial value.

    Raises:
        ValueError: There is no initial value, or its shape is unknown under `validate_shape`.

    Example:
        >>> v1 = fl.compat.v1
        >>> count = v1.Variable(0)
        >>> with v1.Session() as session:
        ...     session.run(count.initializer)
        ...     print(session.run(count.assign_add(2)))
        2
    """

    def __init__(
        self,
        initial_value: Any = None,
        trainable: bool | None = None,
        collections: Iterable[Any] | None = None,
        validate_shape: bool = True,
        caching_device: Any = None,
        name: str | None = None,
        variable_def: Any = None,
        dtype: Any = None,
        expected_shape: Any = None,
        import_scope: Any = None,
        constraint: Any = None,
        use_resource: Any = None,
        synchronization: Any = "AUTO",
        aggregation: Any = "NONE",
        shape: Any = None,
    ) -> None:
        if initial_value is None or any(
            x is not None for x in (variable_def, import_scope, constraint)
        ):
            raise ValueError(
                "A Variable needs an initial_value, and has no variable_def, import_scope or "
                "constraint: feedline only loads data."
            )
        if is_in_function():
            raise DTypeError("A Variable cannot be made inside a function. Make it beforehand.")
        graph, name = get_default_graph(), name or "Variable"
        keys = [GraphKeys.GLOBAL_VARIABLES] if collections is None else list(collections)
        kind = "local" if GraphKeys.LOCAL_VARIABLES in keys else "global"
        advice = (
            f"The variable {name!r} has no value yet. Run {kind}_variables_initializer() first."
        )
        recording = graph._recording
        with graph.control_dependencies(None), context.entered(graph=recording):
            value = initial_value() if callable(initial_value) else initial_value
            self._initial_value: Any = in_graph(convert_to_tensor)(value, dtype)
            known = self._initial_value.shape.merge_with(expected_shape)
            if shape is None and validate_shape and not known.is_fully_defined():
                raise ShapeError(
                    f"The initial value has the shape {known}. Pass validate_shape=False for a "
                    "variable whose shape is not known."
                )
            declared = TensorShape(known if shape is None and validate_shape else shape)
            self._handle = recording.resource(new_resource("new_variable", advice=advice))
            super().__init__(recording, self._read(self._initial_value.dtype, declared)._slot)
            self._initializer: Operation = self.assign(self._initial_value, read_value=False)
        recording.give_name(self, name)
        recording.tensors[self._handle._slot] = self
        graph.add_to_collections(
            keys + [GraphKeys.TRAINABLE_VARIABLES] * (trainable is not False), self
        )

    def _as_used_in(self, graph: Trace) -> Symbolic:
        with context.entered(graph=graph):
            return self._read(self.dtype, self.shape)

    def _read(self, dtype: dtypes.DType, shape: TensorShape) -> Symbolic:
        return cast("Symbolic", record_call("read_variable", [self._handle], [(dtype, shape)])[0])

    @property
    def initializer(self) -> Operation:
        """The operation that gives it its initial value."""
        return self._initializer

    @property
    def initial_value(self) -> Any:
        """The tensor that `initializer` assigns."""
        return self._initial_value

    def eval(self, session: Any = None) -> Any:  # type: ignore[override]
        """Its value in `session`, or in the default session."""
        return super().eval(session=session)

    @in_graph
    def read_value(self) -> Any:
        """A tensor of the value that it has once the control dependencies have run."""
        return self._read(self.dtype, self.shape)

    @in_graph
    def _change(self, name: str, value: Any, *, read_value: bool, **attrs: Any) -> Any:
        value = convert(value, self.dtype)
        if not value.shape.is_subtype_of(self.shape):
            value = ensure_shape(value, self.shape)
        changed = record_call(name, [self._handle, value], [(self.dtype, self.shape)], **attrs)[0]
        return changed if read_value else group(changed)

    def _update(self, function: Callable[..., Any], delta: Any, *, read_value: bool) -> Any:
        program = tracer.trace(function, [(self.dtype, self.shape)] * 2).program
        return self._change("update_variable", delta, read_value=read_value, program=program)

    def assign(
        self,
        value: Any,
        use_locking: bool = False,
        name: str | None = None,
        read_value: bool = True,
    ) -> Any:
        """A tensor that sets it and has the new value, or without `read_value` an operation.

        Every change is atomic, whatever `use_locking` says.
        """
        return self._change("assign_variable", value, read_value=read_value)

    def assign_add(
        self,
        delta: Any,
        use_locking: bool = False,
        name: str | None = None,
        read_value: bool = True,
    ) -> Any:
        """`assign`, of its value plus `delta`."""
        return self._update(elementwise.add, delta, read_value=read_value)

    def assign_sub(
        self,
        delta: Any,
        use_locking: bool = False,
        name: str | None = None,
        read_value: bool = True,
    ) -> Any:
        """`assign`, of its value less `delta`."""
        return self._update(elementwise.subtract, delta, read_value=read_value)

    @in_graph
    def count_up_to(self, limit: Any) -> Any:
        """The value, which then grows by one. At `limit` a run raises `OutOfRangeError`."""
        if self.dtype not in (dtypes.int32, dtypes.int64) or self.shape.rank != 0:
            raise DTypeError(f"Only an int32 or int64 scalar can count, not {self!r}.")
        return record_call(
            "count_up_to", [self._handle, convert(limit, self.dtype)], [(self.dtype, ())]
        )[0]


def _variable(ref: Any) -> Variable:
    if not isinstance(ref, Variable):
        raise DTypeError(f"Only a Variable can be changed, not {ref!r}.")
    return ref


def assign(
    ref: Any,
    value: Any,
    validate_shape: Any = None,
    use_locking: Any = None,
    name: str | None = None,
) -> Any:
    """`ref.assign(value)`. Only a variable made without `validate_shape` can change shape."""
    return _variable(ref).assign(value)


def assign_add(ref: Any, value: Any, use_locking: Any = None, name: str | None = None) -> Any:
    """`ref.assign_add(value)`."""
    return _variable(ref).assign_add(value)


def assign_sub(ref: Any, value: Any, use_locking: Any = None, name: str | None = None) -> Any:
    """`ref.assign_sub(value)`."""
    return _variable(ref).assign_sub(value)


@in_graph
def is_variable_initialized(variable: Any) -> Any:
    """A boolean tensor that says whether the variable has a value in the session."""
    result = (dtypes.bool_, TensorShape([]))
    return record_call("variable_has_value", [_variable(variable)._handle], [result])[0]


def global_variables(scope: str | None = None) -> list[Any]:
    """The default graph's variables, other than the local ones."""
    return get_collection(GraphKeys.GLOBAL_VARIABLES, scope)


def local_variables(scope: str | None = None) -> list[Any]:
    """The default graph's local variables, such as the counters of epochs."""
    return get_collection(GraphKeys.LOCAL_VARIABLES, scope)


def variables_initializer(var_list: Iterable[Variable], name: str = "init") -> Any:
    """An operation that gives those variables their initial values."""
    return group(*(variable.initializer for variable in var_list), name=name)


def global_variables_initializer() -> Any:
    """`variables_initializer` of `global_variables()`."""
    return variables_initializer(global_variables())


def local_variables_initializer() -> Any:
    """`variables_initializer` of `local_variables()`. Producers with `num_epochs` need it."""
    return variables_initializer(local_variables())


def tables_initializer(name: str = "init_all_tables") -> Any:
    """An operation that runs those in `GraphKeys.TABLE_INITIALIZERS`. A table itself needs none."""
    return group(*get_collection(GraphKeys.TABLE_INITIALIZERS), name=name)


def get_or_create_global_step(graph: Graph | None = None) -> Variable:
    """The graph's one int64 counter of steps, a global variable that starts at 0."""
    graph = graph or get_default_graph()
    if not graph.get_collection(GraphKeys.GLOBAL_STEP):
        keys = [GraphKeys.GLOBAL_VARIABLES, GraphKeys.GLOBAL_STEP]
        with graph.as_default():
            Variable(0, False, keys, name="global_step", dtype=dtypes.int64)
    step: Variable = graph.get_collection(GraphKeys.GLOBAL_STEP)[0]
    return step


# The names from before TensorFlow 1.0, which much published code still uses.
initialize_all_variables = global_variables_initializer
initialize_local_variables = local_variables_initializer
initialize_all_tables = tables_initializer
