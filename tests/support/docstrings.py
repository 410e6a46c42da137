"""Running the `>>>` examples in the docstrings of public names."""

import doctest
import inspect
import re

import numpy as np

import feedline as fl
from support import public


def examples(*, own_process):
    """The docstrings with examples, by name. Those that start JAX need a process of their own."""
    named = {**public.namespaces(), **public.public_names()}
    found = {}
    for name in sorted(named, key=lambda name: (name.startswith(public.V1), len(name), name)):
        value = named[name]
        if callable(value) or inspect.ismodule(value) or isinstance(value, property):
            text = inspect.getdoc(value) or ""
            if ">>>" in text and bool(re.search(r">>>.*(jax|keras)", text)) == own_process:
                found.setdefault(text, name or "feedline")
    return {name: text for text, name in found.items()}


def failures_in(name, text):
    """Runs the examples of one docstring in the working directory, and reports those that fail."""
    test = doctest.DocTestParser().get_doctest(text, {"fl": fl, "tf": fl, "np": np}, name, None, 0)
    report = []
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    doctest.DocTestRunner(verbose=False, optionflags=flags).run(test, out=report.append)
    return "".join(report)
