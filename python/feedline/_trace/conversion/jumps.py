"""Replaces `return`, `break` and `continue` by flags, since a traced branch cannot jump.

The statements that a jump would pass over are put under an `if` on its flag.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from feedline._trace.conversion import syntax
from feedline._trace.conversion.syntax import assign, load

RETURNED = "$returned"
RESULT = "$result"

_LOOPS = (ast.For, ast.While)


class _Flags(NamedTuple):
    skip: str  # the rest of this turn
    stop: str  # the whole loop


def without_jumps(body: list[ast.stmt]) -> list[ast.stmt]:
    """A function's body with at most one `return`, at its end. See also `stop_flag`."""
    first, last = body[0], body[-1]
    if not syntax.contains(body[:-1] if isinstance(last, ast.Return) else body, ast.Return):
        end = [body.pop()] if isinstance(last, ast.Return) else []
        return [*_block(body, []), *end]
    return [
        assign(RETURNED, False, first),
        assign(RESULT, syntax.runtime("NOTHING"), first),
        *_block([*body, ast.copy_location(ast.Return(None), last)], []),
        ast.copy_location(ast.Return(load(RESULT)), last),
    ]


def stop_flag(loop: ast.For | ast.While) -> str | None:
    """The variable that ends the loop once it is true, if the loop had a way out."""
    return getattr(loop, "stop_flag", None)


def _block(statements: list[ast.stmt], loops: list[_Flags]) -> list[ast.stmt]:
    lowered: list[ast.stmt] = []
    for index, statement in enumerate(statements):
        rest = statements[index + 1 :]
        if _always_jumps([statement]):
            return lowered + _statement(statement, loops)
        if rest and isinstance(statement, ast.If):
            # Where only one side goes on, the rest belongs to that side.
            sides = [each for each in (statement.body, statement.orelse) if not _always_jumps(each)]
            if len(sides) == 1:
                sides[0] += rest
                return lowered + _statement(statement, loops)
        may_jump = any(_jumps([statement]))
        lowered += _statement(statement, loops)
        if rest and may_jump:
            return [*lowered, _unless_jumped(rest, loops)]
    return lowered


def _unless_jumped(statements: list[ast.stmt], loops: list[_Flags]) -> ast.stmt:
    flag, at = loops[-1].skip if loops else RETURNED, statements[0]
    # Each side knows the flag's value, even where that was a tensor.
    rest = [assign(flag, False, at), *_block(statements, loops)]
    return ast.copy_location(ast.If(load(flag), [assign(flag, True, at)], rest), at)


def _statement(node: ast.stmt, loops: list[_Flags]) -> list[ast.stmt]:
    match node:
        case ast.Return():
            flags = [RETURNED, *(flag for loop in loops for flag in loop)]
            result = assign(RESULT, node.value or ast.Constant(None), node)
            return [result, *(assign(flag, True, node) for flag in flags)]
        case ast.Break():
            return [assign(flag, True, node) for flag in loops[-1]]
        case ast.Continue():
            return [assign(loops[-1].skip, True, node)]
        case ast.For() | ast.While():
            return _loop(node, loops)
        case ast.Try() | ast.TryStar():
            is_guarded = node.orelse and any(_jumps(node.body))
            node.orelse = (
                [_unless_jumped(node.orelse, loops)] if is_guarded else _block(node.orelse, loops)
            )
            node.body, node.finalbody = _block(node.body, loops), _block(node.finalbody, loops)
            for handler in node.handlers:
                handler.body = _block(handler.body, loops)
        case ast.If():
            node.body, node.orelse = _block(node.body, loops), _block(node.orelse, loops)
        case ast.With():
            node.body = _block(node.body, loops)
        case ast.Match():
            for case in node.cases:
                case.body = _block(case.body, loops)
    return [node]


def _loop(node: ast.For | ast.While, loops: list[_Flags]) -> list[ast.stmt]:
    flags = _Flags(f"$skip{len(loops)}", f"$stop{len(loops)}")
    kinds = {type(jump) for jump in _jumps(node.body)}
    node.body = _block(node.body, [*loops, flags])
    ending, node.orelse = _block(node.orelse, loops), []
    if kinds:
        forget = ast.copy_location(ast.Delete([ast.Name(flags.skip, ast.Del())]), node)
        node.body = [assign(flags.skip, False, node), *node.body, forget]
    if kinds <= {ast.Continue}:
        return [node, *ending]
    vars(node)["stop_flag"] = flags.stop
    if ending:
        ending = [ast.copy_location(ast.If(load(flags.stop), [], ending), node)]
    return [assign(flags.stop, False, node), node, *ending]


def _jumps(statements: list[ast.stmt]) -> Iterator[ast.stmt]:
    """The jumps that lead out of the statements."""
    nodes = list(syntax.in_scope(statements))
    inner = {x for loop in nodes if isinstance(loop, _LOOPS) for x in syntax.in_scope(loop.body)}
    for node in nodes:
        if isinstance(node, ast.Return) or (
            isinstance(node, ast.Break | ast.Continue) and node not in inner
        ):
            yield node


def _always_jumps(statements: list[ast.stmt]) -> bool:
    for node in statements:
        match node:
            case ast.Return() | ast.Break() | ast.Continue():
                return True
            case ast.If() if _always_jumps(node.body) and _always_jumps(node.orelse):
                return True
            case ast.While(test=ast.Constant(value=True | 1)):
                if not any(isinstance(jump, ast.Break) for jump in _jumps(node.body)):
                    return True
    return False
