"""Puts maps, filters and batches into `Work` stages, each of which the core runs as one task."""

from feedline._plan.stage import Stage, Step
from feedline._plan.stages import Batch, Fetch, FileSource, Function, Map, Prefetch, Work
from feedline._plan.stages.ignore_errors import IgnoreErrors
from feedline._program import fusion

# As many bytes are copied in the time that it takes to start an operation, or to gather a column.
_BYTES_PER_START = 2048
# Of a value whose shape is not static.
_ASSUMED_BYTES = 4096


def make_work(plan: Stage) -> Stage:
    """Gives each step a `Work` of its own, and drops the options."""
    return plan.transform(_as_work)


def _as_work(stage: Stage) -> Stage:
    if isinstance(stage, Prefetch) and not stage.in_turn:
        return Work(stage.inputs, read_ahead=stage.read_ahead)
    if stage.is_hint:
        return stage.inputs[0]
    if not isinstance(stage, Step):
        return stage
    steps = (stage.after(),)
    if not stage.pure:
        # Unless it was asked to run in parallel, it runs in order, and only when it is needed.
        calls = None if stage.in_turn else stage.parallel_calls
        return Work(stage.inputs, steps=steps, ahead=calls is not None, parallelism=calls or 0)
    ahead = not (stage.in_turn or stage.is_light)
    return Work(stage.inputs, steps=steps, ahead=ahead, read_ahead=stage.read_ahead)


def work_in_place(plan: Stage) -> Stage:
    """A dataset that is made for one element is worth another thread only if it reads files."""

    def in_place(stage: Stage) -> Stage:
        is_optional = isinstance(stage, Work) and stage.steps and stage.pure
        return stage.replace(ahead=False) if is_optional else stage

    return plan if _reads_files(plan) else plan.transform(in_place)


def _reads_files(plan: Stage) -> bool:
    steps = [step for stage in plan.walk() if isinstance(stage, Work) for step in stage.steps]
    fetched = any(isinstance(step, Fetch) and _reads_files(step.source) for step in steps)
    return fetched or any(isinstance(stage, FileSource) for stage in plan.walk())


def fuse_work(plan: Stage) -> Stage:
    """Makes one task of each chain of pure maps and filters, or of maps and a batch."""
    return plan.transform(_fused)


def _fused(work: Stage) -> Stage:
    if not (isinstance(work, Work) and isinstance(source := work.inputs[0], Work)):
        return work
    read_ahead = max(work.read_ahead, source.read_ahead)
    if not work.steps:
        return source.replace(read_ahead=read_ahead) if source.ahead else work
    if not (work.pure and source.pure):
        return work
    if isinstance(work.steps[0], Batch):
        if not source.only_maps:
            return work
        read_ahead = 0  # it counted elements, not batches
    steps = (*source.steps, *work.steps)
    return source.replace(steps=steps, read_ahead=read_ahead, ahead=work.ahead or source.ahead)


def map_whole_batches(plan: Stage) -> Stage:
    """Moves the map between a filter and a batch into the batch's task, where that saves time.

    It then writes its results straight into the batch, but is called once for each batch.
    """
    return plan.transform(_with_last_map)


def _with_last_map(stage: Stage) -> Stage:
    match stage:
        case Work(
            ahead=True,
            steps=[Batch(size=int(size), only_stacks=True), *_],
            inputs=[Work(steps=[*steps, Map() as last]) as source],
        ) if steps and source.pure and stage.pure and _is_worth_a_call(last, size):
            return stage.after(source.replace(steps=tuple(steps)), steps=(last, *stage.steps))
    return stage


def _is_worth_a_call(step: Map, size: int) -> bool:
    """Whether copying its results for one batch would take longer than starting its work does."""
    sizes = [(shape.num_elements(), dtype.size) for dtype, shape in step.column_types()]
    copied = size * sum(_ASSUMED_BYTES if count is None else count * item for count, item in sizes)
    return copied >= _BYTES_PER_START * (len(step.operations()) + len(step.program.inputs))


def read_ahead_of_consumer(plan: Stage) -> Stage:
    """Every pipeline ends in a prefetch."""
    return plan if isinstance(plan, Work) and plan.ahead else Work((plan,))


def align_with_batches(plan: Stage) -> Stage:
    """Lets the maps before `ignore_errors().batch()` work on just the elements of each batch."""
    return plan.transform(_aligned)


def _aligned(stage: Stage) -> Stage:
    match stage:
        case Work(
            steps=[Batch(size=int()) as batch, *_],
            inputs=[IgnoreErrors(inputs=[Work(ahead=True, steps=[*steps, Map() as last]) as maps])],
        ) if maps.pure and maps.only_maps:
            last = last.replace(stacked=batch.only_stacks)
            maps = maps.replace(steps=(*steps, last), later_batch=batch.size)
            return stage.after(stage.inputs[0].after(maps))
    return stage


def tune_programs(plan: Stage) -> Stage:
    """Fuses operations within each program, now that it is known what follows it."""
    return plan.transform(_tuned)


def _tuned(stage: Stage, following: Stage | None = None) -> Stage:
    match stage:
        case Work(steps=steps):
            return stage.replace(steps=tuple(map(_tuned, steps, [*steps[1:], None])))
        case Fetch():
            return stage.replace(source=tune_programs(stage.source))
        case Function() if isinstance(following, Batch):
            program = fusion.pad_while_parsing(fusion.tuned(stage.program), following.rules)
            return stage.replace(program=program, stacked=following.only_stacks)
        case Function():
            return stage.replace(program=fusion.tuned(stage.program))
    return stage
