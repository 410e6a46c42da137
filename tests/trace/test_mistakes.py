"""A mistake in a function is raised at `map`, and an error at run time names its line."""

import io
import pickle
import re
import traceback
import types

import numpy as np
import pytest
from PIL import Image
from support.compare import unplanned
from support.pipelines import values

import feedline as fl

Dataset = fl.data.Dataset
Invalid = fl.errors.InvalidArgumentError


def rows():
    return Dataset.range(1, 4).map(lambda n: {"n": n, "tokens": fl.range(n)})


def in_a_rare_branch(row):
    if row["n"] > 1000:
        return row["tokenz"]
    return row["tokens"]


def lacks_a_module(row):
    import no_such_module  # noqa: F401


def assigns_an_item(row):
    row["tokens"][0] = 1


TYPOS = [
    (lambda row: row["tokenz"], KeyError, "tokenz"),
    (in_a_rare_branch, KeyError, "tokenz"),
    (lambda row: tokenz, NameError, "tokenz"),  # noqa: F821
    (lambda row: row["n"].shap, AttributeError, "'Tensor' object has no attribute 'shap'"),
    (lambda row: fl.casts(row["n"]), AttributeError, "Did you mean feedline.cast"),
    (lambda row: fl.cast(row["n"], typ=fl.int32), TypeError, "typ"),
    (assigns_an_item, TypeError, "'Tensor' object does not support item assignment"),
    (lacks_a_module, ImportError, "no_such_module"),
    (lambda row: rows().map(lambda inner: inner["tokenz"]), KeyError, "tokenz"),
]


@pytest.mark.parametrize(("function", "kind", "words"), TYPOS)
def test_a_typo_is_raised_without_reading_anything(function, kind, words):
    unread = fl.data.TFRecordDataset("missing").map(lambda _: {"n": 1, "tokens": [1, 2]})
    for method in (unread.map, lambda f: unread.filter(lambda row: f(row) is None)):
        with pytest.raises(kind, match=words):
            method(function)


@pytest.mark.parametrize(("function", "kind", "words"), [TYPOS[each] for each in (2, 4, 5, 7)])
def test_a_typo_is_raised_from_a_loop_that_no_element_enters(function, kind, words):
    def counting(row):
        turns = 0
        for _ in range(int(row["n"]) - 1000):
            turns += 1
            function(row)
        return turns

    with pytest.raises(kind, match=words):
        rows().map(counting)


def test_what_an_earlier_turn_sets_is_no_typo():
    def count(row):
        seen = types.SimpleNamespace()
        for token in row["tokens"]:
            seen.count = token + 1 if token == 0 else seen.count + 1
        return seen.count

    with pytest.warns(fl.errors.PerformanceWarning):
        assert values(rows().map(count)) == [1, 2, 3]


def forgets_to_return(row):
    if row["n"] > 1:
        return row


def changes_the_dtype(row):
    if row["n"] > 1:
        return row["n"] / 2
    return row["n"]


@pytest.mark.parametrize("function", [forgets_to_return, changes_the_dtype])
def test_branches_that_disagree_are_named_by_their_line(function):
    line = function.__code__.co_firstlineno + 1
    with pytest.raises(TypeError, match=f"part at {re.escape(__file__)}, line {line},"):
        rows().map(function)


def unassigned(row):
    total += row["n"]  # noqa: F821, F841


@pytest.mark.parametrize(
    ("function", "kind"),
    [
        (lambda row: int("ten"), ValueError),
        (lambda row: [row][1], IndexError),
        (lambda row: 1 + row.get("tokenz", None), TypeError),
        (lambda row: row["n"].numpy() + row["tokenz"], KeyError),
        (lambda row: row["n"].numpy().itme(), AttributeError),
        (unassigned, UnboundLocalError),
        (lambda row: rows().map(lambda inner: 1 / 0), ZeroDivisionError),
    ],
)
def test_what_real_elements_raise_too_is_raised_at_once(function, kind):
    for build in (rows().map, lambda f: rows().scan(0, lambda state, row: (state, f(row)))):
        with pytest.raises(kind) as caught:
            build(function)
        assert "NeedsPython" not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(
    "stage",
    [
        lambda ds: ds.padded_batch(2, padded_shapes=[None], padding_values=0),
        lambda ds: ds.ragged_batch(2),
        lambda ds: ds.sparse_batch(2, [None]),
        lambda ds: ds.bucket_by_sequence_length(fl.size, [2], [2, 2], padded_shapes=[None]),
        lambda ds: ds.group_by_window(lambda x: x[0], lambda _, group: group.batch(2), 2),
        lambda ds: ds.window(2).flat_map(lambda window: window.batch(2)),
        lambda ds: ds.unique(),
        lambda ds: ds.rebatch(2),
        lambda ds: ds.enumerate().map(lambda number, x: x + 1),
        lambda ds: Dataset.zip(ds, rows()).map(lambda x, row: x[0]),
        lambda ds: ds.apply(fl.data.experimental.pad_to_cardinality(5)),
        lambda ds: ds.apply(fl.data.experimental.dense_to_ragged_batch(2)),
        lambda ds: ds.concatenate(ds).shuffle(2).padded_batch(2, [None]),
    ],
)
def test_a_later_stage_does_not_hide_why_every_element_fails(stage):
    with pytest.warns(fl.errors.PerformanceWarning):
        failing = rows().map(lambda row: {}[row["n"].numpy()])
    with pytest.raises(KeyError):
        list(stage(failing))


def refuses_negatives(row):
    if row["n"] < 0:
        raise KeyError("negative")
    return row["n"]


def with_pillow(row):
    return Image.fromarray(fl.zeros([row["n"], 2], fl.uint8)).height


@pytest.mark.parametrize(
    "function",
    [
        lambda row: row["n"].numpy(),
        lambda row: row["tokens"].shape[0] * 1,
        lambda row: {1: 1, 2: 2, 3: 3}[row["tokens"].shape[0]],
        lambda row: (row["tokens"].shape[0] - 1).bit_length() + 1,
        lambda row: len(io.BytesIO(row["tokens"].tobytes()).read()) // 8,
        refuses_negatives,
        with_pillow,
    ],
)
def test_what_only_tracing_provokes_runs_in_python(function):
    with pytest.warns(fl.errors.PerformanceWarning):
        assert values(rows().map(function)) == [1, 2, 3]


def place(function, offset):
    line = function.__code__.co_firstlineno + offset
    return f"{function.__name__} ({__file__}, line {line})"


def messages(dataset):
    """The first error's message, with and without the planner, and after pickling."""
    for start in (iter, unplanned, lambda own: iter(pickle.loads(pickle.dumps(own)))):
        with pytest.raises(Invalid) as caught:
            list(start(dataset))
        yield str(caught.value)


def as_number(text):
    text = fl.strings.strip(text)
    return fl.strings.to_number(text)


def prepare(row):
    return as_number(row["text"])


def in_a_branch(row):
    return fl.cond(row["id"] > 0, lambda: as_number(row["text"]), lambda: 0.0)


@pytest.fixture
def stored(tmp_path):
    return fl.read(fl.io.write(tmp_path / "a", {"id": range(5), "text": list("12x45")}))


def test_an_error_names_the_record_and_the_calls(stored):
    calls = f"The operation is in {place(as_number, 2)}, called by {place(prepare, 1)}."
    for message in messages(stored.map(prepare).map(lambda x: x + 1).shuffle(5).batch(2)):
        assert "record 2" in message and message.endswith(calls)


def test_only_the_innermost_operation_is_named(stored):
    for message in messages(stored.map(in_a_branch)):
        assert message.count("The operation") == 1
        assert place(as_number, 2) in message and place(in_a_branch, 1) in message


def test_an_item_of_a_batch_is_traced_to_its_record(stored):
    batches = stored.batch(5)
    for message in messages(batches.map(prepare)):
        assert "record 2" in message and "index 2 of 5" in message
    each = batches.map(lambda b: fl.map_fn(as_number, b["text"], fn_output_signature=fl.float32))
    for message in messages(each):
        assert "record 2" in message and "Slice 2" in message
    for message in messages(batches.map(lambda batch: as_number(batch["text"][2]))):
        assert "record 0" not in message


def in_control_flow(row):
    total = 0.0
    for _ in fl.range(row["id"]):
        if row["id"] > 1 and row["id"] < 4:
            total += as_number(row["text"])
    return total


def test_converted_control_flow_adds_no_calls(stored):
    calls = f"is in {place(as_number, 2)}, called by {place(in_control_flow, 4)}."
    for message in messages(stored.map(in_control_flow)):
        assert message.endswith(calls)


def thumbnail(file, size, rows):
    image = fl.io.decode_jpeg(file, channels=3)
    image = fl.slice(image, [0, 0, 0], [rows, -1, -1])
    return fl.image.resize(image, [size, size]) / 255


@pytest.mark.parametrize(
    ("cut", "size", "rows", "line"), [(99, 4, 4, 1), (0, 4, 9, 2), (0, 0, 4, 3)]
)
def test_each_fused_step_keeps_its_line(cut, size, rows, line):
    file = fl.io.encode_jpeg(np.zeros((8, 8, 3), np.uint8)).numpy()
    dataset = Dataset.from_tensors((file[: cut or None], size, rows)).map(thumbnail)
    assert "fused[decode, crop, resize, divide]" in dataset.explain()
    for message in messages(dataset):
        assert message.endswith(f"{place(thumbnail, line)}.")


def test_lines_are_no_part_of_states_and_caches(tmp_path):
    def written_in(filename, lines):
        function = eval(compile("\n" * lines + "lambda n: 6 // (n + 1)", filename, "eval"))
        return Dataset.range(3).map(function)

    first, second = written_in("a.py", 0), written_in("b.py", 7)
    iterator, restored = iter(first), iter(second)
    next(iterator)
    restored.load_state_dict(iterator.state_dict())
    assert list(restored) == [3, 2]

    def files():
        return {path: path.stat().st_mtime_ns for path in tmp_path.iterdir()}

    assert values(first.cache(tmp_path / "cache")) == [6, 3, 2]
    before = files()
    assert values(second.cache(tmp_path / "cache")) == [6, 3, 2]
    assert files() == before


def test_a_list_of_payloads_names_the_bad_one(tmp_path):
    good = list(fl.data.TFRecordDataset(fl.io.write(tmp_path / "a", {"id": range(37)})))
    with pytest.raises(Invalid, match=r"Feature 'id'.*index 37 of 38"):
        fl.io.parse_example([*good, b""], {"id": fl.io.FixedLenFeature([], fl.int64)})


def generated(value):
    signature = {"n": fl.TensorSpec([], fl.int32), "tokens": fl.TensorSpec([2], fl.int32)}
    return Dataset.from_generator(lambda: [{"n": 1, "tokens": value}], output_signature=signature)


def with_tokens(change):
    return rows().map(lambda row: {**row, "tokens": change(row["tokens"])})


@pytest.mark.parametrize(
    "build",
    [
        lambda: rows().batch(2),
        lambda: rows().padded_batch(3, {"n": [], "tokens": [2]}),
        lambda: rows().padded_batch(3, {"n": [], "tokens": [2, 2]}),
        lambda: rows().padded_batch(3, padding_values={"n": 0, "tokens": "x"}),
        lambda: rows().map(lambda row: {**row, "n": [1, 2]}).unbatch(),
        lambda: Dataset.from_tensor_slices({"n": [1, 2], "tokens": [1]}),
        lambda: Dataset.from_tensor_slices({"n": [1, 2], "tokens": 1}),
        lambda: Dataset.from_tensor_slices({"n": [1, 2], "tokens": [[1], []]}),
        lambda: with_tokens(lambda _: object()),
        lambda: rows().concatenate(with_tokens(fl.as_string)),
        lambda: rows().scan({"tokens": 0.5}, lambda state, row: ({"tokens": row["n"]}, row)),
        lambda: generated([1]),
        lambda: generated("ab"),
    ],
)
def test_an_error_names_the_key(build):
    with pytest.raises(fl.errors.OpError, match=re.escape("['tokens']")) as caught:
        list(build())
    assert "feedline._" not in "".join(traceback.format_exception_only(caught.value))


def test_a_key_is_a_path():
    nested = rows().map(lambda row: (row["n"], {"text": {"ids": row["tokens"]}}))
    with pytest.raises(Invalid, match=re.escape("element[1]['text']['ids']: Cannot batch")):
        list(nested.batch(2))


def test_a_python_function_names_the_key():
    with pytest.warns(fl.errors.PerformanceWarning):
        changing = rows().map(lambda row: {"n": 0, "x": "a" if row["n"].numpy() > 1 else 1})
    with pytest.raises(TypeError, match=re.escape("result['x']")):
        list(changing)


def test_reduce_raises_an_unclear_exception_without_a_warning():
    with pytest.raises(IndexError):
        rows().reduce(0, lambda state, row: [state][1])
