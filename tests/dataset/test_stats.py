import inspect
import threading
import time

import numpy as np
import pytest
from support.images import noise, saved
from support.pipelines import Dataset, failing, outcomes

import feedline as fl


def after(dataset):
    iterator = iter(dataset)
    for _ in iterator:
        pass
    return iterator.stats()


def counts(stats):
    return [(stage.name, stage.elements) for stage in stats.stages]


def napping(number):
    def nap(value):
        time.sleep(0.01)
        return value

    return fl.ensure_shape(fl.numpy_function(nap, [number], fl.int64), [])


def is_even(number):
    return number % 2 == 0


def test_each_stage_counts_what_it_hands_on(threads):
    stats = after(Dataset.range(100).repeat(3).skip(20).filter(is_even).batch(8))
    assert counts(stats)[2:] == [("skip", 280), ("filter(is_even)", 140), ("batch(8)", 18)]


def test_stages_are_counted_across_passes_and_branches():
    zipped = Dataset.zip(Dataset.range(4).repeat(3), Dataset.range(12))
    expected = [("range", 12), ("repeat", 12), ("range", 12), ("zip", 12), ("prefetch", 12)]
    assert counts(after(zipped)) == expected


def test_inner_data_sets_count_towards_the_stage_that_reads_them():
    flat = Dataset.range(5).flat_map(lambda n: Dataset.range(n).filter(is_even).repeat(2))
    assert dict(counts(after(flat)))["interleave"] == len(outcomes(flat)) == 12


def test_iterators_of_one_data_set_count_apart():
    dataset = failing(3).concatenate(Dataset.range(2))
    unused = iter(dataset)
    assert counts(after(dataset)) == counts(after(dataset))
    assert {elements for _, elements in counts(unused.stats())} == {0}
    assert unused.stats().verdict == "Too little has run to name a slow stage."


def test_the_slow_stage_is_named_and_not_those_that_wait_for_it(threads):
    stats = after(Dataset.range(20).map(napping, 2).shuffle(4).batch(2))
    busy = {stage.name: stage.busy_seconds for stage in stats.stages}
    assert busy.pop("map(napping)") > max(0.15, sum(busy.values()))
    assert 0 < stats.waited_seconds <= stats.elapsed_seconds
    assert stats.verdict.startswith("The slowest stage is map(napping), with ")


def test_a_consumer_that_hardly_waits_is_told_so():
    iterator = iter(Dataset.range(5))
    next(iterator)
    time.sleep(25 * iterator.stats().waited_seconds)
    assert iterator.stats().verdict.startswith("The pipeline keeps up")


def test_buffers_show_their_memory():
    rows = Dataset.range(1000).map(lambda n: fl.fill([1250], n))
    peaks = {each.name: each.peak_bytes for each in after(rows.cache().shuffle(200)).stages}
    np.testing.assert_allclose(peaks["cache"], 10e6, rtol=0.1)
    assert 2e6 <= peaks["shuffle"] <= 11e6
    assert peaks["range"] == 0 < peaks["map(<lambda>)"]


def test_it_prints_as_a_table():
    stats = after(Dataset.range(12_000).batch(4))
    header, source, batch, wait, verdict = str(stats).splitlines()
    assert header.split() == ["stage", "elements", "busy", "peak", "memory"]
    assert source.split()[:2] == ["range", "12,000"] and batch.split()[:2] == ["batch(4)", "3,000"]
    assert len(header) == len(source) == len(batch)
    assert wait.startswith("Waited ") and verdict == stats.verdict


def test_another_thread_may_ask_while_the_consumer_is_stuck():
    entered, released = threading.Event(), threading.Event()

    def stuck():
        yield 1
        entered.set()
        released.wait()

    iterator = iter(Dataset.from_generator(stuck, fl.int64))
    next(iterator)
    consumer = threading.Thread(target=list, args=[iterator])
    consumer.start()
    entered.wait()
    try:
        assert counts(iterator.stats()) == [("generator", 1), ("prefetch", 1)]
    finally:
        released.set()
        consumer.join()


def line_of(function, text):
    lines, first = inspect.getsourcelines(function)
    return first + next(at for at, line in enumerate(lines) if text in line)


def functions_after_a_while(dataset, name, operation):
    """Runs until that operation of that function has been sampled often.

    The function's total would not do, since one stall can give all of it to another operation.
    """
    iterator = iter(dataset.repeat())
    for _ in range(100_000):
        next(iterator)
        stats = iterator.stats()
        functions = {each.name: each for stage in stats.stages for each in stage.functions}
        operations = functions[name].operations if name in functions else ()
        if any(each.name == operation and each.busy_seconds >= 0.05 for each in operations):
            return stats, functions
    raise AssertionError(f"{name} was given no time.")


def ramp(number):
    return fl.range(30_000, dtype=fl.float32) * fl.cast(number, fl.float32)


def in_order(values):
    return fl.sort(fl.sin(values))


def plainly(values):
    return in_order(values)


def in_a_branch(values):
    return fl.cond(values[1] >= 0, lambda: in_order(values), lambda: values)


def in_a_loop(values):
    turns = fl.size(values) // 30_000 + fl.cast(values[0], fl.int32)
    while turns > 0:
        values = in_order(values)
        turns -= 1
    return values


def in_map_fn(values):
    return fl.map_fn(in_order, fl.reshape(values, [3, -1]))


@pytest.mark.parametrize("function", [plainly, in_a_branch, in_a_loop, in_map_fn])
def test_time_goes_to_functions_and_their_lines(function):
    dataset = Dataset.range(1, 9).map(ramp).map(function).batch(2)
    stats, functions = functions_after_a_while(dataset, function.__name__, "sort")
    own = functions[function.__name__]
    assert (own.filename, own.line) == (__file__, line_of(function, "def "))
    assert ("sort", line_of(in_order, "sort")) in [(x.name, x.line) for x in own.operations]
    assert own.busy_seconds == pytest.approx(sum(x.busy_seconds for x in own.operations))
    assert own.busy_seconds <= max(each.busy_seconds for each in stats.stages) + 1e-9
    assert f"test_stats.py:{own.line}\n" in str(stats)


def decoded(file):
    return fl.io.decode_jpeg(file, 3)


def enlarged(image):
    return fl.image.resize(image, [400, 400]) / 255


@pytest.mark.parametrize(
    ("function", "name"), [(decoded, "decode_image"), (enlarged, "resize_image")]
)
def test_the_steps_of_a_fused_chain_go_to_their_own_functions(function, name):
    file = saved(noise(200, 200, 3), "JPEG")
    dataset = Dataset.from_tensor_slices([file] * 4).map(decoded).map(enlarged)
    assert "fused[decode, resize, divide]" in dataset.explain()
    _, functions = functions_after_a_while(dataset, function.__name__, name)
    operations = functions[function.__name__].operations
    assert (name, line_of(function, "return")) in [(x.name, x.line) for x in operations]


def test_two_lambdas_are_told_apart():
    dataset = Dataset.range(1, 9).map(ramp).map(lambda x: in_order(x))
    dataset = dataset.map(lambda x: in_order(x))
    iterator = iter(dataset.repeat().take(100_000))
    for _ in iterator:
        functions = (each for stage in iterator.stats().stages for each in stage.functions)
        lines = {each.line for each in functions if each.name == "<lambda>"}
        if len(lines) > 1:
            break
    first = line_of(test_two_lambdas_are_told_apart, "lambda x")
    assert lines == {first, first + 1}


def sleepy(number):
    time.sleep(0.01 * float(number.numpy() >= 0))
    return number


@pytest.mark.filterwarnings("ignore::feedline.errors.PerformanceWarning")
@pytest.mark.parametrize(("function", "text"), [(sleepy, "def "), (napping, "numpy_function")])
def test_functions_that_run_in_python_are_timed(function, text):
    dataset = Dataset.range(4).map(function)
    _, functions = functions_after_a_while(dataset, function.__name__, "runs in Python")
    operations = functions[function.__name__].operations
    assert ("runs in Python", line_of(function, text)) in [(x.name, x.line) for x in operations]
