"""What a state says of its mixture, so that it can be restored into another one."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from feedline._dataset.resume import files
from feedline._dataset.resume.digest import digest
from feedline._dataset.resume.fingerprint import Fingerprint
from feedline._dataset.resume.state import malformed
from feedline._plan.stages import Choose, Stage
from feedline._plan.stages.choose import Era, mixture_of
from feedline._plan.stages.numbers import Random


class Part(NamedTuple):
    """One input of a mixture, or the stages after it, by their places in a state's lists."""

    lines: int  # how many, of those in `stages`
    seeds: list[int]
    counters: list[int]
    files: dict[str, Any] | None
    samples: list[str]  # of its data, of which an edited source still has some


class MixtureRecord(NamedTuple):
    """The parts are the choices, each source, and then the rest, which begins with the mixture.

    Attributes:
        words: The seeds of the choices, and 1 if they vary by epoch. A lone source has none.
    """

    parts: list[Part]
    eras: list[Era]
    words: list[int]

    @classmethod
    def of(cls, plan: Stage, whole: Fingerprint) -> MixtureRecord | None:
        mixture = mixture_of(plan)
        if mixture is None or mixture.weights is None:
            return None
        seeds = {root: at for at, root in enumerate(whole.seeds)}
        counters = {counter: at for at, counter in enumerate(plan.counters())}
        parts = []
        for stage in mixture.inputs:
            own = Fingerprint(stage, may_name_files=True)
            places = [seeds[root] for root in own.seeds], [counters[x] for x in stage.counters()]
            parts.append(
                Part(len(own.stages), *places, files.describe(own.paths), _samples(stage, own))
            )
        rest = Part(
            len(whole.stages) - sum(part.lines for part in parts),
            sorted(set(seeds.values()).difference(*(part.seeds for part in parts))),
            sorted(set(counters.values()).difference(*(part.counters for part in parts))),
            None,
            [],
        )
        return cls([*parts, rest], [], []).running(mixture)

    def running(self, mixture: Choose) -> MixtureRecord:
        """For an iteration that runs this variant of the mixture."""
        words = words_of(mixture)
        has_chosen = any(sum(map(bool, era.weights or ())) > 1 for era in mixture.eras)
        numbers = [int(each) for each in (*words.seeds, words.reshuffle)]  # type: ignore[arg-type]
        return self._replace(eras=mixture.eras, words=numbers if has_chosen else [])

    def encode(self) -> str:
        return json.dumps(self, separators=(",", ":"))

    @classmethod
    def decode(cls, text: str) -> MixtureRecord:
        try:
            parts, eras, words = json.loads(text)
            record = cls(
                [
                    Part(int(n), _integers(s), _integers(c), f, list(map(str, x)))
                    for n, s, c, f, x in parts
                ],
                [Era(_integers(branches), list(map(float, weights))) for branches, weights in eras],
                _integers(words),
            )
            sizes = [(len(era.branches), len(era.weights or ())) for era in record.eras]
            fits = all(a == b for a, b in sizes) and sizes[-1][0] == len(parts) - 2
        except (TypeError, ValueError, IndexError, OverflowError, RecursionError):
            fits = False
        if not fits or len(words) not in (0, 3):
            raise malformed("its 'mixture' is damaged")
        return record

    def lines_of_parts(self, stages: Sequence[str]) -> list[Sequence[str]]:
        found, first = [], 0
        for part in self.parts:
            found.append(stages[first : first + part.lines])
            first += part.lines
        return found


def words_of(mixture: Choose) -> Random:
    """The source that a mixture with weights draws its choices from."""
    words = next(mixture.inputs[0].walk())
    assert isinstance(words, Random)
    return words


def _samples(source: Stage, fingerprint: Fingerprint) -> list[str]:
    if fingerprint.paths:
        return files.sketch(fingerprint.paths)
    leaves = (each for each in source.walk() if not each.inputs and not isinstance(each, Random))
    return [digest(Fingerprint(each).stages) for each in leaves]


def _integers(values: Any) -> list[int]:
    return [int(each) for each in values]
