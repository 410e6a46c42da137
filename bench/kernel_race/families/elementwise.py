"""Functions of each item, and casts."""

from operator import attrgetter

from kernel_race.forms import mapped

OF_FRACTIONS = """negative abs sign floor ceil rint sqrt rsqrt square reciprocal expm1 log sigmoid
    softplus erf erfc lgamma cos tan asin acos atan sinh cosh asinh atanh is_nan is_inf is_finite
    erfinv digamma""".split()
OF_TWO_FLOATS = """add subtract multiply divide floordiv floormod pow minimum maximum atan2
    nextafter squared_difference divide_no_nan equal not_equal less less_equal""".split()
OF_TWO_INTEGERS = """add multiply minimum equal math.floordiv truncatediv truncatemod
    bitwise.bitwise_and bitwise.bitwise_or bitwise.bitwise_xor bitwise.left_shift
    bitwise.right_shift""".split()


def of_fractions(name):
    return lambda tf, fractions: getattr(tf.math, name)(fractions)


def of_two_floats(name):
    return lambda tf, x, y: getattr(tf.math, name)(x, y)


def of_two_integers(name):
    return lambda tf, ids: attrgetter(name)(tf)(ids, 7)


CASES = {
    **{name: of_fractions(name) for name in OF_FRACTIONS},
    **{name: of_two_floats(name) for name in OF_TWO_FLOATS},
    **{f"integer_{name.rpartition('.')[2]}": of_two_integers(name) for name in OF_TWO_INTEGERS},
    "chain": mapped(lambda tf, vectors: tf.clip_by_value((vectors - 0.5) / 0.2, -1, 1)),
    "acosh": lambda tf, x: tf.acosh(x + 1),
    "invert": lambda tf, ids: tf.bitwise.invert(ids),
    "logical": lambda tf, flags: ~flags | flags,
    "double_exp": lambda tf, doubles: tf.exp(doubles),
    "double_log": lambda tf, doubles: tf.math.log(doubles),
    "half_multiply": lambda tf, half: half * half,
    "long_mod": lambda tf, longs: longs % 1000,
    "outer_product": lambda tf, x: x[:512, None] * x[:512],
    "scale_pixels": lambda tf, img: img * img[..., :1],
    "where_scalar": lambda tf, ids: tf.where(ids > 255, ids, 0),
    "cast_bytes": lambda tf, u8: tf.cast(u8, tf.float32),
    "cast_longs": lambda tf, longs: tf.cast(longs, tf.int32),
    "cast_long_to_float": lambda tf, longs: tf.cast(longs, tf.float32),
    "cast_to_integers": lambda tf, x: tf.cast(x, tf.int32),
    "cast_to_half": lambda tf, x: tf.cast(x, tf.float16),
    "cast_flags": lambda tf, flags: tf.cast(flags, tf.float32),
    "bitcast": lambda tf, x: tf.bitcast(x, tf.uint8),
    "complex": lambda tf, x, y: tf.complex(x, y),
    "real": lambda tf, z: tf.math.real(z),
    "imag": lambda tf, z: tf.math.imag(z),
    "magnitude": lambda tf, z: tf.abs(z),
    "complex_multiply": lambda tf, z: z * z,
}
