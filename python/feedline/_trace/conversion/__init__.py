"""Rewrites a function's control flow, so that tensors can decide it in a traced program.

`source` finds a function's syntax tree. `jumps` and `rewriting` turn its statements into calls of
`runtime`. Those behave as Python's own until they meet a traced tensor, and then record a branch or
a loop, which carries whatever `state` finds that the code has changed.
"""
