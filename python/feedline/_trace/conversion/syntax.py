"""Small questions about syntax trees, and small trees."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator

# Generated names start with "$", which no name in a program can.
RUNTIME = "$runtime"

_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)


def in_scope(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """The nodes and all within them, but for the bodies of functions and classes."""
    pending = list(nodes)
    while pending:
        node = pending.pop()
        yield node
        if isinstance(node, ast.comprehension):  # whose target is its own
            pending += [node.iter, *node.ifs]
        elif not isinstance(node, _SCOPES):
            pending += ast.iter_child_nodes(node)


def contains(nodes: Iterable[ast.AST], *kinds: type[ast.AST]) -> bool:
    return any(isinstance(node, kinds) for node in in_scope(nodes))


def bound_names(nodes: Iterable[ast.AST]) -> set[str]:
    """The variables that the nodes assign to or delete."""
    names: set[str | None] = set()
    for node in in_scope(nodes):
        match node:
            case ast.Name(ctx=ast.Store() | ast.Del()):
                names.add(node.id)
            case ast.alias():
                names.add(node.asname or node.name.partition(".")[0])
            case ast.MatchMapping():
                names.add(node.rest)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                names.add(node.name)
            case ast.ExceptHandler() | ast.MatchAs() | ast.MatchStar():
                names.add(node.name)
    return {name for name in names if name is not None}


def load(name: str) -> ast.expr:
    return ast.Name(name, ast.Load())


def assign(name: str, value: ast.expr | bool, at: ast.AST) -> ast.stmt:
    value = ast.Constant(value) if isinstance(value, bool) else value
    return ast.copy_location(ast.Assign([ast.Name(name, ast.Store())], value), at)


def runtime(name: str) -> ast.expr:
    return ast.Attribute(load(RUNTIME), name, ast.Load())


def call(name: str, *arguments: ast.expr, at: ast.expr | ast.stmt | ast.ExceptHandler) -> ast.Call:
    """A call of the runtime, which a traceback shows at the first line of `at`."""
    node = ast.Call(runtime(name), list(arguments), [])
    for each in (node, node.func):
        each.lineno = each.end_lineno = at.lineno
        each.col_offset = each.end_col_offset = at.col_offset
    return node


def parameters(*names: str) -> ast.arguments:
    return ast.arguments([], [ast.arg(name) for name in names], None, [], [], None, [])


def deferred(value: ast.expr) -> ast.expr:
    return ast.copy_location(ast.Lambda(parameters(), value), value)
