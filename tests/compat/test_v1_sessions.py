"""Graphs, sessions, placeholders and variables."""

import collections
import subprocess
import sys

import numpy as np
import pytest
from support.sessions import on_feedline, outcome, same_on_both

import feedline as fl
import feedline.compat.v1 as v1

Pair = collections.namedtuple("Pair", "left right")


def nested_fetches(tf):
    x = tf.placeholder(tf.float32, [None, 2], name="x")
    total = tf.reduce_sum(x) + tf.constant(1.0)
    fetches = {"a": [x * 2, (total, tf.no_op())], "b": Pair(tf.constant("text"), tf.shape(x)[1])}
    with tf.Session() as sess:
        return sess.run(fetches, {x: [[1, 2], [3, 4]]}), sess.run("x:0", {"x:0": [[5, 6]]})


def evaluation(tf):
    x = tf.placeholder(tf.int32, [])
    known = (tf.constant([1, 2]) + 1)[1]
    before = outcome(tf, known.eval)
    sess = tf.InteractiveSession()
    results = [before, known.eval(), (x + known).eval({x: 4}), tf.group(x + 1).run({x: 0})]
    sess.close()
    other = tf.Session()
    return (
        results,
        tf.get_default_session(),
        known.eval(session=other),
        outcome(tf, sess.run, known),
    )


def feeding(tf):
    x, text = tf.placeholder(tf.int32, [2]), tf.placeholder(tf.string)
    rate = tf.placeholder_with_default(0.5, [])
    first, second = tf.unstack(x * 2)
    sparse = tf.sparse_placeholder(tf.int64)
    with tf.Session() as sess:
        return [
            [sess.run(rate * 2), sess.run(rate * 2, {rate: 3})],
            sess.run(first + second, {x: [1, 2], first: 100}),
            sess.run(first + 1, {first: 7}),
            sess.run(first + second, {(first, second): (1, 2)}),
            sess.run(tf.identity(text), {text: ["a", "é"]}),
            sess.run(sparse, {sparse: tf.SparseTensorValue([[0, 1]], [7], [2, 2])}),
            outcome(tf, sess.run, first),
            outcome(tf, sess.run, first, {x: [1, 2, 3]}),
            outcome(tf, sess.run, first, {x: first}),
            outcome(tf, sess.run, None),
            outcome(tf, sess.run, [3]),
        ]


def variables(tf):
    count = tf.Variable(0, name="count")
    doubled = tf.Variable([1.0, 2.0], collections=[tf.GraphKeys.LOCAL_VARIABLES], trainable=False)
    step = tf.assign_add(count, 2)
    with tf.control_dependencies([step]):
        after, constant = tf.identity(count), tf.identity(tf.constant(5))
        assert tf.reshape(tf.zeros([2, 2]), tf.constant([4])).shape == [4]
    with tf.Session() as sess:
        results = [outcome(tf, sess.run, count)]
        sess.run(tf.global_variables_initializer())
        results += [
            outcome(tf, sess.run, doubled),
            sess.run(after),
            sess.run(constant),
            count.eval(),
        ]
        sess.run([tf.local_variables_initializer(), tf.assign(count, 10)])
        results += [sess.run([step, step]), sess.run(tf.assign_sub(count, 1)), sess.run(count * 2)]
        results += [sess.run(doubled.assign(doubled * 2)), outcome(tf, doubled.assign, [1.0])]
    with tf.Session() as sess:
        results.append(outcome(tf, sess.run, count))
    return results, [each.name for each in tf.global_variables()], len(tf.local_variables())


def effects_in_branches_and_loops(tf):
    count, wanted = tf.Variable(0), tf.placeholder(tf.bool, [])
    chosen = tf.cond(wanted, lambda: tf.assign_add(count, 1), lambda: tf.identity(count))

    def body(index):
        with tf.control_dependencies([tf.assign_add(count, 10)]):
            return index + 1

    loop = tf.while_loop(lambda index: index < 3, body, [0], parallel_iterations=1)
    with tf.Session() as sess:
        count.initializer.run()
        results = [sess.run(chosen, {wanted: each}) for each in (True, False, True)]
        sess.run(loop)
        return results, count.eval()


def assertions(tf):
    x = tf.placeholder(tf.int32, [])
    check = tf.Assert(x > 0, [x])
    with tf.control_dependencies([check]):
        checked = x + 1
    with tf.Session() as sess:
        return [outcome(tf, sess.run, f, {x: n}) for f in (x + 1, checked, check) for n in (1, -1)]


def graphs_and_collections(tf):
    x = tf.placeholder(tf.int32, [], name="x")
    tf.add_to_collection("inputs", x)
    with tf.Graph().as_default() as other:
        y = tf.placeholder(tf.int32, [])
        inside = tf.get_collection("inputs"), tf.get_default_graph() is other
    with tf.Session(graph=other) as sess:
        results = [sess.run(y + 1, {y: 1}), outcome(tf, sess.run, x)]
    same = tf.get_collection("inputs")[0] is x, x in [y, x], x in [y], y.graph is other
    other.finalize()
    results += [outcome(tf, lambda: x + y), outcome(tf, lambda: y + 1), outcome(tf, bool, x > 0)]
    return results, inside, same, x.name, x.op.name


def names_in_scopes(tf):
    def named(value):
        return tf.placeholder_with_default(value, [], name="x").name

    names = []
    for value in (1, 2):
        with tf.name_scope("input") as scope, tf.variable_scope("crop"):
            names += [scope, named(value), named(-value)]
    with tf.name_scope(scope):
        names.append(named(3))
    names += [named(4), named(5)]
    with tf.Session() as sess:
        return names, sess.run(["x:0", "x_1:0", "input_1/crop/x:0"])


def a_result_is_a_node_of_its_own(tf):
    x, count = tf.placeholder_with_default([1, 2], [2]), tf.Variable(0)
    with tf.control_dependencies([tf.assign_add(count, 1)]):
        joined = tf.concat([x], 0)
    with tf.Session() as sess:
        sess.run(count.initializer)
        return sess.run([x * 2, joined * 2], {joined: [5, 6]}), sess.run(joined), sess.run(count)


def randomness(tf):
    draw = tf.random.uniform([4])
    image = tf.constant(np.arange(8).reshape(2, 4, 1))
    flips = [tf.image.random_flip_left_right(each, seed=3)[0, 0, 0] for each in (image, image + 1)]
    with tf.Session() as sess, tf.Session() as other:
        (a, b), later, elsewhere = sess.run([draw, draw + 0]), sess.run(draw), other.run(draw)
        pairs = {tuple(map(int, sess.run(flips))) for _ in range(40)}
    return [bool((a == each).all()) for each in (b, later, elsewhere)], sorted(pairs)


@pytest.mark.parametrize(
    "program",
    [
        nested_fetches,
        evaluation,
        feeding,
        variables,
        effects_in_branches_and_loops,
        assertions,
        graphs_and_collections,
        names_in_scopes,
        a_result_is_a_node_of_its_own,
        randomness,
    ],
)
def test_a_program_does_what_it_does_on_tensorflow(program):
    same_on_both(program)


def test_a_seed_repeats_the_draws_of_a_program():
    def program(tf):
        fl.random.set_seed(7)
        draw = tf.random.normal([])
        with tf.Session() as sess:
            return [sess.run(draw) for _ in range(3)]

    draws = on_feedline(program)
    assert on_feedline(program) == draws
    assert len(set(draws)) == 3


def test_results_and_stored_values_alias_nothing():
    given, fed = np.arange(3), v1.placeholder(v1.int64, [3])
    constant, variable = v1.constant(given), v1.Variable(fed)
    with v1.Session() as sess:
        sess.run(variable.initializer, {fed: given})
        given[:] = -1
        for each in sess.run([constant, variable]):
            each[:] = -2
        assert [each.tolist() for each in sess.run([constant, variable])] == [[0, 1, 2]] * 2


def test_a_constant_cannot_be_fed_since_it_may_have_been_folded():
    rate = v1.constant(1.0)
    with v1.Session() as sess, pytest.raises(TypeError, match="placeholder_with_default"):
        sess.run(rate * 2, {rate: 3.0})


def test_sizes_have_a_value():
    x = v1.placeholder(v1.float32, [None, 3, 4])
    assert [x.get_shape()[1].value, x.shape[1:][1].value] == [3, 4]


def test_in_a_graph_block_feedlines_own_functions_are_nodes_too():
    with v1.Graph().as_default(), v1.Session() as sess:
        x = v1.placeholder(fl.int32, [])
        draw = fl.random.uniform([])
        fl.debugging.assert_positive(x)
        assert sess.run(draw) != sess.run(draw)
        with pytest.raises(fl.errors.InvalidArgumentError, match="x > 0"):
            sess.run(x + 1, {x: 0})
    assert fl.executing_eagerly()


def test_old_functions_work_without_a_session():
    draw = v1.random.uniform([3])
    assert (draw * 2).numpy().tolist() == (2 * np.asarray(draw)).tolist()
    assert type(v1.random.shuffle(fl.range(3))) is type(fl.range(3))
    draws = fl.data.Dataset.range(5).map(lambda _: v1.random.uniform([]))
    assert len(set(draws.as_numpy_iterator())) == 5
    with pytest.raises(TypeError, match=r"Session\.run"):
        (v1.placeholder(v1.int32) + 1).numpy()


def test_the_switches_of_eager_execution():
    script = """
import feedline as fl, feedline.compat.v1 as tf
kind = lambda m: type(m.random.uniform([])).__qualname__
kinds = lambda: [kind(fl), kind(tf)] + [tf.executing_eagerly()]
print(*kinds(), hasattr(fl.constant(1), "eval"), hasattr(fl.data.Dataset, "output_types"))
tf.disable_v2_behavior()
print(*kinds())
tf.enable_eager_execution()
print(*kinds())
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert done.stdout.splitlines() == [
        "Eager GraphTensor False False False",
        "GraphTensor GraphTensor False",
        "Eager Eager True",
    ]


def test_the_inputs_of_an_operation_can_be_fed():
    v1 = fl.compat.v1
    with v1.Graph().as_default(), v1.Session() as session:
        variable, value = v1.Variable(0.0), v1.placeholder(v1.float32, [])
        setter = v1.assign(variable, value)
        assert [id(each) for each in setter.op.inputs] == [id(variable), id(value)]
        assert session.run(setter, {setter.op.inputs[1]: 3.0}) == 3.0
        assert session.run((value + 2).op.inputs[1]) == 2.0
        assert value.op.inputs == ()


def test_is_variable_initialized():
    def program(tf):
        count = tf.Variable(3)
        has_value = tf.is_variable_initialized(count)
        with tf.Session() as sess:
            before = sess.run(has_value)
            sess.run(count.initializer)
            return before, sess.run(has_value)

    same_on_both(program)
