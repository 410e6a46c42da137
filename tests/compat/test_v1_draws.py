"""A random operation draws anew for each run, or else the session refuses it."""

import numpy as np
import pytest
from support.sessions import plain, same_on_both

import feedline as fl
import feedline.compat.v1 as v1

IMAGE = np.linspace(0, 1, 192, dtype=np.float32).reshape(8, 8, 3)
WHOLE = np.float32([[[0, 0, 1, 1]]])


def count(m):
    return m.random.uniform([], 1, 5, m.int32)


def cut_at_random(m, x):
    return m.slice(x, *m.image.sample_distorted_bounding_box([8, 8, 3], WHOLE)[:2])


def drawn_before_a_branch(m, x):
    noise = m.random.normal([])
    return v1.cond(v1.placeholder_with_default(True, []), lambda: x + noise, lambda: x)


AUGMENTATIONS = {
    "flip": lambda m, x: m.image.random_flip_left_right(x),
    "crop": lambda m, x: m.image.random_crop(x, [4, 4, 3]),
    "brightness": lambda m, x: m.image.random_brightness(x, 0.3),
    "contrast": lambda m, x: m.image.random_contrast(x, 0.2, 1.8),
    "hue": lambda m, x: m.image.random_hue(x, 0.2),
    "quality": lambda m, x: m.image.random_jpeg_quality(x, 10, 90),
    "box": cut_at_random,
    "shuffle": lambda m, x: m.random.shuffle(x),
    "noise": lambda m, x: x + 0.1 * m.random.normal([3]),
    "unstacked": lambda m, x: x * m.unstack(m.random.normal([2]))[0],
    "row": lambda m, x: x[count(m)],
    "rows": lambda m, x: x[: count(m)],
    "turns": lambda m, x: m.image.rot90(x, count(m)),
    "size": lambda m, x: m.image.resize(x, [count(m), 4]),
    "window": lambda m, x: m.image.crop_to_bounding_box(x, count(m), 0, 2, 2),
    "padding": lambda m, x: m.pad(x, [[count(m), 0], [0, 0], [0, 0]]),
    "choice": lambda m, x: m.cond(m.random.uniform([]) > 0.5, lambda: x, lambda: -x),
    "before a branch": drawn_before_a_branch,
}
IMAGES = {
    "constant": lambda: v1.constant(IMAGE),
    "placeholder": lambda: v1.placeholder_with_default(IMAGE, IMAGE.shape),
}
each_augmentation = pytest.mark.parametrize("augment", AUGMENTATIONS.values(), ids=AUGMENTATIONS)
each_image = pytest.mark.parametrize("image", IMAGES.values(), ids=IMAGES)


def varies(tf, tensor):
    with tf.Session() as sess:
        first = plain(sess.run(tensor))
        return any(plain(sess.run(tensor)) != first for _ in range(60))


@each_image
@each_augmentation
def test_the_old_namespace_draws_for_each_run(augment, image):
    assert varies(v1, augment(v1, image()))


@each_image
@each_augmentation
def test_feedlines_own_draw_is_refused_unless_all_adds_to_the_graph(augment, image):
    with pytest.raises(ValueError, match="disable_eager_execution"):
        varies(v1, augment(v1.compat.v2, image()))
    with v1.Graph().as_default():
        assert varies(v1, augment(v1.compat.v2, image()))


def test_a_runner_refuses_a_draw_from_a_plain_tensor():
    values = v1.SparseTensor([[0], [1]], [1, 2], [2]).values
    batch, coord = v1.train.batch([v1.random_shuffle(values)], 2), v1.train.Coordinator()
    with v1.Session() as sess:
        threads = v1.train.start_queue_runners(sess, coord)
        with pytest.raises(v1.errors.OutOfRangeError):
            sess.run(batch)
        with pytest.raises(ValueError, match="same in every run"):
            coord.join(threads)


def test_one_draw_may_be_kept_as_an_array_or_in_a_dataset():
    draw = fl.random.uniform([])
    shifted = v1.data.Dataset.from_tensors(draw).map(lambda x: x + draw)
    with v1.Session() as sess:
        assert sess.run(v1.constant(1.0) * draw.numpy()) == draw.numpy()
        assert sess.run(shifted.make_one_shot_iterator().get_next()) == 2 * draw.numpy()


def test_an_initial_value_belongs_to_the_graph():
    assert same_on_both(
        lambda tf: varies(tf, tf.random_shuffle(tf.Variable([1, 2, 3]).initial_value))
    )


def test_a_graphs_seed_repeats_its_draws():
    def program(tf):
        draws = []
        for _ in range(2):
            with tf.Graph().as_default() as graph, tf.Session() as sess:
                graph.seed = 5
                draws.append(sess.run(tf.random_normal([])))
        return graph.seed, bool(draws[0] == draws[1])

    assert same_on_both(program) == (5, True)


def test_equal_seeds_agree_in_separate_runs():
    def program(tf):
        first, second = (tf.random_uniform([], seed=3) for _ in range(2))
        other = tf.random_uniform([])
        with tf.Session() as sess:
            draws = [[sess.run(each) for each in (first, other, second)] for _ in range(5)]
        return all(a == b for a, _, b in draws), len({a for a, _, _ in draws})

    assert same_on_both(program) == (True, 5)
