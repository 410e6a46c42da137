"""Python's control flow on tensors, converted into native branches and loops."""

import contextlib
import functools
import importlib
import inspect
import itertools
import linecache
import pickle
import random
import subprocess
import sys
import traceback
import types

import numpy as np
import pytest
import tensorflow as tf
from support.compare import assert_same
from support.pipelines import outcomes, same_in_python, same_pipeline, values

import feedline as fl

Dataset = fl.data.Dataset
Slow = fl.errors.PerformanceWarning


def numbers(m=fl, count=9):
    return m.data.Dataset.from_tensor_slices(np.arange(count, dtype=np.int32))


def collatz(n):
    """Only conversion can trace this, so it shows whether that reaches a function."""
    steps = 0
    while n > 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1
    return steps


STEPS = [0, 0, 1, 7, 2, 5, 8, 16, 3]


def steps(m, n):
    return collatz(n)


def break_and_continue(m, n):
    total = 0
    for i in m.range(n):
        if i == 1:
            continue
        if total > 8 and i % 2 == 1:
            break
        total += i
    return total


def early_returns(m, n):
    if n > 6:
        return n * 100
    for i in range(n):
        if i * i > n:
            return -i
    return n


def rows_of_a_matrix(m, n):
    total = m.zeros([2], m.int32)
    for row in m.reshape(m.range(n * 2), [-1, 2]):
        total += row
    return total


def growing(m, n):
    kept = m.zeros([0], m.int32)
    for i in m.range(n):
        tf.autograph.experimental.set_loop_options(shape_invariants=[(kept, m.TensorShape([None]))])
        if m.size(kept) > 0:
            i += kept[-1]
        kept = m.concat([kept, [i]], 0)
    return kept


def limited(m, n):
    while n < 100:
        tf.autograph.experimental.set_loop_options(maximum_iterations=3)
        n = n * 3
    return n


def arrays_in_a_dict(m, n):
    arrays = {"even": m.TensorArray(m.int32, 0, dynamic_size=True, element_shape=[])}
    for i in m.range(n):
        if not i % 2 == 1:  # noqa: SIM201
            arrays["even"] = arrays["even"].write(arrays["even"].size(), i)
    return arrays["even"].stack()


def attributes(m, n):
    box = types.SimpleNamespace(low=n, high=n * 2)
    if n > 3:
        box.low -= 1
    else:
        box.high = n
    return box.low, box.high


def builtins(m, n):
    x = m.cast(n, m.float32) * -1.5
    return int(x), float(n), len(m.range(n)), abs(x), int(m.strings.as_string(n))


def over_a_dataset(m, n):
    total = m.constant(0, m.int64)
    for i, x in enumerate(m.data.Dataset.range(m.cast(n, m.int64) + 1).repeat()):
        if i > 5:
            break
        total += x * i
    return total


@pytest.mark.parametrize(
    "function",
    [
        break_and_continue,
        rows_of_a_matrix,
        growing,
        limited,
        arrays_in_a_dict,
        attributes,
        builtins,
        over_a_dataset,
        steps,
    ],
)
def test_like_tensorflow(function):
    same_pipeline(lambda m: numbers(m).map(lambda n: function(m, n)))


def loop_else(m, n):
    for divisor in range(2, n):
        if n % divisor == 0:
            break
    else:
        divisor = n
        return divisor
    return 0


def endless(m, n):
    while True:
        n, previous = n + 3, n
        if n % 4 == 0:
            return previous


def over_a_list(m, n):
    found = -1
    for index, limit in enumerate([2, 4, 6]):
        if n < limit:
            found = index
            break
    return found


def zipped(m, n):
    total = 0
    for i, (a, b) in enumerate(zip(range(n), range(9, n, -1), strict=False), 1):
        total += i * a * b
    return total


def through_a_closure(m, n):
    count, parts = 0, []

    def bump():
        nonlocal count
        count += 1

    if n > 2:
        bump()
        parts.append(n)
    else:
        parts.append(-n)
    return count + parts[0]


def dead_variables(m, n):
    scratch = None
    for i in range(n):
        scratch: object = {"i": i}
        n += scratch["i"]
    return n


def comparisons(m, n):
    return (
        1 * n
        if (2 < n <= 5 or n in (0, 7)) and n not in [3] and any([n, n < 1])
        else min(max(n, 2), 4)
    )


def with_try(m, n):
    try:
        with contextlib.nullcontext():
            if n == 4:
                return n * 10
    except KeyError:
        pass
    else:
        n += 1
    finally:
        extra = 100
    while (half := n // 2) > 1:
        n = half
    return n + extra


def matching(m, n):
    match {"by": 2}:
        case {"by": by}:
            if n > by:
                return n * by
    return n


@pytest.mark.parametrize(
    "function",
    [
        early_returns,
        loop_else,
        endless,
        over_a_list,
        zipped,
        through_a_closure,
        dead_variables,
        comparisons,
        with_try,
        matching,
    ],
)
def test_like_python(function):
    dataset = numbers().map(lambda n: (collatz(n), function(fl, n))[1])
    assert values(dataset) == [function(None, n) for n in range(9)]


class Base:
    def __count(self, n):
        return collatz(n)

    def steps(self, n):
        return self.__count(n)

    @classmethod
    def of_the_class(cls, n, *, function=collatz):
        return function(n)


class Derived(Base):
    def __call__(self, n):
        return super().steps(n) if n > 0 else 0


def decorated(function):
    @functools.wraps(function)
    def wrapper(*args):
        return function(*args)

    return wrapper


def recursive(n, depth=2):
    return recursive(n, depth - 1) if depth else collatz(n)


def with_an_inner_function(n):
    def steps():
        return collatz(n) if n > 1 else 0

    def unchanged(x):
        assert "$runtime" not in unchanged.__code__.co_freevars
        return x if x > 0 else np.int32(0)

    return fl.numpy_function(unchanged, [steps()], fl.int32)


def with_an_assert(n):
    assert n.shape.rank == 0
    for _ in fl.range(n):
        assert n >= 0, "negative"
    return collatz(n)


@pytest.mark.parametrize(
    "function",
    [
        Derived(),
        Base().steps,
        Base.of_the_class,
        functools.partial(Base.steps, Base()),
        decorated(collatz),
        contextlib.contextmanager(lambda: (yield))()(collatz),
        fl.function(collatz),
        functools.singledispatch(collatz),
        recursive,
        with_an_assert,
        (lambda n: -collatz(n), lambda n: collatz(n))[1],
        lambda n: fl.nest.map_structure(collatz, n),
        lambda n: sum(map(collatz, [n])),
        with_an_inner_function,
        lambda n: fl.cond(n > 0, functools.partial(collatz, n), lambda: 0),
        lambda n: fl.map_fn(collatz, n[None])[0],
        lambda n: sum(collatz(x) for x in [n]),
        lambda n: Dataset.from_tensors(n).map(collatz).get_single_element(),
    ],
)
def test_conversion_reaches_what_is_called(function):
    assert values(numbers().map(function)) == STEPS


@pytest.mark.parametrize(
    "exempt", [fl.autograph.experimental.do_not_convert, fl.function(autograph=False)]
)
def test_a_function_may_be_exempt(exempt):
    with pytest.warns(Slow, match="as a loop on one does"):
        assert values(numbers().map(exempt(lambda n: collatz(n)))) == STEPS


def count_calls(program):
    inner = (each for call in program.calls for each in call.operation.attrs.get("branches", ()))
    return len(program.calls) + sum(map(count_calls, inner))


@pytest.mark.parametrize("body", ["x += {0}", "return x + {0}"])
def test_the_cost_is_linear_in_the_ifs(body, load):
    lines = [f"    if n == {each}:\n        {body.format(each)}" for each in range(40)]
    module = load("\n".join(["def f(n):\n    x = n\n    runs.append(1)", *lines, "    return x"]))
    module.runs = []
    dataset = numbers(count=45).map(module.f)
    assert len(module.runs) <= 4
    assert count_calls(dataset._node.program) <= 40 * 4
    assert values(dataset) == [module.f(n) for n in range(45)]


def test_a_result_that_is_sometimes_the_argument_may_be_changed():
    def doubled(row):
        if row["n"] > 4:
            return row
        return {"n": row["n"] * 2}

    def function(n):
        row = doubled({"n": n})
        row["n"] += collatz(n)
        return row["n"]

    assert values(numbers().map(function)) == [function(n) for n in range(9)]


def test_branches_that_are_nested_too_deeply_run_in_python(load):
    lines = [f"    if n == {each}:\n        return n + {each}" for each in range(120)]
    with pytest.warns(Slow, match="nested more than"):
        dataset = numbers(count=3).map(load("\n".join(["def f(n):", *lines, "    return n"])).f)
    assert values(dataset) == [0, 2, 4]


def test_a_long_loop_over_a_constant_is_not_unrolled():
    def function(n):
        for i in fl.range(1000):
            n += i
        return n

    dataset = numbers(count=2).map(function)
    assert values(dataset) == [499500, 499501]
    assert len(dataset._node.program.calls) < 5


@pytest.mark.parametrize("wrap", [lambda rows: rows, enumerate])
def test_short_loops_within_each_other_are_not_all_unrolled(wrap):
    turns = itertools.count()

    def volume(n):
        total = 0
        for _ in wrap(fl.range(17)):
            for _ in wrap(fl.range(17)):
                for _ in wrap(fl.range(17)):
                    tally()
                    total += n
        return total

    tally = turns.__next__
    assert values(numbers(count=3).map(volume)) == [0, 17**3, 2 * 17**3]
    assert next(turns) < 2000


def test_a_vocabulary_is_not_read_for_each_branch():
    class Vocabulary(dict):
        def __iter__(self):  # which makes `dict` ask for the keys
            return super().__iter__()

        def keys(self):
            reads.append(None)
            return super().keys()

    reads, words = [], Vocabulary.fromkeys(range(2000))

    def shift(n):
        for _ in range(20):
            if n % 2:
                n += len(words)
        return n

    assert values(numbers(count=2).map(shift)) == [0, 40001]
    assert 0 < len(reads) < 20


def test_a_change_to_a_long_list_is_not_overlooked():
    def mark(n):
        marks = [0] * 2000
        if n > 1:
            marks[1500] = 7
        return n + marks[1500]

    assert values(numbers(count=3).map(mark)) == [0, 1, 9]


def test_results_that_nothing_reads_are_not_computed():
    def function(n):
        scratch = fl.zeros([0], fl.int32)
        if n > 1:
            scratch = fl.range(n)
            n += fl.size(scratch)
        return n

    assert len(numbers().map(function)._node.program.calls[-1].outputs) == 1


@pytest.fixture
def load(tmp_path):
    """Imports a text as a module."""
    names = (f"module{number}" for number in itertools.count())

    def load(text):
        path = tmp_path / f"{next(names)}.py"
        path.write_text(text)
        spec = importlib.util.spec_from_file_location(path.stem, path)
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    return load


TEXT = "def f(n):\n    if n > 2:\n        n = n + 1\n    return n\n"


def test_a_function_without_source_stays_native():
    exec(TEXT, namespace := {})
    assert values(numbers(count=5).map(namespace["f"])) == [0, 1, 2, 4, 5]
    both = numbers(count=5).map(lambda n: collatz(namespace["f"](n)))
    assert values(both) == [0, 0, 1, 2, 5]


@pytest.mark.parametrize("edited", [TEXT.replace("+", "-"), TEXT.replace("1", "2"), "def f(:"])
def test_an_edit_of_the_file_changes_nothing(edited, load, tmp_path):
    module = load(TEXT)
    (tmp_path / "module0.py").write_text(edited)
    linecache.checkcache()
    assert values(numbers(count=5).map(module.f)) == [0, 1, 2, 4, 5]


def test_a_command_on_the_command_line():
    program = "import feedline as fl\n" + inspect.getsource(collatz)
    program += "assert 'Python' not in fl.data.Dataset.range(3).map(collatz).explain()"
    subprocess.run([sys.executable, "-c", program, "argument"], check=True, timeout=200)


def test_a_cell_of_a_notebook(monkeypatch):
    statements = [
        "import feedline as fl\n",
        "def f(n):\n  while n > 2: n = fl.add(n, -2)\n  return n",
    ]
    text = "".join(statements)
    monkeypatch.setitem(
        linecache.cache, "<cell>", (len(text), None, text.splitlines(True), "<cell>")
    )
    exec(compile("\n" + statements[1], "<cell>", "exec"), namespace := {"fl": fl})
    assert values(numbers(count=5).map(namespace["f"])) == [0, 1, 2, 1, 2]


def a_key(n):
    return {"a": n, "b": -n}["a" if n > 2 else "b"]


def a_function(n):
    chosen = abs
    if n > 2:
        chosen = np.negative if isinstance(n, int) else fl.negative
    return chosen(n)


def a_longer_list(n):
    parts = [n]
    if n > 2:
        parts.append(n)
    return sum(parts)


def maybe_none(n):
    extra = None
    if n > 2:
        extra = n
    try:
        return n if extra is None else n + extra
    except NameError:
        return -n


def an_alias(n):
    first, second = {"x": n}, {"x": -n}
    chosen = first if n > 2 else second
    chosen["x"] += 100
    return first["x"]


def an_alias_of_the_old(n):
    first = current = [n]
    if n > 2:
        current = [-n]
    first[0] += 100
    return current[0]


def an_iterator(n):
    items = iter([1, 2])
    if n > 2:
        n += next(items)
    return n * next(items)


def an_iterator_for_both(n):
    items = iter([1, 2])
    return n + sum(items) if n > 2 else n - sum(items)


def a_set(n):
    seen = set()
    if n > 2:
        seen.add("large")
    return n + len(seen)


def a_count(n):
    return n + len([0] * (2 if n > 2 else 3)) + len(str(5 if n > 3 else 50))


@pytest.mark.parametrize(
    "function",
    [
        a_key,
        a_function,
        a_longer_list,
        maybe_none,
        an_alias,
        an_alias_of_the_old,
        an_iterator,
        an_iterator_for_both,
        a_set,
        a_count,
    ],
)
def test_what_no_tensor_can_stand_for_is_traced_along_each_path(function):
    assert values(numbers().map(function)) == [function(n) for n in range(9)]


def appends(n):
    parts = []
    for i in range(n):
        parts.append(i)
    return sum(parts)


def reads_the_last(n):
    for i in range(n + 1):
        last = i
    return last


def reads_the_previous(n):
    for i in range(n):
        if i > 0:
            n += previous  # noqa: F821
        previous = i  # noqa: F841
    return n


def catches(n):
    try:
        for i in range(n):
            if i == 3:
                raise KeyError(3)
    except KeyError:
        return -n
    return n


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (appends, "what a list is, and its structure varies"),
        (reads_the_last, "'last'"),
        (reads_the_previous, "'previous' has no value before"),
        (catches, "only some elements raise"),
    ],
)
def test_other_loops_run_in_python(function, reason):
    with pytest.warns(Slow, match=f"{reason}.*{__file__}"):
        dataset = numbers().map(lambda n: fl.cast(function(n), fl.int32))
    assert values(dataset) == [function(n) for n in range(9)]


def test_no_tensor_stays_in_what_outlives_the_trace():
    tally = {"large": 0}

    def function(n):
        if n > 2:
            tally["large"] += 1
        return collatz(n)

    assert values(numbers().map(function)) == values(numbers().map(function)) == STEPS
    assert tally == {"large": 0}


def test_a_traceback_has_the_users_lines():
    def function(n):
        for _ in fl.range(n):
            if n > 2:
                n = fl.misspelt(n)
        return n

    with pytest.raises(AttributeError) as raised:
        numbers().map(function)
    last = [each for each in traceback.extract_tb(raised.tb) if each.filename == __file__][-1]
    assert (last.name, last.line) == ("function", "n = fl.misspelt(n)")


def test_a_failure_names_its_line_once():
    def function(n):
        for i in fl.range(n):
            n //= i
        return n

    with pytest.raises(fl.errors.InvalidArgumentError) as raised:
        values(numbers().map(function))
    assert f"line {function.__code__.co_firstlineno + 2}" in str(raised.value)
    assert f"line {function.__code__.co_firstlineno + 1}" not in str(raised.value)


def test_assertions_and_large_integers_fail_for_their_element():
    def function(n):
        assert n != 1
        return int(n)

    dataset = Dataset.from_tensor_slices(np.array([0, 1, 2**31, -(2**31)])).map(function)
    bad = fl.errors.InvalidArgumentError
    assert outcomes(dataset) == [0, bad, bad, -(2**31)]


def test_a_row_of_a_ragged_tensor_passes_through():
    def function(row):
        while fl.size(row) > 2:
            row = row[1:]
        return row[:1] if fl.size(row) > 1 else row

    rows = Dataset.from_tensor_slices(fl.ragged.constant([[1], [2, 3], [4, 5, 6]]))
    assert values(rows.map(function)) == [[1], [2], [5]]


def test_a_loop_over_the_rows_of_a_ragged_tensor():
    def function(n):
        total = 0
        for row in fl.RaggedTensor.from_row_lengths(fl.range(n * 2), fl.fill([n], 2)):
            total += fl.reduce_max(row)
        return total

    assert values(numbers().map(function)) == [n * n for n in range(9)]


def test_a_converted_dataset_can_be_pickled():
    assert values(pickle.loads(pickle.dumps(numbers().map(collatz)))) == STEPS


def drawing(n):
    total = fl.random.uniform([])
    if total < 0.5:
        total += fl.random.uniform([])
    for i in fl.range(n):
        if i % 2 == 0:
            total += fl.cond(i > 1, lambda: fl.random.normal([]), lambda: fl.random.uniform([]))
        while fl.random.uniform([]) < 0.3:
            total += 1
    corner = fl.image.sample_distorted_bounding_box(
        [90, 70, 3], fl.zeros([1, 0, 4]), use_image_if_no_bounding_boxes=True
    )[0]
    return total, corner, fl.map_fn(lambda _: fl.random.uniform([]), fl.zeros([2]))


def test_python_draws_what_the_converted_function_does():
    def build(wrap):
        fl.random.set_seed(3)
        return list(numbers(count=20).map(wrap(drawing)))

    try:
        same_in_python(build)
    finally:
        fl.random.set_seed(None)


@pytest.mark.parametrize("seed", [None, 1])
@pytest.mark.parametrize("turns", [fl.range, lambda n: Dataset.range(fl.cast(n, fl.int64))])
def test_each_turn_draws_anew(turns, seed):
    def function(n):
        draws = fl.zeros([0])
        for _ in turns(n * 0 + 3):
            draws = fl.concat([draws, fl.random.uniform([1], seed=seed)], 0)
        return draws

    assert len(np.unique(values(numbers(count=4).map(function)))) == 12


def test_a_shuffle_after_a_draw_in_a_branch():
    def function(n):
        if n > 1:
            n += fl.random.uniform([], 0, 1, fl.int32)
        return Dataset.range(20).shuffle(20).map(lambda x: (x, fl.random.uniform([]))).batch(20)

    orders, draws = zip(*numbers(count=4).flat_map(function), strict=True)
    assert (len(np.unique(orders, axis=0)), len(np.unique(draws))) == (4, 80)


class Writer:
    """Writes a random function of `n`, which TensorFlow can convert too."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.loops = itertools.count()

    def place(self):
        return self.random.choice(["a", "b", "d['k']"])

    def value(self, depth=1):
        if depth and self.random.random() < 0.2:
            return f"({self.value(0)} if {self.test(0)} else {self.value(0)})"
        return f"({self.place()} * {self.random.randint(1, 5)} + {self.place()} + n) % 11"

    def test(self, depth=1):
        if depth and self.random.random() < 0.4:
            return f"({self.test(0)} {self.random.choice(['and', 'or', 'and not'])} {self.test(0)})"
        return f"{self.value(0)} > {self.random.randint(2, 8)}"

    def block(self, depth, jumps):
        lines = [x for _ in range(self.random.randint(1, 3)) for x in self.statement(depth, jumps)]
        return ["    " + line for line in lines]

    def statement(self, depth, jumps):
        kind = self.random.choice(["assign", "jump", *(["if", "if", "for", "while"] * bool(depth))])
        change = f"{self.place()} = {self.value()}"
        if kind == "assign":
            return [change]
        if kind == "jump":
            jump = self.random.choice([f"return {self.value()}", *jumps])
            return [f"if {self.test()}:", f"    {change}", f"    {jump}"]
        if kind == "if":
            lines = [f"if {self.test()}:", *self.block(depth - 1, jumps)]
            return lines + ["else:", *self.block(depth - 1, jumps)] * self.random.randint(0, 1)
        i = f"i{next(self.loops)}"
        head = [f"for {i} in range({self.place()} % 4):", f"    a = (a + {i}) % 11"]
        if kind == "while":
            head = [f"{i} = n * 0", f"while {i} < 3 and {self.test()}:", f"    {i} += 1"]
        return head + self.block(depth - 1, ["break", "continue"])

    def function(self):
        start = ["def f(n):", "    a, b, d = n % 3, n % 5, {'k': n % 7}"]
        return "\n".join([*start, *self.block(3, []), "    return a + 11 * b + 121 * d['k']"])


@pytest.mark.parametrize("seed", range(20))
def test_random_programs(seed, load):
    function = load(Writer(seed).function()).f
    found = values(numbers(count=60).map(function))
    assert found == [function(n) for n in range(60)]
    if seed in (1, 2):  # TensorFlow takes seconds for some.
        assert_same(found, values(numbers(tf, 60).map(function)))
