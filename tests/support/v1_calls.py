"""Calls of the functions of `compat.v1`, each with an argument. They take the module first."""

import numpy as np
import tensorflow as tf

from support.images import noise

MATRIX = np.array([[3, -1, 4], [1, 5, -9], [2, 6, 0]], np.float32)
INTEGERS = np.array([[7, -7, 0], [2, 1, 2]], np.int32)
WORDS = np.array([b" a b,c", b"", b"d,,e "], object)
IMAGES = noise(2, 5, 7, 3)
BOXES = np.array([[0.1, 0.2, 0.8, 0.9]], np.float32)
RECORD = tf.train.Example(features={"feature": {"n": {"int64_list": {"value": [4, 1]}}}})


def sparse(m, x):
    return m.sparse.from_dense(x)


def each_of(names, call):
    return lambda m, x: [call(getattr(m, name), x) for name in names.split()]


# Each passes by position what TensorFlow 2 orders otherwise, and by name what it has renamed.
CALLS = {
    "reductions": (
        each_of(
            "reduce_sum reduce_prod reduce_min reduce_max reduce_mean reduce_logsumexp",
            lambda f, x: [f(x), f(x, 0, True, "n"), f(x, reduction_indices=[1], keep_dims=True)],
        ),
        MATRIX,
    ),
    "truth": (
        each_of("reduce_all reduce_any", lambda f, x: f(x > 0, None, None, "n", 0, True)),
        MATRIX,
    ),
    "argmax": (
        each_of("argmax argmin", lambda f, x: [f(x), f(x, 1, "n"), f(x, None, None, 1, np.int32)]),
        MATRIX,
    ),
    "arg_max": (each_of("arg_max arg_min", lambda f, x: f(x, dimension=1)), MATRIX),
    "count_nonzero": (
        lambda m, x: m.count_nonzero(input=x, reduction_indices=1, keep_dims=True),
        INTEGERS,
    ),
    "bincount": (lambda m, x: m.bincount(m.abs(x), None, 9, None, m.int64), INTEGERS),
    "norm": (lambda m, x: m.norm(x, 1, 0, None, "n", True), MATRIX),
    "moments": (lambda m, x: m.nn.moments(x, [0], None, "n", keep_dims=True), MATRIX),
    "softmax": (lambda m, x: [m.nn.softmax(x, dim=0), m.nn.log_softmax(x, dim=0)], MATRIX),
    "depthwise_conv2d": (
        lambda m, x: m.nn.depthwise_conv2d(
            m.to_float(x), m.ones([2, 2, 3, 1]), [1] * 4, "VALID", [2, 2], "n"
        ),
        IMAGES,
    ),
    "pooling": (
        lambda m, x: [
            m.nn.max_pool(value=m.to_float(x), ksize=[1, 2, 2, 1], strides=1, padding="SAME"),
            m.nn.conv2d(m.to_float(x), m.ones([2, 2, 3, 1]), [1] * 4, "VALID", False),
            m.space_to_depth(x[:, :4, :4], 2, "n"),
            m.image.extract_glimpse(m.to_float(x), [2, 3], [[0.1, -0.2], [0.0, 0.3]]),
            m.image.extract_glimpse(m.to_float(x), [2, 3], [[2, 3], [3, 4]], False, False),
        ],
        IMAGES,
    ),
    "rows": (
        lambda m, x: [
            m.nn.embedding_lookup([x, -x], [1, 2, 5]),
            m.nn.dropout(x, 1.0),
            m.nn.in_top_k(x, [0, 1, 2], 1),
            m.reverse_sequence(x, [2, 3, 0], seq_dim=1),
            m.diag(x[:1]),
            m.matrix_diag(x[:1]),
        ],
        MATRIX,
    ),
    "boolean_mask": (lambda m, x: m.boolean_mask(x, x[0] > 0, "n", 1), MATRIX),
    "gather": (
        lambda m, x: [m.gather(x, [2], None, "n", 1), m.gather_nd(x, [[1], [0], [2]], "n", 1)],
        MATRIX,
    ),
    "batch_gather": (lambda m, x: m.batch_gather(x, [[2, 0], [1, 1]]), INTEGERS),
    "axes": (lambda m, x: m.squeeze(m.expand_dims(x[:1], dim=2), squeeze_dims=[0]), MATRIX),
    "like": (each_of("zeros_like ones_like", lambda f, x: f(tensor=x, optimize=False)), MATRIX),
    "pad": (lambda m, x: m.pad(x, [[1, 0], [0, 2]], "CONSTANT", "n", 8), INTEGERS),
    "shape": (lambda m, x: [m.shape(x, "n", m.int64), m.size(x, "n", m.int64)], INTEGERS),
    "transpose": (lambda m, x: m.transpose(x, [1, 0], "n"), INTEGERS),
    "convert": (
        lambda m, x: [
            m.convert_to_tensor(1, None, "n", m.float64),
            m.convert_to_tensor_or_sparse_tensor(sparse(m, x)),
            m.convert_to_tensor_or_sparse_tensor([1], m.int64),
        ],
        INTEGERS,
    ),
    "casts": (
        each_of(
            "to_int32 to_int64 to_float to_double to_complex64 to_complex128",
            lambda f, x: f(x * 1.5),
        ),
        MATRIX,
    ),
    "to_bfloat16": (lambda m, x: m.to_float(m.to_bfloat16(x / 7)), MATRIX),
    "div": (lambda m, x: [m.div(x, 2), m.div(m.to_float(x), 2), m.floor_div(x, -2)], INTEGERS),
    "where picks rows": (lambda m, x: m.where(x[0] > 0, x, -x), MATRIX),
    "where picks items": (
        lambda m, x: [m.where(x > 0, x, x * 2), m.where(x[0, 0] < 0, x, -x), m.where(x > 2)],
        MATRIX,
    ),
    "where picks ragged rows": (
        lambda m, x: m.where(x[:, 0] > 2, m.ragged.range(x[:, 0]), m.ragged.range(x[:, 2])),
        INTEGERS,
    ),
    "where_v2": (lambda m, x: m.where_v2(x[0] > 0, x, -x), MATRIX),
    "sparse_to_dense": (
        lambda m, x: [
            m.sparse_to_dense([[0, 1], [2, 0]], [3, 2], x[0, :2], -1),
            m.sparse_to_dense(x[1, :2], [4], 1.0, 0.5, validate_indices=False),
            m.sparse_to_dense(x[1, 0], m.shape(x)[1:], 1.0),
            m.sparse_to_dense(m.py_func(lambda x: x[1, 1:], [x], m.int32), [3], "a", ""),
        ],
        INTEGERS,
    ),
    "sparse": (
        lambda m, x: [
            m.sparse_tensor_to_dense(sparse(m, x), 9),
            m.sparse_to_indicator(sparse(m, m.abs(x)), 8),
            m.sparse_concat(1, [sparse(m, x), sparse(m, x[:1])], "n", True),
            m.sparse_concat(None, [sparse(m, x)] * 2, concat_dim=0),
        ],
        INTEGERS,
    ),
    "cond": (
        lambda m, x: [
            m.cond(x[0, 0] > 0, fn1=lambda: x, fn2=lambda: -x),
            m.cond(x[0, 0] < 0, lambda: [x], lambda: [-x], True, "n"),
        ],
        MATRIX,
    ),
    "string_split": (
        lambda m, x: [
            m.string_split(x),
            m.string_split(x, ", ", False),
            m.string_split(x, delimiter=""),
            m.string_split(x, ",", result_type="RaggedTensor"),
        ],
        WORDS,
    ),
    "strings.split": (
        lambda m, x: [
            m.strings.split(x),
            m.strings.split(x[2], ",,"),
            m.strings.split(source=[x, x], sep=",", maxsplit=1),
            m.strings.split(x[0], result_type="RaggedTensor"),
        ],
        WORDS,
    ),
    "strings": (
        lambda m, x: [
            m.strings.length(x + "é", "n", "UTF8_CHAR"),
            m.substr("é" + x, 0, 1, "n", "UTF8_CHAR"),
            m.reduce_join([x, x], None, True, "-", reduction_indices=0),
            m.string_to_number(string_tensor="12", out_type=m.int32),
        ],
        WORDS,
    ),
    "decoders": (
        lambda m, x: [
            m.decode_raw(bytes=x[0], out_type=m.int16, little_endian=False),
            m.decode_raw(x[0], m.uint8, True, "n"),
            m.decode_csv(x[2], [[""], ["-"], ["?"]], ",", True, "n", "d", None)[1:],
            m.decode_csv(x[2], [["?"]], ",", True, "n", "d", [0]),
        ],
        WORDS,
    ),
    "parsers": (
        lambda m, x: [
            m.parse_single_example(x, {"n": m.FixedLenFeature([2], m.int64)}, "n"),
            m.parse_example([x, x], {"n": m.VarLenFeature(m.int64)}, "n"),
        ],
        RECORD.SerializeToString(),
    ),
    "boxes": (
        lambda m, x: [
            m.image.crop_and_resize(x, BOXES, box_ind=[1], crop_size=[2, 3]),
            m.image.draw_bounding_boxes(m.to_float(x[:1]), BOXES[None], "n"),
        ],
        IMAGES,
    ),
    "a crop with one choice": (
        lambda m, x: m.image.sample_distorted_bounding_box(
            m.shape(x[0]), [[[0.0, 0, 1, 1]]], 1, 2, 1.0, [1.4, 1.41], [0.99, 1]
        )[:2],
        IMAGES,
    ),
    "a draw with one choice": (
        lambda m, x: [
            m.multinomial(x * 1000, 2, 1, "n", m.int32),
            m.random.stateless_multinomial(x * 1000, 2, [1, 2], m.int32),
        ],
        MATRIX,
    ),
    "resize_images": (
        lambda m, x: [
            m.image.resize_images(x, [8, 4], method, aligned)
            for method in (0, 1, 2, 3, "nearest")
            for aligned in (False, True)
        ],
        IMAGES,
    ),
    "resize": (lambda m, x: m.image.resize(x[0], [9, 9], 0, False, True), IMAGES),
    "resize_bilinear and its kin": (
        lambda m, x: [
            getattr(m.image, f"resize_{method}")(x, [8, 4], **corners)
            for method in ("bilinear", "bicubic", "nearest_neighbor", "area")
            for corners in ({}, {"align_corners": True}, {"half_pixel_centers": True})
            if method != "area" or "half_pixel_centers" not in corners
        ],
        IMAGES,
    ),
    "padded and cropped": (
        lambda m, x: [
            m.image.resize_image_with_pad(x, 9, 9),
            m.image.resize_image_with_pad(x[0], 4, 9, 1, True),
            m.image.resize_image_with_crop_or_pad(x, 8, 4),
            m.image.transpose_image(x),
        ],
        IMAGES,
    ),
    "py_func": (
        lambda m, x: m.py_func(
            lambda a, b: (a.sum(), b + b"!"), [x, m.constant("s")], [m.float32, m.string]
        ),
        MATRIX,
    ),
    "sizes": (
        lambda m, x: m.constant(
            [m.dimension_value(x.shape[0]), m.dimension_at_index(x.shape, 1).value]
        ),
        INTEGERS,
    ),
    "assert_scalar": (lambda m, x: m.assert_scalar(x[0, 0], "n", "message"), MATRIX),
    "assert_all_finite": (lambda m, x: m.verify_tensor_all_finite(t=x, msg="message"), MATRIX),
}

# These mean something else in TensorFlow when it is eager, or have nothing to show then.
GRAPH_CALLS = {
    "where of unknown ranks": (
        lambda m, x: m.where(
            m.py_func(lambda x: x[0] > 0, [x], m.bool), m.py_func(np.abs, [x], m.float32), -x
        ),
        MATRIX,
    ),
    "constant": (
        lambda m, x: [
            m.constant([1, 2], shape=[2, 2]),
            m.constant([], m.int64, [2]),
            m.constant(0.5, None, [3]),
            m.constant([[1, 2]], None, [1, 2], "n", True),
        ],
        MATRIX,
    ),
    "while_loop": (
        lambda m, x: [
            m.while_loop(
                lambda n: n < 99, lambda n: n * 2, [x[0, 0]], None, 1, True, False, "n", 3
            ),
            m.while_loop(lambda n: n < 9, lambda n: [n * 2], [x[0, 0]], return_same_structure=True),
        ],
        INTEGERS,
    ),
    "an image of the right size is left alone": (
        lambda m, x: [
            m.image.resize_images(x, [5, 7]),
            m.image.resize_images(x, [5, 7], preserve_aspect_ratio=True),
            m.image.resize_bilinear(x, [5, 7]),
        ],
        IMAGES,
    ),
}
