"""A look at the first element on one rank must not put that rank an epoch ahead of the others.

So an iteration that was asked for one element is a peek, and the next iteration of a share has the
same epoch. That holds once in a row: a program that takes `next(iter(ds))` at each step moves on.
"""

from __future__ import annotations

from typing import NamedTuple


class Peeks(NamedTuple):
    """Those since the last loop."""

    since: int  # the number of the pass or epoch that the first of them had
    at_shares: int  # how many were of a share, and not of the undivided data set


def after_peek(peeks: Peeks | None, number: int, *, at_share: bool) -> Peeks:
    since, at_shares = peeks or (number, 0)
    return Peeks(since, at_shares + at_share)


def number_for_share(peeks: Peeks | None, next_number: int) -> int:
    """The pass or epoch that an iteration of a share begins with."""
    return next_number if peeks is None or peeks.at_shares > 1 else peeks.since
