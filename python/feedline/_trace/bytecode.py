"""Which variables a Python function reads and assigns, including in the functions within it.

Python has no stable interface for the latter, so this file alone names bytecode instructions.
"""

from __future__ import annotations

import dis
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import lru_cache
from types import CodeType, FrameType, FunctionType, TracebackType
from typing import Any

_CONSTANT = r"LOAD_(CONST|SMALL_INT) [^;]*;"
_ADDITION = re.compile(
    r"LOAD_(METHOD|ATTR) (NULL\|self \+ )?(append|extend)\b|"
    rf"({_CONSTANT}COPY ;COPY ;(BINARY_SUBSCR |BINARY_OP \[]);)?{_CONSTANT}BINARY_OP \+=;"
)
# These depend on the numbers and the sizes of other instructions.
_INCIDENTAL = ("EXTENDED_ARG", "NOP")


def outline(code: CodeType, ignored_lines: Collection[int]) -> set[tuple[Any, ...]]:
    """What it does at each place in its text. That is equal for two compilations of one text."""
    return {
        (step.positions, step.opname, _operand(step, inner))
        for inner in code_within(code)
        for step in dis.get_instructions(inner)
        if step.opname not in _INCIDENTAL
        and step.positions
        and step.positions.lineno
        and step.positions.lineno not in ignored_lines
    }


def _operand(step: dis.Instruction, code: CodeType) -> Any:
    value = code.co_consts[step.arg or 0] if step.opcode in dis.hasconst else step.argval
    is_qualified_name = isinstance(value, str) and "<locals>" in value
    if step.opcode in dis.hasjrel or isinstance(value, CodeType) or is_qualified_name:
        return None
    return value if isinstance(value, frozenset) else repr(value)


def code_within(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from code_within(constant)


def names_used(code: CodeType) -> list[str]:
    """The names of globals and of attributes, which code objects do not tell apart."""
    return sorted({name for inner in code_within(code) for name in inner.co_names})


def names_assigned(code: CodeType) -> frozenset[str]:
    """The attributes, the globals and the enclosing functions' variables that it assigns to."""
    return _operands(code, "STORE_ATTR", "STORE_DEREF", "STORE_GLOBAL")


def assigns_items(code: CodeType) -> bool:
    return bool(_operands(code, "STORE_SUBSCR", "STORE_SLICE"))


def attributes_read(code: CodeType) -> frozenset[str]:
    return _operands(code, "LOAD_ATTR")


@lru_cache(maxsize=1024)
def _operands(code: CodeType, *opnames: str) -> frozenset[str]:
    steps = (step for inner in code_within(code) for step in dis.get_instructions(inner))
    return frozenset(step.argval for step in steps if step.opname in opnames)


@lru_cache(maxsize=1024)
def tallies(code: CodeType) -> frozenset[str]:
    """The variables and attributes that it loads only to add to them, as in `calls += 1`."""
    loads: dict[str, list[bool]] = {}
    for inner in code_within(code):
        steps = list(dis.get_instructions(inner))
        for at, step in enumerate(steps):
            if step.opname in ("LOAD_GLOBAL", "LOAD_DEREF", "LOAD_ATTR"):
                after = "".join(f"{each.opname} {each.argrepr};" for each in steps[at + 1 : at + 7])
                loads.setdefault(step.argval, []).append(bool(_ADDITION.match(after)))
    return frozenset(name for name, each in loads.items() if all(each))


def is_at_raise(step: TracebackType) -> bool:
    """Whether that frame of a traceback stopped at a `raise` or an `assert` statement."""
    return dis.opname[step.tb_frame.f_code.co_code[step.tb_lasti]] == "RAISE_VARARGS"


def cells_of(function: FunctionType) -> dict[str, Any]:
    return dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))


def closure_of(function: FunctionType) -> dict[str, Any]:
    """The values in the cells that are not empty."""
    values = {}
    for name, cell in cells_of(function).items():
        with suppress(ValueError):
            values[name] = cell.cell_contents
    return values


def globals_of(code: CodeType, variables: dict[str, Any]) -> dict[str, Any]:
    """Those of a module's `variables` that `code` may read, sorted by name."""
    return {name: variables[name] for name in names_used(code) if name in variables}


def _steps_after(frame: FrameType) -> list[dis.Instruction]:
    steps = dis.get_instructions(frame.f_code)
    return [x for x in steps if x.offset > frame.f_lasti and x.opname not in _INCIDENTAL]


def _names_in(step: dis.Instruction) -> tuple[str, ...]:
    """From Python 3.13 on, one instruction may name two variables."""
    return step.argval if isinstance(step.argval, tuple) else (step.argval,)


def receiver_of_call(frame: FrameType) -> str | None:
    """The variable that is assigned the result of the call for which `frame` waits."""
    step = _steps_after(frame)[0]
    return _names_in(step)[0] if step.opname.startswith(("STORE_FAST", "STORE_DEREF")) else None


def finished_variables(frame: FrameType) -> set[str]:
    """The local variables that `frame` is sure not to use again."""
    code, steps = frame.f_code, _steps_after(frame)
    if steps[0].opname == "RETURN_VALUE":
        return {*code.co_varnames, *code.co_cellvars}
    if any("BACKWARD" in step.opname for step in steps):
        return set()
    used = (name for step in steps if step.opcode in dis.haslocal for name in _names_in(step))
    return set(code.co_varnames).difference(code.co_cellvars, used)
