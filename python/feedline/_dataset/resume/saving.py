"""From a position to a state that can be saved, and back."""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property
from typing import Any, NamedTuple

from feedline import _core
from feedline._base import errors
from feedline._dataset.progress import Progress
from feedline._dataset.resume import files, mixtures
from feedline._dataset.resume.fingerprint import Fingerprint
from feedline._dataset.resume.lanes import Laned
from feedline._dataset.resume.mixture_record import MixtureRecord
from feedline._dataset.resume.planned import Planned
from feedline._dataset.resume.ranks import Shared
from feedline._dataset.resume.reseeding import reseeded
from feedline._dataset.resume.state import Encoder, Origin, State
from feedline._dataset.sharing.shares import deciding
from feedline._plan.stages import Cache, Stage
from feedline._plan.stages.choose import mixture_of
from feedline._program.draws import Root


class Restored(NamedTuple):
    plan: Stage  # with the saved seeds, for all later iterations
    remainder: Stage  # for this one
    progress: Progress
    offset: int  # the elements left out before `distribute`


class Saver:
    """Saves and restores the positions of one plan."""

    def __init__(self, plan: Stage) -> None:
        self._plan = plan
        self._shared = _portable(plan)
        self._fingerprint = Fingerprint(plan, self._shared.settings if self._shared else ())

    @cached_property
    def _files(self) -> dict[str, Any]:
        """Kept, since a job may save at every step."""
        return files.describe(self._fingerprint.paths)

    @cached_property
    def _mixture(self) -> MixtureRecord | None:
        return MixtureRecord.of(self._plan, self._fingerprint)

    def encoder(self, running: Planned, passes: list[int], offset: int, release: str) -> Encoder:
        """For an iteration that began in those `passes`, and runs a remainder of the plan."""
        record, mixture = self._mixture, mixture_of(running.node)
        origin = Origin(
            release=release,
            stages=self._fingerprint.stages,
            files=self._files,
            seeds=[root.value for root in self._fingerprint.seeds],
            seed_stages=list(self._fingerprint.seeds.values()),
            passes=passes,
            world=self._shared.world(offset) if self._shared else [],
            layout=running.layout,
            mixture=record.running(mixture).encode() if record and mixture else "",
        )
        return Encoder(origin)

    def is_foreign(self, saved: Origin) -> bool:
        """Whether the state comes from other stages than this plan's."""
        difference = self._fingerprint.difference(saved.stages, self._comparable_stages(saved))
        return bool(difference) or len(saved.passes) != len(self._plan.counters())

    def remixed(self, state: State, ours: Planned, *, allow: bool) -> State:
        """`state`, as if it came from this plan, if it differs only in its mixture."""
        saved = state.origin
        if not saved.mixture or self._mixture is None:
            return state
        difference = self._fingerprint.difference(saved.stages, self._comparable_stages(saved))
        paths = self._fingerprint.paths
        difference = difference or files.difference(saved.files, paths, self._files)
        weights = [
            each.eras[-1].weights for each in (MixtureRecord.decode(saved.mixture), self._mixture)
        ]
        if not difference and weights[0] == weights[1]:
            return state
        origin = self.encoder(ours, [], 0, _core.VERSION).origin
        compared = self._comparable_stages(saved)
        return mixtures.carried_over(state, self._plan, origin, compared, allow=allow)

    def restore(self, state: State, counters: int) -> Restored:
        """`counters` is how many an iteration of the plan has."""
        saved = state.origin
        self._refuse_if_foreign(state, counters)
        plan, seeds = self._plan, self._saved_seeds(saved)
        has_cache = any(isinstance(stage, Cache) for stage in deciding(plan, values_matter=True))
        if has_cache or any(ours.value != theirs.value for ours, theirs in seeds.items()):
            plan = reseeded(plan, seeds)
        remainder, offset, progress = plan, 0, state.progress
        if saved.mixture:
            remainder = mixtures.with_history(plan, MixtureRecord.decode(saved.mixture))
        if shared := _portable(remainder):
            offset, progress = shared.translate(saved.world, progress)
            remainder = shared.starting_at(remainder, offset)
        return Restored(plan, remainder, progress, offset)

    def _saved_seeds(self, saved: Origin) -> dict[Root, Root]:
        """Matched stage by stage, since a function has a seed in Python that it may lack traced."""
        theirs: dict[int, list[int]] = defaultdict(list)
        for stage, seed in zip(saved.seed_stages, saved.seeds, strict=True):
            theirs[stage].append(seed)
        ours = self._fingerprint.seeds.items()
        return {root: Root(theirs[stage].pop(0)) for root, stage in ours if theirs[stage]}

    def _comparable_stages(self, saved: Origin) -> int:
        """How many of the first stages must have been traced just as the saved ones were."""
        stages = self._fingerprint.stages
        if saved.release != _core.VERSION:
            return 0
        return self._shared.comparable(stages, saved.world) if self._shared else len(stages)

    def _refuse_if_foreign(self, state: State, counters: int) -> None:
        saved = state.origin
        ours, detailed = self._fingerprint, self._comparable_stages(saved)
        if difference := ours.difference(saved.stages, detailed):
            raise _refusal("another pipeline", difference)
        other_seeds = detailed == len(ours.stages) and len(saved.seeds) != len(ours.seeds)
        if other_seeds or {len(state.counters), len(saved.passes)} != {counters}:
            raise _refusal("another pipeline", "its branches shared other stages")
        if difference := files.difference(saved.files, ours.paths, files.describe(ours.paths)):
            raise _refusal("other files", difference)


def _portable(plan: Stage) -> Shared | Laned | None:
    """The form of a plan whose states may fit another number of ranks."""
    return Shared.of(plan) or Laned.of(plan)


def _refusal(origin: str, difference: str) -> Exception:
    return errors.FailedPreconditionError(f"The iterator state comes from {origin}: {difference}.")
