"""A function under TensorFlow 1's signature, where only that differs."""

from __future__ import annotations

import inspect
from collections import Counter
from collections.abc import Callable
from inspect import Parameter
from typing import Any

from feedline._base.failures import DTypeError

REQUIRED = Parameter.empty


def with_signature(
    function: Callable[..., Any], parameters: str, /, **defaults: Any
) -> Callable[..., Any]:
    """`function`, taking `parameters` in that order.

    In "input axis dim:axis optimize:", `dim` is another name for the function's `axis`, and
    `optimize` is a hint that goes nowhere. Where two names share a target both default to None,
    and otherwise a default is the function's, unless `defaults` has one.
    """
    known = inspect.signature(function).parameters
    targets = {word.split(":")[0]: word.split(":")[-1] for word in parameters.split()}
    shared = {target for target, count in Counter(targets.values()).items() if target and count > 1}
    for name, target in targets.items():
        if name not in defaults:
            defaults[name] = None if target in shared or not target else known[target].default
    kind = Parameter.POSITIONAL_OR_KEYWORD
    signature = inspect.Signature([Parameter(n, kind, default=defaults[n]) for n in targets])

    def call(*args: Any, **kwargs: Any) -> Any:
        given = signature.bind(*args, **kwargs).arguments
        arguments = {target: given.get(name, defaults[name]) for name, target in targets.items()}
        for target in shared:
            names = [name for name in targets if targets[name] == target]
            arguments[target] = one_of(**{name: given.get(name) for name in names})
            if arguments[target] is None:
                arguments[target] = known[target].default
            if arguments[target] is REQUIRED:
                raise DTypeError(f"{function.__name__} needs {names[0]}.")
        arguments.pop("", None)
        return function(**arguments)

    notes = (
        f"`{name}` stands for `{target}`." if target else f"`{name}` is a hint."
        for name, target in targets.items()
        if name != target
    )
    summary = (inspect.getdoc(function) or "").partition("\n\n")[0]
    call.__doc__ = f"{summary}\n\nIt is feedline's `{function.__name__}`. {' '.join(notes)}".strip()
    call.__module__, call.__name__ = function.__module__, function.__name__
    vars(call)["__signature__"] = signature
    return call


def one_of(**spellings: Any) -> Any:
    """The value of an argument that has several names, or None."""
    given = {name: value for name, value in spellings.items() if value is not None}
    if len(given) > 1:
        raise DTypeError(f"{' and '.join(given)} are the same argument. Give only one.")
    return next(iter(given.values()), None)
