"""Cases for test_stream_protocol.py, of the stages that have no test file of their own."""

import numpy as np
from support.records import framed, save

import feedline as fl
from feedline import _core

Dataset = fl.data.Dataset


def numbers(count=101):
    return Dataset.range(count)


def with_bad_elements():
    texts = [b"bad" if number % 9 == 4 else b"%d" % number for number in range(101)]
    return Dataset.from_tensor_slices(texts).map(lambda text: fl.strings.to_number(text, fl.int64))


def drawing(dataset):
    return dataset.map(lambda _: fl.random.uniform([], seed=3))


def records(folder):
    texts = [b"%d" % number for number in range(40)]
    files = [save(folder / "a", framed(texts)), save(folder / "cut", framed(texts)[:-3])]
    return fl.data.TFRecordDataset(files * 2)


def of_each(function):
    return numbers(3).flat_map(lambda start: function(Dataset.range(start, 90)))


def core_range():
    return _core.Plan("range", {"start": 0, "stop": 200, "step": 1}, [])


def join_bytes(_):
    texts = np.array([b"%03d" % number for number in range(400)], object)
    return _core.Plan("join_bytes", {"bytes": 11}, [_core.Plan("slices", {"tensors": [texts]}, [])])


def mixture(**settings):
    choices = numbers(150).map(lambda number: number * number % 3)
    return Dataset.choose_from_datasets([numbers(), numbers(40)], choices, **settings)


STAGE_CASES = {
    "assert_cardinality": lambda _: numbers().apply(fl.data.experimental.assert_cardinality(101)),
    "cache: in memory": lambda _: with_bad_elements().cache(),
    "cache: in a file": lambda folder: numbers().cache(str(folder / "cache")),
    "choose": lambda _: mixture(stop_on_empty_dataset=False),
    "choose: until one is empty": lambda _: mixture(stop_on_empty_dataset=True),
    "concatenate": lambda _: numbers(9).concatenate(numbers(0)).concatenate(with_bad_elements()),
    "shard: distribute, pad": lambda _: numbers(200).distribute(2, 3),
    "shard: distribute, drop": lambda _: numbers(200).distribute(0, 3, remainder="drop"),
    "shard: distribute, keep": lambda _: numbers(200).distribute(1, 3, remainder="keep"),
    "shard: distribute, many ranks": lambda _: numbers(700).distribute(9, 11),
    "shard: distribute, batches": lambda _: numbers(200).batch(4).distribute(2, 3),
    "fixed_length_records": lambda folder: fl.data.FixedLengthRecordDataset(
        save(folder / "a", bytes(range(200))), 2
    ),
    "from_tensors": lambda _: Dataset.from_tensors(7).repeat(3),
    "from_value": lambda _: numbers(200).window(70).flat_map(lambda window: window.skip(1)),
    "generator": lambda _: Dataset.from_generator(
        lambda: range(70), output_signature=fl.TensorSpec([], fl.int64)
    ),
    "global_shuffle": lambda _: with_bad_elements().global_shuffle(seed=1),
    "group": lambda _: numbers(300).group_by_window(
        lambda number: number % 5, lambda _, group: group.batch(4), 4
    ),
    "ignore_errors": lambda _: with_bad_elements().ignore_errors(),
    "inlined": lambda _: _core.Plan("inlined", {}, [core_range()]),
    "interleave": lambda _: numbers(17).interleave(Dataset.range, 3, 2),
    "join_bytes": join_bytes,
    "lines": lambda folder: fl.data.TextLineDataset(
        save(folder / "a", b"".join(b"%d\n" % number for number in range(70)))
    ),
    "number": lambda _: drawing(numbers()).shuffle(5, seed=1),
    "random": lambda _: Dataset.random(seed=1).take(70),
    "range": lambda _: numbers(),
    "records": records,
    "repeat": lambda _: numbers(11).shuffle(4, seed=1).repeat(9),
    "require_good": lambda _: with_bad_elements().concatenate(numbers()).ignore_errors(),
    "scan": lambda _: with_bad_elements().scan(np.int64(0), lambda total, x: (total + x, total)),
    "shard": lambda _: numbers(300).shard(3, 1),
    "shuffle": lambda _: with_bad_elements().cache().shuffle(10, seed=1),
    "shuffle: without end": lambda _: numbers(11).repeat().shuffle(4, seed=1).take(70),
    "skip": lambda _: numbers().skip(20),
    "slices": lambda _: Dataset.from_tensor_slices(np.arange(70)),
    "take": lambda _: numbers().take(70),
    "shard: of a worker": lambda _: _core.Plan(
        "shard", {"index": 1, "num_shards": 3, "group": 4, "costly": True}, [core_range()]
    ),
    "take_while": lambda _: with_bad_elements().take_while(lambda number: number < 80),
    "throw_refused": lambda _: with_bad_elements().take(70).ignore_errors(),
    "unbatch": lambda _: numbers(15).map(fl.range).unbatch(),
    "unique": lambda _: numbers(300).map(lambda number: number * number % 149).unique(),
    "window": lambda _: numbers(300).window(3, 4, 2).flat_map(lambda window: window.batch(3)),
    "work: map": lambda _: with_bad_elements().cache(),
    "work: filter": lambda _: with_bad_elements().filter(lambda number: number % 3 > 0).cache(),
    "work: batch": lambda _: numbers(200).map(lambda number: number + 1).batch(3).cache(),
    "work: in a function": lambda _: of_each(lambda dataset: dataset.batch(2).cache()),
    "zip": lambda _: Dataset.zip(with_bad_elements(), numbers(90)),
}
