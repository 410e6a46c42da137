"""Splits, and the parts of them that a string such as "train[:80%]+val" selects."""

from __future__ import annotations

import dataclasses
import operator
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

_TERM = re.compile(r"([\w-]+)(?:\[([^\]]*)\])?")
_BOUND = re.compile(r"(?:(-?[\d_.]+)(%|shard)?)?")


class Split(str):
    """The name of a split. `TRAIN`, `VALIDATION`, `TEST` and `ALL` are the usual ones."""

    TRAIN: ClassVar[str] = "train"
    VALIDATION: ClassVar[str] = "validation"
    TEST: ClassVar[str] = "test"
    ALL: ClassVar[str] = "all"


@dataclasses.dataclass(frozen=True)
class FileInstruction:
    """Of the shard `filename`, the `take` records after the first `skip`."""

    filename: str
    skip: int
    take: int
    examples_in_shard: int

    @property
    def takes_all(self) -> bool:
        return self.skip + self.take == self.examples_in_shard


class SplitInfo:
    """A split or a selection of records: its `name`, and what is read of each shard."""

    def __init__(self, name: Any, shard_lengths: Sequence[int], num_bytes: int) -> None:
        self.name = name
        self.num_bytes = num_bytes
        self.shard_lengths = list(shard_lengths)
        self.num_examples = sum(self.shard_lengths)
        self.num_shards = len(self.shard_lengths)
        self.filepaths: list[str] = []
        self.filenames: list[str] = []
        self.file_instructions: list[FileInstruction] = []

    @classmethod
    def _of(cls, name: Any, shards: Sequence[FileInstruction], num_bytes: int = 0) -> SplitInfo:
        split = cls(name, [shard.take for shard in shards], num_bytes)
        split.filepaths = sorted(shard.filename for shard in shards)
        split.filenames = [os.path.basename(path) for path in split.filepaths]
        split.file_instructions = [shard for shard in shards if shard.take]
        return split

    def __repr__(self) -> str:
        return f"<SplitInfo num_examples={self.num_examples}, num_shards={self.num_shards}>"


class SplitDict(dict[str, SplitInfo]):
    """The splits by name. Any selection can be looked up too."""

    @property
    def total_num_examples(self) -> int:
        """The number of records in all splits."""
        return sum(split.num_examples for split in self.values())

    def __missing__(self, selection: Any) -> SplitInfo:
        ranges = _ranges(selection, self)
        return SplitInfo._of(selection, [shard for each in ranges for shard in _shards(each)])


class _Range(NamedTuple):
    split: SplitInfo
    start: int
    stop: int


class _Positions(NamedTuple):
    splitname: str
    from_: int
    to: int


class Selection:
    """Records that can only be counted once the splits are known. `+` joins selections."""

    @staticmethod
    def from_spec(spec: str | Selection) -> Selection:
        """The selection that a string such as "train[:80%]+val" describes."""
        return _Sum((spec,))

    def to_absolute(self, split_infos: Mapping[str, SplitInfo]) -> list[_Positions]:
        """For each term its `splitname`, its first record `from_`, and the end `to`."""
        ranges = _ranges(self, SplitDict(split_infos))
        return [_Positions(each.split.name, each.start, each.stop) for each in ranges]

    def __add__(self, other: str | Selection) -> Selection:
        return _Sum((self, other))

    def __radd__(self, other: str) -> Selection:
        return _Sum((other, self))


@dataclasses.dataclass(frozen=True)
class _Sum(Selection):
    terms: tuple[str | Selection, ...]


@dataclasses.dataclass(frozen=True)
class ReadInstruction(Selection):
    """A slice of a split. `ReadInstruction("train", to=80, unit="%")` is "train[:80%]".

    Attributes:
        split_name: The name of the split.
        from_: Where the slice starts. None is the start of the split.
        to: Where it ends. None is the end of the split.
        unit: "abs" for records, "%" or "shard".
        rounding: With "pct1_dropremainder", every percent has the same number of records.
    """

    split_name: str
    from_: float | None = None
    to: float | None = None
    unit: str = "abs"
    rounding: str = "closest"

    def __post_init__(self) -> None:
        if self.unit not in ("abs", "%", "shard"):
            raise ValueError(f"unit must be 'abs', '%' or 'shard', not {self.unit!r}.")
        if self.rounding not in ("closest", "pct1_dropremainder"):
            raise ValueError(
                f"rounding must be 'closest' or 'pct1_dropremainder', not {self.rounding!r}."
            )

    def _text(self, splits: SplitDict) -> str:
        unit, scale = self.unit.removeprefix("abs"), 1
        if unit == "%" and self.rounding == "pct1_dropremainder":
            unit, scale = "", splits[self.split_name].num_examples // 100
            if not scale:
                raise ValueError(f"{self.rounding} needs a split of 100 records or more.")
        start, stop = ("" if at is None else f"{at * scale}{unit}" for at in (self.from_, self.to))
        return f"{self.split_name}[{start}:{stop}]"


@dataclasses.dataclass(frozen=True)
class _Share(Selection):
    split: str | Selection
    index: int
    count: int
    drop_remainder: bool

    def of(self, whole: _Range) -> _Range:
        size, extra = divmod(whole.stop - whole.start, self.count)
        extra = 0 if self.drop_remainder else extra
        start, stop = (whole.start + n * size + min(n, extra) for n in (self.index, self.index + 1))
        return _Range(whole.split, start, stop)


def even_splits(split: str | Selection, n: int, *, drop_remainder: bool = False) -> list[Selection]:
    """Divides a split into parts with equal numbers of records.

    Each term of a sum such as "train+val" is divided on its own.

    Args:
        split: A name, a selection such as "train[:80%]", or a part from another `even_splits`.
        n: The number of parts.
        drop_remainder: Leaves out the records that are left over. By default the first parts get
            one more each.

    Returns:
        `n` selections, each of which `load` and `as_dataset` take as `split`.

    Raises:
        ValueError: `n` is less than 1.

    Example:
        >>> parts = fl.tfds.even_splits("train", 3)
        >>> [len(each) for each in fl.tfds.load("numbers", data_dir="data", split=parts)]
        [4, 3, 3]
    """
    if operator.index(n) < 1:
        raise ValueError(f"A split can be shared among 1 or more, not among {n}.")
    return [_Share(split, index, n, drop_remainder) for index in range(n)]


def split_for_jax_process(
    split: str | Selection,
    *,
    process_index: int | None = None,
    process_count: int | None = None,
    drop_remainder: bool = False,
) -> Selection:
    """The part of `even_splits` that belongs to this process of a JAX job.

    Args:
        split: The split to divide, as for `even_splits`.
        process_index: The number of this process. By default JAX is imported and asked.
        process_count: The number of processes. By default JAX is imported and asked.
        drop_remainder: Leaves out the records that are left over, so that all parts are equal.

    Raises:
        ValueError: `process_index` is not less than `process_count`, or is negative.
    """
    if process_index is None or process_count is None:
        import jax

        process_index = jax.process_index() if process_index is None else process_index
        process_count = jax.process_count() if process_count is None else process_count
    if not 0 <= process_index < process_count:
        raise ValueError(f"There is no process {process_index} among {process_count}.")
    return _Share(split, process_index, process_count, drop_remainder)


def _ranges(selection: Any, splits: SplitDict) -> list[_Range]:
    if isinstance(selection, _Share):
        return [selection.of(each) for each in _ranges(selection.split, splits)]
    if isinstance(selection, _Sum):
        return [each for term in selection.terms for each in _ranges(term, splits)]
    if isinstance(selection, ReadInstruction):
        selection = selection._text(splits)
    if not isinstance(selection, str):
        raise TypeError(f"A split is a string or comes from even_splits, unlike {selection!r}.")
    return [each for term in selection.split("+") for each in _term(term.strip(), splits)]


def _term(term: str, splits: SplitDict) -> list[_Range]:
    if term == "all":
        return [_Range(split, 0, split.num_examples) for split in splits.values()]
    match = _TERM.fullmatch(term)
    if match and match[1] not in splits:
        raise ValueError(f"There is no split {match[1]!r} to read or slice, only {list(splits)}.")
    try:
        if not match:
            raise ValueError("it is no name with an optional slice")
        split = splits[match[1]]
        start, stop = _limits(":" if match[2] is None else match[2], split)
    except ValueError as reason:
        raise ValueError(
            f"The split {term!r} cannot be read: {reason}. Write, for example, 'train[10:20]', "
            "'train[:80%]', 'train[:2shard]' or 'train+test'."
        ) from None
    return [_Range(split, start, max(start, stop))]


def _limits(selector: str, split: SplitInfo) -> tuple[int, int]:
    """The first record of a slice, and the one after its last."""
    bounds = [_BOUND.fullmatch(each.strip()) for each in selector.split(":")]
    numbers = [each[1] for each in bounds if each]
    unit = next((each[2] for each in bounds if each and each[2]), None)
    if len(bounds) == 1 and unit == "shard":
        numbers.append(str(int(numbers[0]) + 1) if int(numbers[0]) != -1 else None)
    if not all(bounds) or len(numbers) != 2:
        raise ValueError("its slice is not of the form start:stop")
    if len({each[2] for each in bounds if each and each[2]}) > 1:
        raise ValueError("its slice mixes units")
    defaults = zip(numbers, (0, split.num_examples), strict=True)
    start, stop = (end if text is None else _record(text, unit, split) for text, end in defaults)
    return start, stop


def _record(number: str, unit: str | None, split: SplitInfo) -> int:
    total = split.num_examples
    most = {None: total, "%": 100, "shard": split.num_shards}[unit]
    value = float(number) if unit == "%" else int(number)
    if abs(value) > most and unit != "shard":
        raise ValueError(f"{number}{unit or ''} lies beyond its {total} records")
    if unit == "shard":
        return sum(split.shard_lengths[: int(value)])
    record = round(value * total / 100) if unit else int(value)
    return record + total if record < 0 else record


def _shards(records: _Range) -> Iterator[FileInstruction]:
    first = 0
    for shard in records.split.file_instructions:
        skip = max(records.start - first, 0)
        take = min(records.stop - first, shard.take) - skip
        if take > 0:
            yield dataclasses.replace(shard, skip=skip, take=take)
        first += shard.take
