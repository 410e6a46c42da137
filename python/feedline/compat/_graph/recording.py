"""The record behind a `Graph`: one endless trace, from which each run takes what it needs."""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, NoReturn

from feedline._base import dtypes
from feedline._base.shape import TensorShape
from feedline._program import context, program
from feedline._values.dispatch import apply_all
from feedline._values.graph import Graph as Trace
from feedline._values.spec import TensorType
from feedline._values.tensor import Eager, Symbolic, Tensor
from feedline.compat._names.dimensions import WithOldShapes


def refuse_fixed_draw() -> NoReturn:
    raise ValueError(
        "A random value was drawn at once, outside the graph, so it would be the same in every "
        "run. Call compat.v1.disable_eager_execution() first, so that all functions add to the "
        "graph. If one draw is what you mean, use its numpy()."
    )


class _Scopes(threading.local):
    def __init__(self) -> None:
        self.controls: tuple[int, ...] = ()  # the calls that a new one must follow
        self.effects: list[int] | None = None  # collects those that no result will depend on
        self.prefix = ""  # of the names that are given now


class Recording(Trace):
    """Calls are known by their numbers, which are also the order in which a run makes them."""

    is_open = True

    def __init__(self, owner: Any, tensor_class: type[Symbolic]) -> None:
        super().__init__()
        self.parent = None
        self.symbolic = WithOldShapes
        self.owner = owner  # the public `Graph`
        self._tensor_class = tensor_class
        self.scopes = _Scopes()
        self.placeholders: dict[int, Symbolic] = {}
        self.resources: dict[int, Callable[[Any], Any]] = {}  # each makes one for a session
        self.named: dict[str, Symbolic] = {}
        self.one_shots: dict[bytes, Any] = {}  # the dataset of each, by its string handle
        self.finalized = False
        self.tensors: dict[int, Symbolic] = {}  # what the program holds for each slot
        self._lock = threading.RLock()
        self._producers: dict[int, int] = {}
        self._controls: dict[int, tuple[int, ...]] = {}
        self._names: dict[int, str] = {}
        self._uses: Counter[str] = Counter()  # how often each name or scope was asked for
        self._shared: dict[str, Symbolic] = {}
        self._unattached_checks: list[int] = []
        self._eager_values: dict[int, Tensor] = {}
        self.session_number = self.resource(lambda state: state.number, dtypes.int64)

    def _new_tensor(self, tensor_type: TensorType) -> Symbolic:
        with self._lock:
            self.types.append(tensor_type)
            slot = len(self.types) - 1
            self.tensors[slot] = self._tensor_class(self, slot)
            return self.tensors[slot]

    def placeholder(self, tensor_type: TensorType) -> Symbolic:
        self._require_unfinished()
        tensor = self._new_tensor(tensor_type)
        self.placeholders[tensor._slot] = tensor
        return tensor

    def resource(
        self,
        make: Callable[[Any], Any],
        dtype: dtypes.DType = dtypes.variant,
        shared_name: str | None = None,
    ) -> Symbolic:
        if shared_name in self._shared:
            return self._shared[shared_name]
        tensor = self._new_tensor((dtype, TensorShape(())))
        self.resources[tensor._slot] = make
        if shared_name:
            self._shared[shared_name] = tensor
        return tensor

    def slot_of(self, tensor: Tensor) -> int:
        if isinstance(tensor, self._tensor_class):
            self.require_own(tensor._graph, tensor)
        with self._lock:
            return super().slot_of(tensor)

    def require_own(self, recording: Trace, what: object) -> None:
        if recording is not self:
            raise ValueError(f"{what!r} belongs to another graph.")

    def _require_unfinished(self) -> None:
        if self.finalized:
            raise RuntimeError("The graph is finalized, so nothing can be added to it.")

    def record(
        self, operation: program.Operation, inputs: Sequence[Tensor], outputs: Sequence[TensorType]
    ) -> list[Tensor]:
        self._require_unfinished()
        with self._lock:
            results = super().record(operation, inputs, outputs)
            number = len(self.calls) - 1
            self._producers.update(dict.fromkeys(self.calls[number].outputs, number))
        if self.scopes.controls:
            self._controls[number] = self.scopes.controls
        if not outputs and self.scopes.effects is not None:
            self.scopes.effects.append(number)
        elif not outputs and not operation.impure:
            self._unattached_checks.append(number)
        return results

    def note_fixed_draw(self) -> NoReturn:
        refuse_fixed_draw()

    def decide(self, condition: Symbolic) -> NoReturn:
        condition._refuse()

    def unused_name(self, wanted: str) -> str:
        """`wanted` within the current scope, and with a number if it is taken."""
        name = stem = self.scopes.prefix + wanted
        with self._lock:
            while self._uses[name]:
                name = f"{stem}_{self._uses[stem]}"
                self._uses[stem] += 1
            self._uses[name] += 1
        return name

    def give_name(self, tensor: Symbolic, wanted: str) -> None:
        with self._lock:
            if tensor._slot not in self._names:
                name = self._names[tensor._slot] = self.unused_name(wanted)
                self.named[name] = tensor

    def name_of(self, tensor: Symbolic) -> str:
        if tensor._slot not in self._names:
            calls = self.producers_of(tensor)
            kind = self.calls[calls[0]].operation.name if calls else "resource"
            self.give_name(tensor, f"{kind}_{tensor._slot}")
        return self._names[tensor._slot]

    def producers_of(self, tensor: Symbolic) -> tuple[int, ...]:
        """The call that makes `tensor`, or none if it is fed or is a resource."""
        self.require_own(tensor._graph, tensor)
        return (self._producers[tensor._slot],) if tensor._slot in self._producers else ()

    def needs(
        self, slots: Iterable[int], calls: Iterable[int] = (), given: Collection[int] = ()
    ) -> tuple[set[int], set[int]]:
        """The calls that those slots and calls depend on, and the slots where that ends."""
        needed: set[int] = set()
        leaves: set[int] = set()
        waiting_slots, waiting_calls = list(slots), list(calls)
        while waiting_slots or waiting_calls:
            if waiting_slots:
                slot = waiting_slots.pop()
                if slot in given or slot not in self._producers:
                    leaves.add(slot)
                else:
                    waiting_calls.append(self._producers[slot])
            elif (number := waiting_calls.pop()) not in needed:
                needed.add(number)
                waiting_slots += self.calls[number].inputs
                waiting_calls += self._controls.get(number, ())
        return needed, leaves

    def follows_others(self, call: int) -> bool:
        return call in self._controls

    def checks_on(self, calls: set[int], leaves: set[int], given: Collection[int]) -> list[int]:
        """The assertions on just that data which `feedline`'s own functions made.

        Those return no operation to depend on, so they hold in every run that has their data.
        """
        found = []
        for check in self._unattached_checks:
            own_calls, own_leaves = self.needs((), [check], given)
            effects = {each for each in own_calls if self.calls[each].operation.impure}
            varying = own_leaves - self.externals.keys()
            if (varying or own_calls & calls) and varying <= leaves and effects <= calls:
                found.append(check)
        return found

    def eager_value(self, tensor: Symbolic) -> Any:
        """Evaluates what depends on no session, each call once, as eager execution would have."""
        calls, leaves = self.needs([tensor._slot], given=self._eager_values)
        if any(slot in self.placeholders or slot in self.resources for slot in leaves):
            tensor._refuse()
        for number in sorted(calls):
            operation, inputs, outputs = self.calls[number]
            values = [
                self.externals[s] if s in self.externals else self._eager_values[s] for s in inputs
            ]
            with context.running(None, number):
                self._eager_values.update(
                    zip(outputs, apply_all(operation, values, ()), strict=True)
                )
        value = self._eager_values[tensor._slot]
        assert isinstance(value, Eager)
        return value._array
