"""Every kernel beside TensorFlow's, on one thread. Each file in `families` has a dict `CASES`."""

import importlib
import pkgutil

import feedline
from feedline import _core
from kernel_race import families
from kernel_race.forms import Case, as_case

# The geometric mean of the ratios in the family of the most used operations must reach this.
COMMON, COMMON_MEAN = "common", 3


def _all_cases() -> dict[str, Case]:
    return {
        f"{family.name}.{name}": as_case(case)
        for family in pkgutil.iter_modules(families.__path__)
        for name, case in importlib.import_module(
            f"{families.__name__}.{family.name}"
        ).CASES.items()
    }


CASES = _all_cases()


def selected(*names: str) -> list[str]:
    """The full names of these cases, and of the cases of these families."""
    return [case for case in CASES if case in names or case.partition(".")[0] in names]


def uncovered_kernels() -> list[str]:
    """The registered kernels that run in the timed part of no case."""
    covered = set()
    for case in CASES.values():
        run = case.ours(feedline)
        run()  # What only the first call does is not timed.
        _core.take_kernel_coverage()
        run()
        covered |= {name for name, has_run in _core.take_kernel_coverage().items() if has_run}
    return sorted(_core.take_kernel_coverage().keys() - covered)
