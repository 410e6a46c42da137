"""What a plan gives and which files it reads, in a form that can be saved and compared."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator
from itertools import zip_longest
from typing import Any

import numpy as np

from feedline._base.dtypes import DType
from feedline._base.urls import is_url, with_access
from feedline._dataset.resume.digest import digest, sample_of
from feedline._plan.node import HINTS, Counter, Node, Parameter
from feedline._plan.passes import inner_plans
from feedline._program.program import Program, find, substitute
from feedline._program.seeds import Drawn, Root
from feedline._storage.index import RecordIndex
from feedline._values.tensor import Eager

# Settings that no element depends on, or that follow from others.
_HINTS = set(
    """names label parallel_calls depth compression on_empty seeded keyed counter
    store filled filled_from filename description dtypes on_loss max_errors access
    subject advice in_line same_key resumed_at""".split()
)

# The end of a stage's line: a digest that depends on how this release traces and describes things.
_DETAILS = re.compile(r"(, |(?<=\())[0-9a-f]{8}\)$")


class Fingerprint:
    """Reads a plan as it was written, but no file.

    Attributes:
        stages: A line for each stage, inputs first. Maps that follow each other share one.
        paths: The files that it names.
        seeds: The numbers that were drawn for it, in the order of their first use. With each is
            the number of the stage that used it first, where every map counts.

    `free` has further settings to leave out, each as its node and its name. If the plan
    `may_name_files`, its elements count as files even though none of its stages opens them.
    """

    def __init__(
        self, plan: Node, free: Collection[tuple[Node, str]] = (), *, may_name_files: bool = False
    ) -> None:
        self.paths: list[bytes] = []
        self.seeds: dict[Root, int] = {}
        self._stage_number = 0
        self._free = free
        self._openers = set(_openers_in(plan)) | ({None} if may_name_files else set())
        self._functions: dict[int, list[str]] = {}
        self.stages = self._lines(plan, outermost=True)

    def difference(self, saved: list[str], detailed: int) -> str | None:
        """The first way in which these stages are not the `saved` ones.

        Beyond the first `detailed` lines, only the kinds and the plain settings count.
        """
        for index, (theirs, ours) in enumerate(zip_longest(saved, self.stages)):
            if theirs == ours:
                continue
            if theirs is None or ours is None:
                return f"only {'it' if theirs else 'this data set'} ends in {theirs or ours}"
            if index >= detailed and _DETAILS.sub(")", theirs) == _DETAILS.sub(")", ours):
                continue
            names = self._functions.get(index)
            if names and theirs.partition("(")[0] == ours.partition("(")[0]:
                return f"{ours.partition('(')[0]}({', '.join(names)}) computes something else"
            return f"it had {theirs} where this data set has {ours}"
        return None

    def _lines(self, plan: Node, *, outermost: bool = False) -> list[str]:
        lines: list[str] = []
        previous = None
        for node in plan.walk():
            if node.kind in (*HINTS, "number"):
                continue
            settings = ", ".join(self._settings(node))
            if node.kind == previous == "map":
                settings = digest([lines.pop(), settings])
            if outermost:
                self._functions.setdefault(len(lines), []).extend(node.attrs.get("names", ()))
                self._stage_number += 1
            lines.append(f"{node.kind}({settings})")
            previous = node.kind
        return lines

    def _settings(self, node: Node) -> Iterator[str]:
        """Numbers and words as they are, a digest of the values in memory, and one of the rest."""
        rest = {}
        for name, value in sorted(node.attrs.items()):
            if name in _HINTS or (node, name) in self._free or _is_unset(value):
                continue
            if name == "paths" and isinstance(value, Eager):
                if isinstance(node.note, RecordIndex):  # its paths hold in any working directory
                    self.paths += [os.fsencode(file.path) for file in node.note.files]
                else:
                    self.paths += value._array.ravel().tolist()
                continue
            if name == "tensors" and self._openers:
                value = [self._without_folders(each) for each in value]
            described = substitute(value, self._describe)
            if isinstance(described, int) or name in ("seeds", "remainder"):
                yield name if described is True else f"{name}={described}"
            elif name == "tensors":
                yield f"values={digest(described)}"
            else:
                rest[name] = described
        if len(node.inputs) > 1:
            yield f"inputs={len(node.inputs)}"
        if rest:
            yield digest(rest)

    def _without_folders(self, tensor: Any) -> Any:
        """Counts a tensor of file names, such as `list_files` gives, among the files."""
        array = tensor._array if isinstance(tensor, Eager) else None
        if not isinstance(array, np.ndarray) or array.dtype != object or array.size == 0:
            return tensor
        some = [array.flat[at] for at in (0, array.size // 2, -1)]
        # No request is sent for URLs unless it is plain that they are read, and with which options.
        accesses = [access for access in self._openers if access is not None]
        if len(accesses) == 1 and all(is_url(os.fsdecode(name)) for name in some):
            self.paths += [with_access(name, accesses[0]) for name in array.flat]
        elif any(map(os.path.isfile, some)):
            self.paths += array.ravel().tolist()
        else:
            return tensor
        return "files"

    def _describe(self, value: Any) -> Any:
        if isinstance(value, Drawn):
            self.seeds.setdefault(value.root, self._stage_number)
            return f"drawn{list(value.steps) or ''}"
        if value is None or isinstance(value, (int, float, str, bytes)):
            return value
        if isinstance(value, Program):
            return self._program(value)
        if isinstance(value, Node):
            return self._lines(value)
        if isinstance(value, Parameter):
            return ["parameter", value.index]
        if isinstance(value, DType):
            return value.name
        if isinstance(value, Eager):
            # A lookup table is opaque, but keeps what it was made of.
            parts = [getattr(value, name, None) for name in ("_array", "keys", "values")]
            return substitute(parts[0] if parts[1] is None else parts[1:], self._describe)
        if isinstance(value, (np.ndarray, np.generic)):
            return sample_of(np.asarray(value))
        if isinstance(value, Counter):
            return "counter"
        # Python code cannot be compared across versions of Python, so only its seed counts.
        draws = getattr(value, "draws", None)
        return ["opaque", None if draws is None else self._describe(draws.salt)]

    def _program(self, program: Program) -> Any:
        """Slots are numbered by first use, since tracing may leave gaps."""
        numbers: dict[int, Any] = {}

        def numbered(slots: tuple[int, ...]) -> list[Any]:
            for slot in slots:
                if slot not in numbers:
                    constant = program.constants.get(slot)
                    numbers[slot] = len(numbers) if constant is None else self._describe(constant)
            return [numbers[slot] for slot in slots]

        parts: list[Any] = [numbered(program.inputs)]
        for operation, inputs, outputs in program.calls:
            attrs = {
                name: substitute(value, self._describe)
                for name, value in sorted(operation.attrs.items())
                if name not in ("label", "access") and not _is_unset(value)
            }
            parts.append([operation.name, attrs, numbered(inputs), numbered(outputs)])
        return digest([*parts, numbered(program.outputs)])


def _is_unset(value: Any) -> bool:
    """Such a setting is left out, so that adding one to a stage leaves older states valid."""
    return value is None or value is False or (isinstance(value, (str, list, tuple)) and not value)


def _openers_in(plan: Node) -> Iterator[str | None]:
    """For each function that may take an element for a file's name, the handle of its options.

    None for one that does not say how it opens it.
    """
    for node in plan.walk():
        programs = list(find(node.attrs, Program))
        for program in programs:
            for operation, _, _ in program.calls:
                if operation.name in ("read_file", "python"):
                    yield operation.attrs.get("access")
                programs += find(operation.attrs, Program)
        for inner in inner_plans(node):
            for each in inner.walk():
                if "paths" in each.attrs or each.kind == "generator":
                    yield each.attrs.get("access")
            yield from _openers_in(inner)
