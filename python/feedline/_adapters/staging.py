"""An iterator that hands elements to a framework, some of them before they are asked for."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from feedline._data.base import DatasetBase
from feedline._data.iterator import NumpyIterator

if TYPE_CHECKING:
    from feedline._resume.saving import Position

# Begins to convert an element's components, and returns the function that gives the result.
Start = Callable[[Sequence[Any]], Callable[[], Any]]


class _Staged(NamedTuple):
    before: Position
    finish: Callable[[], Any]


class StagedIterator(NumpyIterator):
    """It runs `depth` elements ahead, yet errors come in their turn and states count deliveries.

    With no `epoch`, it is the data set's next iteration. Only one thread may use it.
    """

    def __init__(self, dataset: DatasetBase, epoch: int | None, start: Start, depth: int) -> None:
        compiled = dataset._compile()
        passes = None if epoch is None else compiled.passes_in_epoch(epoch)
        super().__init__(compiled, passes, dataset._adopt)
        self._build = start
        self._depth = depth
        self._staged: deque[_Staged] = deque()

    def __next__(self) -> Any:
        if self._depth == 0:
            return super().__next__()()
        while len(self._staged) <= self._depth:
            before = super()._position()
            try:
                finish = super().__next__()
            except Exception as error:  # the end too
                finish = partial(_raise, [error])
            self._staged.append(_Staged(before, finish))
        return self._staged.popleft().finish()

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Goes on where the iterator that gave `state_dict` was."""
        super().load_state_dict(state_dict)
        self._staged.clear()

    def _position(self) -> Position:
        return self._staged[0].before if self._staged else super()._position()


def _raise(errors: list[Exception]) -> NoReturn:
    raise errors.pop()
