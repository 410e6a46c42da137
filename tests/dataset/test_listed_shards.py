"""File names that reach a reader one at a time are checked as a list of them would be."""

import pytest

import feedline as fl

Dataset = fl.data.Dataset
FORMS = {
    "list": lambda names: names,
    "sorted": lambda names: sorted(names, reverse=True),
    "pair": lambda names: (names, list(range(len(names)))),
    "dict": lambda names: {"path": names},
}


def write_shards(folder, total, numbers):
    for number in numbers:
        with fl.io.TFRecordWriter(folder / f"train-{number:05}-of-{total:05}") as writer:
            writer.write(b"%d of %d" % (number, total))


def read(names):
    return list(Dataset.from_tensor_slices(names).interleave(fl.data.TFRecordDataset))


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_slices_of_a_listing_with_a_missing_shard_are_refused(tmp_path, form):
    write_shards(tmp_path, 3, [0, 2])
    with pytest.raises(fl.errors.NotFoundError, match="train-00001-of-00003 is missing"):
        Dataset.from_tensor_slices(form(fl.io.gfile.glob(tmp_path / "train-*")))


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_slices_of_a_listing_of_two_generations_are_refused(tmp_path, form):
    write_shards(tmp_path, 1, [0])
    write_shards(tmp_path, 2, [0, 1])
    with pytest.raises(fl.errors.FailedPreconditionError, match="different generations"):
        Dataset.from_tensor_slices(form(fl.io.gfile.glob(tmp_path / "train-*")))


READERS = {
    "interleave": lambda names: names.interleave(fl.data.TFRecordDataset),
    "shuffled": lambda names: names.shuffle(9).prefetch(1).flat_map(fl.data.TFRecordDataset),
    "argument": fl.data.TFRecordDataset,
}


@pytest.mark.parametrize("reader", READERS.values(), ids=READERS)
def test_two_generations_are_known_by_their_names_alone(tmp_path, reader):
    write_shards(tmp_path, 1, [0])
    write_shards(tmp_path, 2, [0, 1])
    names = Dataset.from_tensor_slices(fl.constant(sorted(map(str, tmp_path.iterdir()))))
    with pytest.raises(fl.errors.FailedPreconditionError, match="different generations"):
        reader(names)
    assert len(list(names.flat_map(Dataset.from_tensors))) == 3
    assert len(list(reader(names.skip(1)))) == 2
    assert len(list(reader(Dataset.list_files([tmp_path / "*-00001", tmp_path / "*-00002"])))) == 3


def test_shards_that_were_chosen_are_read(tmp_path):
    write_shards(tmp_path, 3, [0, 2])
    assert read(fl.io.gfile.glob(tmp_path / "train-*")[:1]) == [b"0 of 3"]
    assert read(fl.io.gfile.glob(tmp_path / "train-0000[02]-*")) == [b"0 of 3", b"2 of 3"]
    write_shards(tmp_path, 3, [1])
    assert len(read(fl.io.gfile.glob(tmp_path / "train-*"))) == 3


def test_a_queue_of_a_listing_with_a_missing_shard_is_refused(tmp_path):
    write_shards(tmp_path, 3, [0, 2])
    v1 = fl.compat.v1
    with v1.Graph().as_default(), pytest.raises(fl.errors.NotFoundError, match="is missing"):
        v1.train.string_input_producer(v1.gfile.Glob(f"{tmp_path}/train-*"))
