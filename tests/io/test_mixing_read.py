"""What `read` gives is mixed with what a `map` gives."""

import pytest

import feedline as fl
from feedline.data import Dataset

STORED, MAPPED = [[1, 2, 3], [4]], [[0], [0, 1]]
MIXTURES = {
    "concatenate": lambda a, b: a.concatenate(b),
    "sample": lambda *both: Dataset.sample_from_datasets(both, seed=1),
    "choose": lambda *both: Dataset.choose_from_datasets(both, Dataset.range(2).repeat(), False),
    "interleave": lambda *both: Dataset.from_tensor_slices(list(both)).interleave(lambda x: x, 2),
}


@pytest.fixture
def corpora(tmp_path):
    stored = fl.read(fl.io.write(tmp_path / "web", [{"tokens": row} for row in STORED]))
    return stored, Dataset.range(1, 3).map(lambda n: {"tokens": fl.range(n)})


def rows_of(batches):
    return sorted(row for batch in batches for row in batch["tokens"].to_list())


@pytest.mark.parametrize("name", MIXTURES)
@pytest.mark.parametrize("step", [1, -1])
def test_rows(corpora, name, step):
    mixed = MIXTURES[name](*corpora[::step])
    assert rows_of(mixed.batch(3)) == sorted(STORED + MAPPED)
    assert next(iter(mixed.padded_batch(4)))["tokens"].shape == (4, 3)


@pytest.mark.parametrize("name", ["concatenate", "sample", "choose"])
def test_batches(corpora, name):
    stored, mapped = corpora
    for batches in (mapped.ragged_batch(2), mapped.batch(1)):
        assert rows_of(MIXTURES[name](stored.batch(2), batches)) == sorted(STORED + MAPPED)


def test_zip(corpora):
    pairs = [[part["tokens"].tolist() for part in pair] for pair in Dataset.zip(*corpora)]
    assert pairs == [list(pair) for pair in zip(STORED, MAPPED, strict=True)]


def test_other_dtypes_are_still_refused(corpora):
    with pytest.raises(TypeError, match="differ in more than shape"):
        corpora[0].concatenate(Dataset.from_tensors({"tokens": [0.5]}))
