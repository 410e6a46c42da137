"""What the functions of `compat.v1` mean, inside a pipeline and in a session."""

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings, strategies as st
from support.compare import assert_same, fails_like_tf, in_python, same_as_tf
from support.v1_calls import CALLS, GRAPH_CALLS, INTEGERS
from tensorflow.python.ops import lookup_ops

import feedline as fl

v1, tf1 = fl.compat.v1, tf.compat.v1


@pytest.mark.parametrize("name", CALLS)
def test_inside_a_pipeline(name):
    call, value = CALLS[name]
    same_as_tf(lambda m, x: call(m.compat.v1, x), (value,), rtol=1e-5, atol=1e-3)


def in_session(m, call, value):
    with m.Graph().as_default(), m.Session() as session:
        fed = m.placeholder(m.constant(value).dtype, np.shape(value))
        results = session.run(call(m, fed), {fed: value})
    return tf.nest.map_structure(
        lambda x: [x.flat_values, x.row_splits] if hasattr(x, "row_splits") else x, results
    )


@pytest.mark.parametrize("name", [*CALLS, *GRAPH_CALLS])
def test_in_a_session(name, request):
    tf1.disable_control_flow_v2()
    request.addfinalizer(tf1.enable_control_flow_v2)
    call, value = {**CALLS, **GRAPH_CALLS}[name]
    assert_same(in_session(v1, call, value), in_session(tf1, call, value), rtol=1e-5, atol=1e-3)


@pytest.mark.parametrize(
    "call",
    [
        lambda m, x: m.reduce_sum(x, axis=0, reduction_indices=1),
        lambda m, x: m.reduce_sum(x, keepdims=True, keep_dims=True),
        lambda m, x: m.expand_dims(x),
        lambda m, x: m.cond(True, lambda: x, lambda: x, fn1=lambda: x),
        lambda m, x: m.where(x[0] > 0, x, x),
        lambda m, x: m.where(x > 0, x, 0),
        lambda m, x: m.where(x[:1] > 0, x, x),
        lambda m, x: m.constant([1, 2, 3], shape=[2]),
        lambda m, x: m.sparse_to_dense(x[1], [4], 1),
        lambda m, x: m.string_split("a scalar"),
        lambda m, x: m.strings.split(["a"], result_type="Tensor"),
        lambda m, x: m.image.resize_bilinear(x[..., None], [2, 2]),
        lambda m, x: m.image.resize_bilinear(x[None, ..., None], [2, 2], True, None, True),
        lambda m, x: m.image.resize_images(x[..., None], [2, 2], "lanczos3"),
    ],
)
def test_refusals(call):
    fails_like_tf(lambda m, x: call(m.compat.v1, x), INTEGERS)


def test_verify_shape():
    for m in (v1, tf1):
        with m.Graph().as_default(), pytest.raises(TypeError):
            m.constant([1, 2], shape=[1, 2], verify_shape=True)


TEXTS = st.lists(st.sampled_from([b"a", b" ", b",", b"\xc3", b"\0"]), max_size=6).map(b"".join)


@settings(max_examples=100)
@given(st.lists(TEXTS, max_size=3), TEXTS, st.booleans())
def test_string_split_on_any_bytes(texts, separators, skip_empty):
    results = [
        m.compat.v1.string_split(m.constant(texts, m.string), separators, skip_empty)
        for m in (fl, tf)
    ]
    assert_same(*results)


@pytest.mark.parametrize(
    ("name", "others", "good", "bad"),
    [
        ("equal", [1.0], 1, 2),
        ("none_equal", [1.0], 2, 1),
        ("less", [1.0], 0, 1),
        ("less_equal", [1.0], 1, 2),
        ("greater", [1.0], 2, 1),
        ("greater_equal", [1.0], 1, 0),
        ("near", [1.0, 0.0, 1.5], 2, 3),
        ("negative", [], -1, 0),
        ("non_positive", [], 0, 1),
        ("positive", [], 1, 0),
        ("non_negative", [], 0, -1),
        ("rank", [1], [1], 1),
        ("rank_at_least", [1], [[1]], 1),
        ("rank_in", [[0, 2]], 1, [1]),
    ],
)
@pytest.mark.parametrize("m", [v1, tf1])
def test_assertions_show_their_data(m, name, others, good, bad):
    with m.Graph().as_default(), m.Session() as session:
        x = m.placeholder(m.float32)
        check = getattr(m, f"assert_{name}")(x, *others, ["the step was", m.constant(77)], 5)
        session.run(check, {x: good})
        with pytest.raises(m.errors.InvalidArgumentError, match=r"the step was.*77"):
            session.run(check, {x: bad})


def test_print_shows_the_first_values(capfd):
    def printed(m):
        with m.Graph().as_default(), m.Session() as session:
            x = m.placeholder(m.int32, [4])
            shown = m.Print(x + 1, [x, x[0], "text"], "seen ", first_n=2)
            m.Print(x, [x], "never fetched")
            results = [session.run(shown, {x: [step, 1, 2, 3]}).tolist() for step in range(3)]
        return results, shown.shape.as_list(), capfd.readouterr().err

    assert printed(v1) == printed(tf1)


def test_one_images_size_does_not_decide_the_dtype_in_python():
    sizes = fl.data.Dataset.from_tensor_slices([4, 5])
    images = sizes.map(lambda size: fl.zeros([size, size, 1], fl.uint8))
    with pytest.warns(fl.errors.PerformanceWarning):
        resized = images.map(in_python(lambda image: v1.image.resize_images(image, [4, 4])))
    assert [image.dtype for image in resized] == [np.float32] * 2


def test_sizes_have_a_value_in_a_graph_and_in_its_functions():
    def program(m):
        def flattened(x):
            rows, columns = (size.value for size in (x + 1).get_shape())
            return m.reshape(x, [x.shape[0] * columns]), x.shape[1:][0].value, rows

        with m.Graph().as_default(), m.Session() as session:
            x = m.placeholder(m.float32, [None, 3]) + 1
            sizes = [x.get_shape()[0].value, x.shape[1].value, m.zeros([4]).shape[0].value]
            rows = m.data.Dataset.from_tensors(INTEGERS).map(flattened)
            return sizes, session.run(rows.make_one_shot_iterator().get_next())

    tf1.disable_v2_tensorshape()
    try:
        expected = program(tf1)
    finally:
        tf1.enable_v2_tensorshape()
    assert_same(program(v1), expected)


def test_random_names_are_nodes_that_a_seed_repeats():
    def draws(seed):
        with v1.Graph().as_default(), v1.Session() as session:
            v1.set_random_seed(seed)
            values = [v1.random_uniform([500], 2, 4), v1.random_normal([500], 3, 0.5)]
            return np.array([session.run(values) for _ in range(2)])

    first = draws(1)
    assert (first == draws(1)).all() and (first != draws(2)).any() and (first[0] != first[1]).any()
    np.testing.assert_allclose(first.mean(-1), 3, atol=0.1)


@pytest.mark.parametrize("m", [v1, tf1])
def test_stand_ins_leave_a_graph_working(m):
    with m.Graph().as_default(), m.Session() as session:
        with m.name_scope(None, "input", []) as scope, m.device("/cpu:0"):
            x = m.placeholder(m.float32, [1, 2, 2, 1])
            with m.variable_scope("crop", reuse=False) as inner, m.colocate_with(x):
                m.summary.image("image", x, max_outputs=1)
                m.summary.histogram("values", x)
                m.summary.scalar("mean", m.reduce_mean(x))
        summary = session.run(m.summary.merge_all(), {x: np.ones((1, 2, 2, 1))})
    assert (scope, inner.name, type(summary)) == ("input/", "crop", bytes)


def test_contrib_data_is_what_became_experimental():
    def batches(m, interleave, batch, padded):
        with m.Graph().as_default(), m.Session() as session:
            numbers = m.data.Dataset.range(5).apply(interleave(m.data.Dataset.range, 2, 2))
            pair = numbers.apply(batch(3)), numbers.map(m.range).apply(padded(4, [None]))
            shapes = [each.output_shapes.as_list() for each in pair]
            gathered = [each.make_one_shot_iterator().get_next() for each in pair]
            values = [session.run(gathered) for _ in range(2)]
            with pytest.raises(m.errors.OutOfRangeError):
                session.run(gathered[1])
            return values, str(shapes).encode()

    expected = batches(
        tf1,
        tf1.data.experimental.parallel_interleave,
        lambda size: lambda ds: ds.batch(size, True),
        lambda *arguments: lambda ds: ds.padded_batch(*arguments, drop_remainder=True),
    )
    old = v1.contrib.data
    for interleave in (old.parallel_interleave, old.sloppy_interleave):
        drops = old.batch_and_drop_remainder, old.padded_batch_and_drop_remainder
        assert_same(batches(v1, interleave, *drops), expected)
    assert old.map_and_batch is v1.data.experimental.map_and_batch


def test_vocabularies(tmp_path):
    (tmp_path / "words").write_text("the\t7\ncat\t5\n")
    path = str(tmp_path / "words")

    def looked_up(m, lookup):
        with m.Graph().as_default(), m.Session() as session:
            words, ids = m.placeholder(m.string, [None]), m.constant([1, 5], m.int64)
            pairs = lookup.KeyValueTensorInitializer(["cat"], [0.5])
            to_ids = [
                lookup.index_table_from_file(path, 3, key_column_index=0),
                lookup.index_table_from_file(
                    path, 0, 1, -4, key_column_index=0, value_column_index=1
                ),
                lookup.index_table_from_tensor(["cat", "dog"], default_value=9),
                lookup.HashTable(pairs, 0.0),
                m.lookup.StaticHashTable(pairs, 2.0),
            ]
            to_words = [
                lookup.index_to_string_table_from_file(path),
                lookup.index_to_string_table_from_tensor(["a", "b"], "?"),
            ]
            session.run(to_ids[-1].initializer)
            session.run(m.tables_initializer())
            found = [table.lookup(words) for table in to_ids] + [to_ids[0].size()]
            results = session.run(found, {words: ["cat", "the", "dog"]})
            return results, [table.lookup(ids).eval() for table in to_words]

    assert_same(looked_up(v1, v1.contrib.lookup), looked_up(tf1, lookup_ops))
