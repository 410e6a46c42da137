"""What a plan gives and which files it reads, in a form that can be saved and compared."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import zip_longest
from typing import Any

import numpy as np

from feedline._base.dtypes import DType
from feedline._base.urls import is_url, with_access
from feedline._dataset.resume.digest import digest, sample_of
from feedline._plan.fields import Parameter
from feedline._plan.stages import FileSource, Generator, Map, Number, Records, Stage, Step
from feedline._program.draws import Drawn, Root
from feedline._program.program import Operation, Program, substitute
from feedline._values.tensor import Eager

# The end of a stage's line: a digest that depends on how this release traces and describes things.
_DETAILS = re.compile(r"(, |(?<=\())[0-9a-f]{8}\)$")


class Fingerprint:
    """Reads a plan as it was written, but no file.

    Attributes:
        stages: A line for each stage, inputs first. Maps that follow each other share one.
        paths: The files that it names.
        seeds: The numbers that were drawn for it, in the order of their first use. With each is
            the number of the stage that used it first, where every map counts.

    `free` has further settings to leave out, each as its stage and its name. If the plan
    `may_name_files`, its elements count as files even though none of its stages opens them.
    """

    def __init__(
        self, plan: Stage, free: Collection[tuple[Stage, str]] = (), *, may_name_files: bool = False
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
            if theirs is None or ours is None:
                return f"only {'it' if theirs else 'this dataset'} ends in {theirs or ours}"
            if same_stages([theirs], [ours], detailed=index < detailed):
                continue
            names = self._functions.get(index)
            if names and theirs.partition("(")[0] == ours.partition("(")[0]:
                return f"{ours.partition('(')[0]}({', '.join(names)}) computes something else"
            return f"it had {theirs} where this dataset has {ours}"
        return None

    def _lines(self, plan: Stage, *, outermost: bool = False) -> list[str]:
        lines: list[str] = []
        previous = None
        for stage in plan.walk():
            if stage.is_hint or isinstance(stage, Number):
                continue
            settings = ", ".join(self._settings(stage))
            if isinstance(stage, Map) and isinstance(previous, Map):
                settings = digest([lines.pop(), settings])
            if outermost:
                names = stage.names if isinstance(stage, Step) else ()
                self._functions.setdefault(len(lines), []).extend(names)
                self._stage_number += 1
            lines.append(f"{stage.name}({settings})")
            previous = stage
        return lines

    def _settings(self, stage: Stage) -> Iterator[str]:
        """Numbers and words as they are, a digest of the values in memory, and one of the rest."""
        rest = {}
        for name, value in sorted(stage.settings("state").items()):
            if (stage, name) in self._free or _is_unset(value):
                continue
            if name == "paths" and isinstance(value, Eager):
                if isinstance(stage, Records) and stage.index is not None:
                    # Its paths hold in any working directory.
                    self.paths += [os.fsencode(file.path) for file in stage.index.files]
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
        if len(stage.inputs) > 1:
            yield f"inputs={len(stage.inputs)}"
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
        if isinstance(value, Stage):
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
            attrs = substitute(operation_settings(operation), self._describe)
            parts.append([operation.name, attrs, numbered(inputs), numbered(outputs)])
        return digest([*parts, numbered(program.outputs)])


def same_stages(first: Sequence[str], second: Sequence[str], *, detailed: bool) -> bool:
    """Compares lines of fingerprints. Unless `detailed`, only kinds and plain settings count."""
    if detailed:
        return list(first) == list(second)
    return [_DETAILS.sub(")", line) for line in first] == [_DETAILS.sub(")", x) for x in second]


def operation_settings(operation: Operation) -> dict[str, Any]:
    """The attributes that its results depend on, as `Stage.settings` gives a stage's."""
    attrs = sorted(operation.attrs.items())
    return {name: x for name, x in attrs if name not in ("label", "access") and not _is_unset(x)}


def _is_unset(value: Any) -> bool:
    """Such a setting is left out, so that adding one to a stage leaves older states valid."""
    return value is None or value is False or (isinstance(value, (str, list, tuple)) and not value)


def _openers_in(plan: Stage) -> Iterator[str | None]:
    """For each function that may take an element for a file's name, the handle of its options.

    None for one that does not say how it opens it.
    """
    for stage in plan.walk():
        for operation in stage.operations():
            if operation.name in ("read_file", "python"):
                yield operation.attrs.get("access")
        for inner in stage.inner_plans():
            for each in inner.walk():
                if isinstance(each, FileSource):
                    yield each.access
                elif isinstance(each, Generator):
                    yield None
            yield from _openers_in(inner)
