"""Data and file names do not act on the terminal."""

import traceback

import pytest
from support.pipelines import Dataset

import feedline as fl

TITLE = "\x1b]0;title\x07\x9b\u202e"


def assert_escaped(text):
    assert "title" in text
    assert not set(text) & set("\x1b\x07\x9b\u202e")


def raising(_):
    raise KeyError("mine")


FAILURES = {
    "assertion": lambda _: fl.Assert(False, [fl.constant(TITLE)]),
    "number": lambda _: fl.strings.to_number(TITLE),
    "csv": lambda _: fl.io.decode_csv(TITLE, [0]),
    "pattern": lambda folder: fl.data.TFRecordDataset(folder / f"{TITLE}*not"),
    "missing file": lambda folder: list(fl.data.TFRecordDataset(folder / f"{TITLE}-not")),
    "keys": lambda folder: list(fl.read(folder, {"id": fl.io.FixedLenFeature([], fl.int64)})),
    "note": lambda folder: list(
        fl.data.TFRecordDataset(folder).map(lambda x: fl.numpy_function(raising, [x], fl.int64))
    ),
}


@pytest.mark.parametrize("fail", FAILURES.values(), ids=FAILURES)
def test_errors(tmp_path, fail):
    fl.io.write(tmp_path / TITLE, {TITLE: [1]})
    with pytest.raises((fl.errors.OpError, KeyError)) as caught:
        fail(tmp_path)
    assert_escaped("".join(traceback.format_exception_only(caught.value)))


def test_losses(caplog):
    numbers = Dataset.from_tensor_slices(["1", TITLE]).map(fl.strings.to_number)
    iterator = iter(numbers.ignore_errors(True))
    assert list(iterator) == [1]
    for text in (
        caplog.text,
        str(iterator.skipped[0]),
        repr(iterator.skipped),
    ):
        assert_escaped(text)


def test_print_keeps_only_tabs_and_line_feeds(capsys, tmp_path):
    text = fl.constant(f"{TITLE}\té\n")
    fl.print(text)
    fl.print(text, output_stream=f"file://{tmp_path}/log", end="")
    assert_escaped(shown := capsys.readouterr().err)
    assert shown.endswith("\té\n\n")
    assert (tmp_path / "log").read_bytes() == text.numpy()
