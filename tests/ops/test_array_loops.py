"""The loops that move, choose and sort items, against numpy.

They differ by the size of an item, the lengths of the axes and the layout of a block. So each
operation gets random shapes around those limits, alone and as the rows of a block.
"""

import numpy as np
import pytest

import feedline as fl

DTYPES = [np.uint8, np.int16, np.float32, np.int64, np.complex128]
ORDERED = [np.int8, np.uint16, np.float16, np.int32, np.float32, np.uint64, np.int64, np.float64]
INDICES = [np.uint8, np.int16, np.int32, np.int64]
SIZES = [1, 2, 3, 3, 4, 5, 8, 16, 17, 40, 70, 300, 1100, 5000]
MOST_ITEMS = 30_000


def pick(rng, options):
    return options[rng.integers(len(options))]


def some_shape(rng, rank=None, most=MOST_ITEMS):
    while True:
        shape = tuple(pick(rng, SIZES) for _ in range(rank or rng.integers(1, 5)))
        if np.prod(shape) <= most:
            return shape


def values(rng, shape, dtype=None):
    return rng.integers(-30_000, 30_000, shape).astype(dtype or pick(rng, DTYPES))


def indices_below(rng, size, shape):
    return rng.integers(min(size, 256), size=shape).astype(pick(rng, INDICES))


# Each of these draws a case: feedline's function, numpy's, and their arguments.


def transpose(rng):
    x = values(rng, some_shape(rng))
    order = rng.permutation(x.ndim).tolist()
    return lambda x: fl.transpose(x, order), lambda x: x.transpose(order), [x]


def subscript(rng):
    x = values(rng, some_shape(rng))
    key = tuple(
        pick(
            rng, [slice(None)] * 3 + [slice(None, None, -1), slice(1, None), slice(0, None, 2), -1]
        )
        for _ in x.shape
    )
    return lambda x: x[key], lambda x: x[key], [x]


def rot90(rng):
    x, turns = values(rng, (*some_shape(rng, 2, 20_000), pick(rng, [1, 3, 4]))), rng.integers(4)
    return lambda x: fl.image.rot90(x, turns), lambda x: np.rot90(x, turns), [x]


def tile(rng):
    x = values(rng, some_shape(rng, most=2000))
    copies = [pick(rng, [1, 1, 2, 3]) for _ in x.shape]
    return lambda x: fl.tile(x, copies), lambda x: np.tile(x, copies), [x]


def broadcast_to(rng):
    shape = some_shape(rng)
    x = values(rng, [pick(rng, [size, 1]) for size in shape])
    return lambda x: fl.broadcast_to(x, shape), lambda x: np.broadcast_to(x, shape), [x]


def concat(rng):
    shape, dtype = some_shape(rng, most=6000), pick(rng, DTYPES)
    axis = pick(rng, [len(shape) - 1, rng.integers(len(shape))])
    sizes = rng.integers(5, size=rng.integers(2, 7))
    parts = [values(rng, (*shape[:axis], size, *shape[axis + 1 :]), dtype) for size in sizes]
    return lambda *parts: fl.concat(parts, axis), lambda *parts: np.concatenate(parts, axis), parts


def stack(rng):
    x = values(rng, some_shape(rng, most=6000))
    axis, more = pick(rng, [-1, rng.integers(x.ndim)]), rng.integers(4)
    return (
        lambda x, y: fl.stack([x, y, *[x] * more], axis),
        lambda x, y: np.stack([x, y, *[x] * more], axis),
        [x, values(rng, x.shape, x.dtype)],
    )


def pad(rng):
    x, mode = values(rng, some_shape(rng)), pick(rng, ["constant", "reflect", "symmetric"])
    margins = [rng.integers(min(size, 4), size=2) * rng.integers(2) for size in x.shape]
    options = {"constant_values": 7} if mode == "constant" else {}
    return (
        lambda x: fl.pad(x, margins, mode, **options),
        lambda x: np.pad(x, margins, mode, **options),
        [x],
    )


def roll(rng):
    x = values(rng, some_shape(rng))
    shift, axis = rng.integers(-9, 9), rng.integers(x.ndim)
    return lambda x: fl.roll(x, shift, axis), lambda x: np.roll(x, shift, axis), [x]


def repeat(rng):
    x = values(rng, some_shape(rng, most=3000))
    axis = rng.integers(x.ndim)
    counts = rng.integers(pick(rng, [2, 4, 40]), size=pick(rng, [1, x.shape[axis]]))
    return lambda x, n: fl.repeat(x, n, axis), lambda x, n: np.repeat(x, n, axis), [x, counts]


def gather(rng):
    x = values(rng, some_shape(rng, most=5000))
    axis = rng.integers(x.ndim)
    places = indices_below(rng, x.shape[axis], some_shape(rng, rng.integers(1, 3), 40))
    return lambda x, i: fl.gather(x, i, axis=axis), lambda x, i: x.take(i, axis), [x, places]


def coordinates_in(rng, shape, count):
    return rng.integers(shape, size=(count, len(shape))).astype(pick(rng, INDICES[1:]))


def gather_nd(rng):
    x = values(rng, (3, *some_shape(rng, most=200)))
    depth, count = rng.integers(1, x.ndim), pick(rng, [1, 7, 700])
    places = coordinates_in(rng, x.shape[1 : 1 + depth], 3 * count).reshape(3, count, depth)
    return (
        lambda x, i: fl.gather_nd(x, i, batch_dims=1),
        lambda x, i: np.stack([own[tuple(at.T)] for own, at in zip(x, i, strict=True)]),
        [x, places],
    )


def scatter(rng):
    x = values(rng, some_shape(rng, most=300), pick(rng, DTYPES[:-1]))
    depth, count = rng.integers(1, x.ndim + 1), pick(rng, [1, 7, 1100])
    name, combine = pick(
        rng, [("add", np.add.at), ("max", np.maximum.at), ("update", np.ndarray.__setitem__)]
    )

    def with_numpy(x, places, updates):
        combine(x := x.copy(), tuple(places.T), updates)
        return x

    updates = values(rng, (count, *x.shape[depth:]), x.dtype)
    places = coordinates_in(rng, x.shape[:depth], count)
    return getattr(fl, f"tensor_scatter_nd_{name}"), with_numpy, [x, places, updates]


def one_hot(rng):
    depth = pick(rng, [1, 3, 4, 10, 33, 128, 300])
    places = rng.integers(-2, depth + 2, some_shape(rng, most=400)).astype(pick(rng, INDICES))
    on, off = values(rng, 2)
    axis = pick(rng, [-1, rng.integers(places.ndim)])
    return (
        lambda i: fl.one_hot(i, depth, on, off, axis),
        lambda i: np.moveaxis(np.where(i[..., None] == np.arange(depth), on, off), -1, axis),
        [places],
    )


def some_mask(rng, shape):
    if rng.random() < 0.3:
        return np.arange(np.prod(shape)).reshape(shape) < rng.integers(np.prod(shape) + 1)
    return rng.random(shape) < pick(rng, [0.01, 0.5, 0.99])


def boolean_mask(rng):
    x = values(rng, some_shape(rng))
    axis = rng.integers(x.ndim)
    mask = some_mask(rng, x.shape[axis : rng.integers(axis, x.ndim) + 1])
    return (
        lambda x, mask: fl.boolean_mask(x, mask, axis=axis),
        lambda x, mask: x[(*[slice(None)] * axis, mask)],
        [x, mask],
    )


def where(rng):
    return fl.where, np.argwhere, [some_mask(rng, some_shape(rng))]


def numbers(rng, shape):
    """With ties, or over the dtype's whole range."""
    dtype = np.dtype(pick(rng, ORDERED))
    if rng.random() < 0.5:
        x = rng.integers(-pick(rng, [2, 100]), pick(rng, [2, 100]), shape).astype(dtype)
    else:
        x = np.frombuffer(rng.bytes(np.prod(shape) * dtype.itemsize), dtype).reshape(shape).copy()
    if dtype.kind == "f":
        x[np.isnan(x)] = np.nan
        x.flat[rng.integers(x.size, size=4)] = [pick(rng, [np.nan, 0]), -0.0, np.inf, -np.inf]
    return x


def descending_order(x):
    """Stable, with NaN first."""
    return x.shape[-1] - 1 - np.argsort(x[..., ::-1], kind="stable")[..., ::-1]


def sort(rng):
    x = numbers(rng, some_shape(rng, most=6000))
    axis = rng.integers(x.ndim)
    return (
        lambda x: (fl.sort(x, axis), fl.argsort(x, axis)),
        lambda x: (np.sort(x, axis), np.argsort(x, axis, kind="stable")),
        [x],
    )


def top_k(rng):
    x = numbers(rng, (2, pick(rng, SIZES)))
    k = min(pick(rng, [0, 1, 5, 8, 50, 600]), x.shape[1])
    return lambda x: fl.math.top_k(x, k).indices, lambda x: descending_order(x)[:, :k], [x]


def searchsorted(rng):
    both, side = numbers(rng, (3, pick(rng, SIZES))), pick(rng, ["left", "right"])
    ordered = np.sort(both[:, : pick(rng, SIZES)])
    return (
        lambda sought: fl.searchsorted(ordered, sought, side),
        lambda sought: [np.searchsorted(*pair, side) for pair in zip(ordered, sought, strict=True)],
        [both],
    )


def unique(rng):
    def with_python(x):
        numbers = {}  # Each NaN is an object of its own.
        found = [numbers.setdefault(item, len(numbers)) for item in x.tolist()]
        return np.array(list(numbers), x.dtype), found, np.bincount(found)

    x = numbers(rng, (pick(rng, SIZES),))
    if rng.random() < 0.2:
        x = np.array([b"%r" % item for item in x.tolist()], object)
    return lambda x: tuple(fl.unique_with_counts(x)), with_python, [x]


def sparse_reorder(rng):
    places = coordinates_in(rng, some_shape(rng), pick(rng, SIZES)).astype(np.int64)

    def reorder(places):
        sparse = fl.SparseTensor(places, fl.range(len(places)), [5000] * places.shape[1])
        return fl.sparse.reorder(sparse).values

    return reorder, lambda places: np.lexsort(places.T[::-1]), [places]


OPERATIONS = [
    *(transpose, subscript, rot90, tile, broadcast_to, concat, stack, pad, roll, repeat),
    *(gather, gather_nd, scatter, one_hot, boolean_mask, where),
    *(sort, top_k, searchsorted, unique, sparse_reorder),
]


def assert_same(found, expected):
    pairs = zip(found, expected, strict=True) if isinstance(found, tuple) else [(found, expected)]
    for ours, theirs in pairs:
        assert np.shape(ours) == np.shape(theirs)
        assert np.array_equal(ours, theirs, equal_nan=np.asarray(ours).dtype.kind == "f")


@pytest.mark.parametrize("draw", OPERATIONS)
def test_one_tensor(draw):
    for seed in range(100):
        ours, numpys, arguments = draw(np.random.default_rng(seed))
        assert_same(ours(*map(fl.constant, arguments)), numpys(*arguments))


@pytest.mark.parametrize("draw", OPERATIONS)
def test_the_rows_of_a_block(draw):
    """Some arguments differ from row to row, and the others are constants."""
    for seed in range(12):
        rng = np.random.default_rng(seed)
        ours, numpys, arguments = draw(rng)
        count = 200 if max(each.size for each in arguments) < 100 else 3
        varies = rng.random(len(arguments)) < 0.6
        varies[rng.integers(len(arguments))] = True
        rows = {
            at: np.stack([np.roll(each, row, 0) for row in range(count)])
            for at, each in enumerate(arguments)
            if varies[at]
        }

        def merged(row, arguments=arguments):
            return [row.get(at, each) for at, each in enumerate(arguments)]

        results = fl.data.Dataset.from_tensor_slices(rows).map(
            lambda row, ours=ours, merged=merged: ours(*map(fl.convert_to_tensor, merged(row)))
        )
        for row, found in zip(range(count), results.as_numpy_iterator(), strict=True):
            assert_same(found, numpys(*merged({at: each[row] for at, each in rows.items()})))


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
@pytest.mark.parametrize("index", [-1, 50, np.iinfo(np.int32).min])
def test_one_bad_index_among_many_is_named(dtype, index):
    x, places = np.ones((50, 50), np.float32), np.ones((3000, 2), dtype)
    places[2500, 1] = index
    for call in (
        lambda: fl.gather(x, places),
        lambda: fl.gather_nd(x, places),
        lambda: fl.tensor_scatter_nd_add(x, places, np.ones(3000, np.float32)),
    ):
        with pytest.raises(fl.errors.InvalidArgumentError, match=f"The index {index} is "):
            call()


def test_any_byte_but_zero_is_true_in_a_mask():
    mask = np.arange(1000).astype(np.uint8)
    assert_same(fl.where(mask.view(bool)), np.argwhere(mask))
