"""Plans that behave as in release 0.1.0, for the rest of an iteration that was saved there."""

from feedline._plan.stages import Choose, IgnoreErrors, Number, Records, Stage, Zip
from feedline._plan.stages.unbatch import Unbatch
from feedline._program.program import Operation


def element_keyed(plan: Stage) -> Stage:
    """`plan`, with every draw made from its element's key, and no zip that lines its inputs up."""

    def keyed(stage: Stage) -> Stage:
        if isinstance(stage, Number):
            return stage.inputs[0]
        stage = stage.map_inner_plans(element_keyed).map_operations(_unseeded)
        return stage.replace(in_line=None) if isinstance(stage, Zip) else stage

    return plan.transform(keyed)


def without_idle_sources(plan: Stage) -> Stage:
    """`plan` as 0.1.0 built it, which left a source of weight 0 out of a mixture."""

    def reduced(stage: Stage) -> Stage:
        stage = stage.map_inner_plans(without_idle_sources)
        if not isinstance(stage, Choose) or not stage.weights:
            return stage
        if len(stage.chosen) == 1:
            return stage.chosen[0]
        weights = [weight for weight in stage.weights if weight > 0]
        branches = list(range(1, 1 + len(weights)))
        return stage.after(stage.inputs[0], *stage.chosen, weights=weights, branches=branches)

    mixtures = (stage for stage in plan.walk() if isinstance(stage, Choose) and stage.weights)
    has_idle = any(len(each.chosen) < max(len(each.sources), 2) for each in mixtures)
    return plan.transform(reduced) if has_idle else plan


def _unseeded(operation: Operation) -> Operation:
    return operation.with_attrs(seeded=False) if operation.attrs.get("seeded") else operation


def skipping_as_first_release(plan: Stage) -> Stage:
    """The plan that finds and counts the bad elements that 0.1.0 did."""

    def as_it_was(stage: Stage) -> Stage:
        stage = stage.map_inner_plans(skipping_as_first_release).map_operations(_of_any_size)
        has_changed = isinstance(stage, (IgnoreErrors, Records, Unbatch))
        return stage.replace(first_release=True) if has_changed else stage

    return plan.transform(as_it_was)


def _of_any_size(operation: Operation) -> Operation:
    if not operation.attrs.get("unchecked_in_first_release"):
        return operation
    return operation.with_attrs(shape=[-1] * len(operation.attrs["shape"]))
