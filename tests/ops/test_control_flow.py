import pickle
import threading
import warnings

import numpy as np
import pytest
import tensorflow as tf
from support.compare import assert_same, fails_like_tf, in_python, same_as_tf

import feedline as fl

VECTORS = [(np.array(values, np.int32),) for values in ([3, 1, 4], [2], [0, 7, 5, 2, 6])]
NUMBERS = [(np.int32(number),) for number in (0, 1, 2, 7, -1)]


def both_ways(source, function):
    """The elements, which must be the same traced and in Python."""
    fl.random.set_seed(1)
    traced = list(source().map(function))
    fl.random.set_seed(1)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", fl.errors.PerformanceWarning)
        assert_same(list(source().map(in_python(function))), traced)
    return traced


@pytest.mark.parametrize(
    "function",
    [
        lambda m, n: m.cond(n > 1, lambda: n * 2, lambda: n - 1),
        lambda m, n: m.cond(n > 1, lambda: {"a": m.range(n)}, lambda: {"a": m.zeros([2], m.int32)}),
        lambda m, n: m.cond(n > 0, lambda: 10 // n, lambda: m.constant(0)),
        lambda m, n: m.case([(n > 5, lambda: n), (n > 0, lambda: -n)], lambda: n + 100),
        lambda m, n: m.case([(n > 5, lambda: n), (n < 1, lambda: -n)], lambda: n + 9, True),
        lambda m, n: m.switch_case(n, [lambda: n + 10, lambda: n + 20]),
        lambda m, n: m.switch_case(n, {1: lambda: n + 1, 0: lambda: n + 2}, lambda: n * 3),
        lambda m, n: m.while_loop(lambda i, s: i < n, lambda i, s: (i + 1, s + i), (0 * n, n)),
        lambda m, n: m.while_loop(
            lambda i, s: True,
            lambda i, s: (i + 1, s + "x"),
            (n, m.constant("")),
            maximum_iterations=n,
        ),
        lambda m, n: m.while_loop(
            lambda i, d: i < n,
            lambda i, d: (i + 1, {"v": m.concat([d["v"], [i]], 0)}),
            (m.constant(0), {"v": m.zeros([0], m.int32)}),
            (m.TensorShape([]), {"v": m.TensorShape([None])}),
        ),
    ],
)
def test_branches_and_loops(function):
    same_as_tf(function, *NUMBERS)


@pytest.mark.parametrize(
    "function",
    [
        lambda m, v: m.map_fn(lambda x: x * x + v[0], v),
        lambda m, v: m.map_fn(lambda x: m.cond(x > 2, lambda: x, lambda: -x), v),
        lambda m, v: m.map_fn(lambda i: m.map_fn(lambda j: i * j, v), v),
        lambda m, v: m.map_fn(lambda p: p[0] - p[1], (v, v * 3), fn_output_signature=m.int32),
        lambda m, v: m.map_fn(
            lambda x: {"big": x > 2, "text": m.fill([2], "a")},
            v,
            fn_output_signature={"big": m.bool, "text": m.string},
        ),
        lambda m, v: m.vectorized_map(lambda x: (m.cast(x, m.float32), x + 1), v),
        lambda m, v: m.scan(lambda total, x: total + x, v),
        lambda m, v: m.scan(lambda total, x: total * 2 + x, v, reverse=True),
        lambda m, v: m.scan(lambda s, x: (s[1], s[0] + x), v, (m.constant(0), m.constant(1))),
        lambda m, v: m.scan(lambda s, x: s + x, v, m.zeros([2], m.int32), reverse=True),
        lambda m, v: m.foldl(lambda total, x: total * 10 + x, v),
        lambda m, v: m.foldr(lambda total, x: total * 10 + x, v, m.constant(9)),
    ],
)
def test_functions_over_slices(function):
    same_as_tf(function, *VECTORS)


def test_map_fn_over_ragged_rows():
    def function(m, v):
        spec = m.RaggedTensorSpec([None], m.int32, ragged_rank=0)
        rows = m.map_fn(m.range, v, fn_output_signature=spec)
        sums = m.map_fn(m.reduce_sum, rows, fn_output_signature=m.int32)
        nested = m.map_fn(
            lambda _: rows, v, fn_output_signature=m.RaggedTensorSpec([None, None], m.int32)
        )
        return rows, sums, m.map_fn(lambda row: row * 2, rows), nested

    same_as_tf(function, *VECTORS, static_shapes=False)


def test_no_slices_give_an_empty_result_of_the_right_rank():
    def function(n):
        values = fl.range(n)
        return (
            fl.map_fn(lambda x: fl.stack([x, x]), values),
            fl.scan(lambda state, x: state + x, values, fl.zeros([3], fl.int64)),
        )

    results = both_ways(lambda: fl.data.Dataset.from_tensor_slices(np.array([0, 2, 0])), function)
    assert [(a.shape, b.shape) for a, b in results[:2]] == [((0, 2), (0, 3)), ((2, 2), (2, 3))]


def test_map_fn_reads_a_large_value_of_its_own_element_and_runs_many_slices():
    table = np.arange(15000).reshape(3, 5000)
    dataset = fl.data.Dataset.from_tensor_slices(table)
    results = dataset.map(lambda row: fl.map_fn(lambda x: x - row[0], row))
    assert_same(list(results), [np.arange(5000)] * 3)


def test_tensor_array():
    def function(m, v):
        array = m.TensorArray(m.int32, 0, dynamic_size=True, clear_after_read=False).unstack(v)
        longer = array.write(array.size(), 9)
        gaps = m.TensorArray(m.int32, 3, element_shape=[2]).scatter([2], [[v[0], 1]])
        pieces = m.TensorArray(m.int32, 2, infer_shape=False).split(v, [1, m.size(v) - 1])
        texts = m.TensorArray(m.string, 2).write(1, "b").write(0, "a")
        results = longer.stack(), longer.read(1), longer.gather([1, 0]), longer.size()
        return *results, gaps.stack(), pieces.concat(), texts.stack()

    same_as_tf(function, *VECTORS)


def test_packing_with_arrays_in_branches_in_a_loop():
    def pack(m, lengths):
        def step(i, row, rows):
            piece = m.fill([lengths[i]], i + 1)

            def padded():
                return m.concat([row, m.zeros([8 - m.size(row)], m.int32)], 0)

            row, rows = m.cond(
                m.size(row) + lengths[i] > 8,
                lambda: (row[:0], {"x": rows["x"].write(rows["x"].size(), padded())}),
                lambda: (row, rows),
            )
            return i + 1, m.concat([row, piece], 0), rows

        rows = {"x": m.TensorArray(m.int32, 0, dynamic_size=True, element_shape=[8])}
        _, row, rows = m.while_loop(
            lambda *_: True,
            step,
            (m.constant(0), m.zeros([0], m.int32), rows),
            (m.TensorShape([]), m.TensorShape([None]), {"x": m.TensorShape(None)}),
            maximum_iterations=m.size(lengths),
        )
        return row, rows["x"].stack()

    same_as_tf(pack, *VECTORS)


def test_a_write_in_a_function_leaves_the_original_alone():
    def function(n):
        first = fl.TensorArray(fl.int64, 1).write(0, n)
        return first.write(0, n + 1).read(0), first.read(0)

    assert both_ways(lambda: fl.data.Dataset.range(2), function) == [(1, 0), (2, 1)]


def test_a_long_loop_neither_copies_its_array_nor_overflows_the_stack():
    def function(n):
        def step(i, text, array):
            text, array = fl.cond(
                (i + n) % 2 == 0,
                lambda: (text, array.write(array.size(), i)),
                lambda: (text, array),
            )
            return i + 1, fl.where(i < 0, "never", text), array

        start = (0 * n, fl.constant("kept"), fl.TensorArray(fl.int64, 0, dynamic_size=True))
        _, text, array = fl.while_loop(lambda i, *_: i < 150_000, step, start)
        return text, array.stack()

    for first, (text, values) in enumerate(fl.data.Dataset.range(2).map(function)):
        assert text == b"kept"
        assert_same(values, np.arange(first, 150_000, 2))


@pytest.mark.parametrize(
    "function",
    [
        lambda m, v: m.cond(v > 0, lambda: v, lambda: v),
        lambda m, v: m.cond(v[0] > 0, lambda: v),
        lambda m, v: m.switch_case(v[0], {0: lambda: v, 2: lambda: v}),
        lambda m, v: m.while_loop(lambda a, b: a < 5, lambda a, b: (a + 1,), (v[0], v)),
        lambda m, v: m.map_fn(lambda x: x, v[0]),
        lambda m, v: m.map_fn(lambda x: m.cast(x, m.float32), v),
        lambda m, v: m.map_fn(m.range, v),
        lambda m, v: m.map_fn(lambda p: p[0], (v, v[: v[1]]), m.int32),
        lambda m, v: m.TensorArray(m.int32, 2).write(v[0], 1).stack(),
        lambda m, v: m.TensorArray(m.int32, 2).write(0, 1).read(v[0]),
        lambda m, v: m.TensorArray(m.int32, 2).write(0, v).write(1, v[: v[1]]).stack(),
        lambda m, v: m.TensorArray(m.float32, 2).write(0, v).stack(),
    ],
)
def test_refusals(function):
    fails_like_tf(function, np.array([3, 1, 4], np.int32))


@pytest.mark.parametrize("m", [tf, fl])
def test_an_exclusive_case_refuses_two_true_predicates(m):
    def choose(n):
        return m.case([(n > 0, lambda: n), (n > 1, lambda: -n)], lambda: n, exclusive=True)

    iterator = iter(m.data.Dataset.range(1, 3).map(choose))
    assert next(iterator) == 1
    with pytest.raises(m.errors.InvalidArgumentError):
        next(iterator)


@pytest.mark.parametrize(
    ("function", "error"),
    [
        (lambda n: fl.cond(n > 0, lambda: n, lambda: "text"), TypeError),
        (lambda n: fl.cond(n > 0, lambda: (n, n), lambda: n), TypeError),
        (
            lambda n: fl.while_loop(lambda i: i < 3, lambda i: [fl.cast(i, fl.int32)], [n]),
            TypeError,
        ),
        (lambda n: fl.while_loop(lambda d: False, lambda d: [{"b": n}], [{"a": n}]), TypeError),
        (lambda n: fl.while_loop(lambda i: False, lambda i: [i[None]], [n], [[]]), ValueError),
    ],
)
def test_mistakes_raise_when_map_is_called(function, error):
    with pytest.raises(error):
        fl.data.Dataset.range(3).map(function)


def test_a_variable_may_grow_without_an_invariant():
    def function(n):
        return fl.while_loop(lambda v: fl.size(v) < 4, lambda v: [fl.concat([v, v], 0)], [n[None]])

    dataset = fl.data.Dataset.range(1, 2).map(function)
    assert dataset.element_spec[0].shape == [None]
    assert_same(list(dataset), [(np.ones(4, np.int64),)])


def test_each_iteration_and_slice_draws_afresh(threads):
    def draw():
        return fl.random.uniform([], 0, 2**62, fl.int64)

    def function(n):
        before = draw()
        looped = fl.scan(lambda state, x: draw(), fl.range(n + 1), before)
        sliced = fl.map_fn(lambda x: fl.cond(x > 0, draw, draw), fl.range(n + 1))
        return fl.concat([[before], looped, sliced, [draw()]], 0)

    values = np.concatenate(both_ways(lambda: fl.data.Dataset.range(6), function))
    assert len(set(values.tolist())) == len(values) == 54


def test_a_failure_in_a_loop_is_its_own_elements():
    def function(n):
        return fl.while_loop(lambda i, s: i < n, lambda i, s: (i + 1, 6 // (2 - i)), (0 * n, n))[1]

    iterator = iter(fl.data.Dataset.from_tensor_slices([1, 3, 2]).map(function))
    assert next(iterator) == 3
    with pytest.raises(fl.errors.InvalidArgumentError):
        next(iterator)
    assert list(iterator) == [6]


def test_dropping_the_iterator_ends_an_endless_loop():
    def function(n):
        return fl.while_loop(lambda i: n >= 5, lambda i: [i + 1], [n])

    def consume():
        numbers = fl.data.Dataset.range(10).batch(5).map(lambda batch: function(batch[0]))
        assert next(iter(numbers)) == (0,)
        finished.set()

    finished = threading.Event()
    threading.Thread(target=consume, daemon=True).start()
    assert finished.wait(60)


def test_programs_with_loops_are_pickled():
    dataset = fl.data.Dataset.range(1, 4).map(
        lambda n: fl.scan(lambda a, b: a + b, fl.map_fn(lambda x: x + n, fl.range(n)))
    )
    assert_same(list(pickle.loads(pickle.dumps(dataset))), list(dataset))


@pytest.mark.parametrize(
    ("check", "passes", "fails"),
    [
        (lambda d, x: d.Assert(x[0] > 1, ["first", x]), [2.0], [1.0]),
        (lambda d, x: d.assert_equal(x, 2.0, "note"), [2.0, 2.0], [2.0, 3.0]),
        (lambda d, x: d.assert_none_equal(x, 2.0), [], [1.0, 2.0]),
        (lambda d, x: d.assert_less(x, 2.0), [1.0], [2.0]),
        (lambda d, x: d.assert_less_equal(x, 2.0), [2.0], [2.5]),
        (lambda d, x: d.assert_greater(x, 2.0), [3.0], [2.0]),
        (lambda d, x: d.assert_greater_equal(x, 2.0), [2.0], [1.0]),
        (lambda d, x: d.assert_positive(x), [1.0], [0.0]),
        (lambda d, x: d.assert_non_negative(x), [0.0], [-1.0]),
        (lambda d, x: d.assert_negative(x), [-1.0], [0.0]),
        (lambda d, x: d.assert_non_positive(x), [0.0], [1.0]),
        (lambda d, x: d.assert_near(x, 1.0), [1.000001], [1.00001]),
        (lambda d, x: d.check_numerics(x, "x"), [1.0], [np.inf]),
        (lambda d, x: d.assert_all_finite(x, "x"), [1.0], [np.nan]),
        (lambda d, x: d.assert_rank(x, 1), [1.0], [[1.0]]),
        (lambda d, x: d.assert_rank_at_least(x, 1), [[1.0]], 1.0),
        (lambda d, x: d.assert_rank_in(x, (0, 2)), 1.0, [1.0]),
        (lambda d, x: d.assert_scalar(x), 1.0, [1.0]),
        (lambda d, x: d.assert_shapes([(x, ("N", "N"))]), [[1.0]], [[1.0, 2.0]]),
        (lambda d, x: d.assert_shapes([(x, (..., 2))]), [[1.0, 2.0]], [1.0]),
    ],
)
def test_an_assertion_runs_although_its_result_is_dropped(check, passes, fails):
    def function(m, x):
        check(m.debugging, x)
        return m.constant(1)

    same_as_tf(function, (np.float32(passes),))
    fails_like_tf(function, np.float32(fails))


def test_an_assertion_shows_the_values_of_the_element_that_fails():
    def function(n):
        with fl.control_dependencies([fl.debugging.assert_less([0, n], fl.cast(2, n.dtype), "é")]):
            return n

    iterator = iter(fl.data.Dataset.from_tensor_slices([1, 5, 0]).map(function))
    assert next(iterator) == 1
    with pytest.raises(fl.errors.InvalidArgumentError, match=r"é .*\[0 5\].* 2 .*index \[1\]"):
        next(iterator)
    assert list(iterator) == [0]


def test_checks_of_types():
    fl.debugging.assert_integer(1)
    fl.debugging.assert_type(1.0, fl.float32)
    for check, arguments in [
        (fl.debugging.assert_integer, [1.0]),
        (fl.debugging.assert_type, [1, fl.int64]),
        (fl.debugging.assert_proper_iterable, ["text"]),
    ]:
        with pytest.raises(TypeError):
            check(*arguments)
    values = [fl.constant(1), fl.constant("a"), fl.constant(True), 1]
    assert list(map(fl.debugging.is_numeric_tensor, values)) == [True, False, False, False]


def test_print_writes_for_each_element_what_tensorflow_does(tmp_path):
    def run(m):
        def function(n):
            stream = f"file://{tmp_path / m.__name__}"
            matrix = m.reshape(m.range(4), [2, 2])
            m.print(
                "n:", n, m.range(n * 9), {"k": n}, matrix, m.constant(["a"]), output_stream=stream
            )
            return n

        list(m.data.Dataset.range(2).map(function))
        return (tmp_path / m.__name__).read_text()

    assert run(fl) == run(tf)
