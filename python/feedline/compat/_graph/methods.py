"""Binds those methods of a graph's tensors that depend on the default graph."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from feedline._values.operators import Arithmetic, Operators
from feedline.compat._graph.building import in_graph
from feedline.compat._graph.graph import get_default_graph
from feedline.compat._graph.tensors import Constant, GraphTensor, Operation


def _comparison(operator: Callable[..., Any], *, if_same: bool) -> Callable[..., Any]:
    """`==` or `!=`, which gives a tensor, but is decided by identity when used as in `in`."""

    def compare(tensor: GraphTensor, other: object) -> Any:
        truth = (tensor is other) == if_same
        try:
            result = operator(tensor, other)
        except (ValueError, RuntimeError):  # They cannot be compared, or not in this graph.
            return truth
        if isinstance(result, GraphTensor):
            result._truth = truth
        return result

    return compare


def bind() -> None:
    # Even a result that is known at once must have `eval`, so all operators add to the graph.
    operators = {
        name: in_graph(operator)
        for name, operator in {**vars(Arithmetic), **vars(Operators)}.items()
        if callable(operator) and name != "__reduce__"
    }
    comparisons = {
        "__eq__": _comparison(operators["__eq__"], if_same=True),
        "__ne__": _comparison(operators["__ne__"], if_same=False),
    }
    properties = {  # A constant may be used in any graph.
        "graph": property(lambda _: get_default_graph()),
        "op": property(lambda _: Operation(get_default_graph()._recording, (), "Const")),
    }
    for cls, own in ((GraphTensor, comparisons), (Constant, properties)):
        for name, member in {**operators, **own}.items():
            if name not in vars(cls):
                setattr(cls, name, member)
