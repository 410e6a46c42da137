"""Every stage of the core gives the same elements however it is pulled, paused or interrupted.

The core's "scripted" stage is put before and after the stage under test, and asks the scripts here
what to do at each step. support/stages.py says how a new stage gives its case.
"""

from collections import Counter
from itertools import count

import numpy as np
import pytest
from support.stages import stage_cases, stages_of_the_core

import feedline as fl
from feedline import _core
from feedline._dataset.progress import Progress

GIVE, STALL, LOSE, SKIP, PULL_AND_DROP, RAISE = range(6)
ODD_SIZES = [1, 3, 2, 7, 1, 1, 13, 5]
FAULTS = [[STALL, LOSE, RAISE], [], [LOSE], [RAISE, RAISE], [], [STALL], [LOSE, LOSE, STALL]]
DROPS = {
    "no skips": [],
    "a long skip first": [range(25), range(30, 31), range(40, 47)],
    "short skips first": [range(1, 2), range(3, 8), range(11, 12), range(14, 60)],
    "a skip past the end": [range(2, 150)],
}

CASES = [pytest.param(stage, make, id=name) for stage, name, make in stage_cases()]


class InjectedError(Exception):
    pass


class Trial:
    """Two epochs of a case, without the elements in `drops`. A calm trial is the reference."""

    def __init__(self, stage, drops, calm):
        self.stage, self.drops, self.calm = stage, drops, calm
        self.injected, self.delivered = [], []
        self.output_steps = 0
        self.has_inputs = False

    def at_input(self, position, calls):
        faults = FAULTS[position % len(FAULTS)]
        if calls >= len(faults):
            return GIVE, ODD_SIZES[position % len(ODD_SIZES)]
        if faults[calls] != STALL:
            self.injected.append(faults[calls])
        if faults[calls] == RAISE:
            raise InjectedError
        return faults[calls], 0

    def at_output(self, position, _calls):
        self.output_steps += 1
        most = 4096 if self.calm else ODD_SIZES[-position % len(ODD_SIZES)]
        for drop in self.drops:
            if position in drop:
                return PULL_AND_DROP if self.calm else SKIP, drop.stop - position
            if position < drop.start:
                return GIVE, min(most, drop.start - position)
        return GIVE, most

    def on_loss(self, _arrays, _key):
        self.delivered.append(LOSE)
        return []

    def run(self, make, folder):
        plan_class, kinds = _core.Plan, {}

        def scripted(plan, script):
            attrs = {
                "script": lambda arrays, _: [np.array(script(*arrays[0].tolist()), np.int64)],
                "rule": _core.SkipRule({"on_loss": self.on_loss, "fewest_bad": 0}),
            }
            return plan_class("scripted", attrs, [plan])

        def make_plan(kind, attrs, inputs):
            inputs = [scripted(x, self.at_output) if kinds[x] == self.stage else x for x in inputs]
            if kind == self.stage and not self.calm:
                self.has_inputs |= bool(inputs)
                inputs = [scripted(each, self.at_input) for each in inputs]
            plan = plan_class(kind, attrs, inputs)
            kinds[plan] = kind
            return plan

        folder.mkdir()
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(_core, "Plan", make_plan)
            case = make(folder)
            return [self.outcomes(start(case)) for _ in range(2)]

    def outcomes(self, iterator):
        found = []
        for step in count():
            assert step < 100_000
            try:
                found.append(repr(next(iterator)))
            except InjectedError:
                self.delivered.append(RAISE)
            except fl.errors.OpError as error:
                found.append(type(error))
            except StopIteration:
                return found


def start(case):
    if isinstance(case, fl.data.Dataset):
        return case.as_numpy_iterator()
    root = _core.Plan("work", {"steps": [], "ahead": True, "parallelism": 0, "depth": 0}, [case])
    return iter(_core.Iterator(root, [], True, lambda _: None, Progress()).next, None)


def test_every_registered_stage_has_a_case():
    assert {case.values[0] for case in CASES} == stages_of_the_core()


@pytest.mark.filterwarnings("ignore:The dataset gave no elements")
@pytest.mark.parametrize("drops", DROPS.values(), ids=DROPS)
@pytest.mark.parametrize(("stage", "make"), CASES)
def test_a_stage_keeps_the_protocol(stage, make, drops, tmp_path):
    calm, rough = Trial(stage, drops, calm=True), Trial(stage, drops, calm=False)
    expected = calm.run(make, tmp_path / "calm")
    assert calm.output_steps > 0, f"the case does not run {stage}, or nothing follows it"
    assert drops or any(isinstance(outcome, str) for outcome in expected[0])
    assert rough.run(make, tmp_path / "rough") == expected
    assert set(rough.injected) == ({LOSE, RAISE} if rough.has_inputs else set())
    assert Counter(rough.delivered) == Counter(rough.injected)
