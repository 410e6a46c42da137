"""Dropping bad data."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from feedline._base.failures import ShapeError
from feedline._dataset.base import DatasetBase, dataset_of, integer_setting
from feedline._dataset.losses import Loss, loss_from_core
from feedline._plan.node import UNKNOWN, Node

if TYPE_CHECKING:
    from feedline._dataset.dataset import Dataset


class Skipping(DatasetBase):
    def ignore_errors(
        self, log_warning: bool = False, name: str | None = None, *, max_errors: int | None = None
    ) -> Dataset:
        """Drops bad data, and lists each loss in the iterator's `skipped`.

        Data is bad if it is damaged or cut, or if an operation refuses its values: a record that
        does not parse, an image that does not decode, a failed assertion. Only that element is
        lost, which after `batch` is the whole batch. A missing file, a failing disk, a lack of
        memory and an exception from your own Python code are still raised. So is the error of a
        data set in which every element is refused, as by a misspelt feature name.

        Args:
            log_warning: Log each loss as a warning, through `logging.getLogger("feedline")`.
            name: A label.
            max_errors: Once this stage has dropped this many in an iteration, raise them again.
        """
        if isinstance(log_warning, int) and log_warning not in (0, 1):
            raise TypeError(
                f"log_warning must be True or False. For a limit, pass max_errors={log_warning}."
            )
        return skipping(self, _log if log_warning else None, max_errors)


def skipping(
    dataset: DatasetBase, on_loss: Callable[[Loss], object] | None, max_errors: int | None = None
) -> Dataset:
    """`ignore_errors`, with `on_loss` called for every loss, in order, from within `next`."""
    if max_errors is not None:
        max_errors = integer_setting(max_errors, "max_errors")
        if isinstance(max_errors, int) and not 0 <= max_errors < 2**63:
            raise ShapeError(f"max_errors must be None or at least 0, not {max_errors}.")
    attrs = {"max_errors": max_errors, "on_loss": on_loss and partial(_report, on_loss)}
    return dataset_of(Node("ignore_errors", [dataset._node], attrs, dataset._node.spec, UNKNOWN))


def ignore_errors(
    log_warning: bool = False, *, max_errors: int | None = None
) -> Callable[[Dataset], Dataset]:
    """`Dataset.ignore_errors`, as a function for `Dataset.apply`."""
    return lambda dataset: dataset.ignore_errors(log_warning, max_errors=max_errors)


def _report(on_loss: Callable[[Loss], object], arguments: Sequence[Any], key: int) -> list[Any]:
    (path, reason), (record, offset) = (each.tolist() for each in arguments)
    on_loss(loss_from_core(path, record, offset, reason))
    return []


def _log(loss: Loss) -> None:
    import logging  # few need it, and it is slow to import

    logging.getLogger("feedline").warning("Skipped bad data. %s", loss)
