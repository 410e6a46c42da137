"""Resampling, reducing by key, tables of datasets and the dataset writer."""

import os

import numpy as np
import pytest
import tensorflow as tf
from support.compare import assert_same

import feedline as fl
from feedline.data import Dataset, experimental


@pytest.mark.parametrize("initial", [None, [0.75, 0.25]])
def test_resampling_reaches_the_target_and_repeats_nothing(initial):
    source = Dataset.range(8000).map(lambda x: (x, fl.cast(x % 4 == 0, fl.int32)))
    pairs = source.rejection_resample(lambda _, label: label, [0.4, 0.6], initial, seed=1)
    classes, (numbers, labels) = next(iter(pairs.batch(8000)))
    assert (classes == labels).all() and (np.diff(numbers) > 0).all()
    assert labels.sum() > 1950
    assert labels.mean() == pytest.approx(0.6, abs=0.03)


def test_resampling_refuses_what_is_no_distribution_or_class():
    with pytest.raises(ValueError, match="probabilities"):
        Dataset.range(3).rejection_resample(lambda x: x, [-1, 2])
    with pytest.raises(fl.errors.InvalidArgumentError):
        list(Dataset.range(3).rejection_resample(lambda x: x, [0.5, 0.5]))


def test_group_by_reducer():
    def means(m):
        reducer = m.data.experimental.Reducer(
            lambda key: (key * 0, 0),
            lambda state, pair: (state[0] + pair[1], state[1] + 1),
            lambda total, count: {"mean": total / m.cast(count, m.int64)},
        )
        grouped = m.data.experimental.group_by_reducer(lambda at, _: 2 - at % 3, reducer)
        return m.data.Dataset.range(5, 15).enumerate().apply(grouped)

    assert_same(means(fl), means(tf))


@pytest.mark.parametrize("options", [{}, {"num_oov_buckets": 5}, {"vocab_size": 2}])
def test_tables_of_datasets(options):
    def found(m):
        words = m.data.Dataset.from_tensor_slices(["a", "b", "c"])
        table = m.data.experimental.index_table_from_dataset(words, **options)
        return table.lookup(m.constant(["c", "z", "a"])), table.size()

    assert_same(found(fl), found(tf))


def test_the_writer_replaces_its_file_only_when_it_is_done(tmp_path):
    writer = experimental.TFRecordWriter(tmp_path / "words")
    writer.write(Dataset.from_tensor_slices(["1", "b"]))
    stored = fl.data.TFRecordDataset(tmp_path / "words")
    with pytest.raises(fl.errors.InvalidArgumentError):
        writer.write(stored.map(fl.strings.to_number).map(fl.as_string))
    writer.write(stored.map(fl.strings.upper))
    assert list(fl.data.TFRecordDataset(tmp_path / "words")) == [b"1", b"B"]
    assert os.listdir(tmp_path) == ["words"]


def test_an_iterator_in_a_signature():
    @fl.function(input_signature=[fl.data.IteratorSpec(fl.TensorSpec([], fl.int64))])
    def first(iterator):
        return iterator.get_next()

    assert first(iter(Dataset.range(3, 5))) == 3
    with pytest.raises(TypeError, match="does not fit"):
        first(iter(Dataset.from_tensors("a")))


@pytest.mark.parametrize(
    ("owner", "name", "advice"),
    [
        (experimental, "service", "Dataset.distribute"),
        (experimental, "SqlDataset", "from_generator"),
        (fl.strings, "unicode_script", "regex_full_match"),
        (fl.sparse, "segment_sum", "unsorted_segment_sum"),
    ],
)
def test_a_name_that_is_left_out_says_what_to_use(owner, name, advice):
    with pytest.raises(AttributeError, match=advice):
        getattr(owner, name)
