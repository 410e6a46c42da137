"""Stands in for the native module, which Python prefers to this file once it is built.

It also lets import-linter see that module, since the linter reads only Python files.
"""

raise ImportError(
    "feedline's native module is not built for this Python. In a checkout, run `make build`."
)
