import enum
import operator
import pickle

import pytest
import tensorflow as tf

import feedline as fl

ENUMS = ["AutoShardPolicy", "AutotuneAlgorithm", "ExternalStatePolicy"]


def field_paths(group, prefix=""):
    for name, member in vars(type(group)).items():
        if isinstance(member, property):
            value = getattr(group, name)
            if type(value).__name__.endswith("Options"):
                yield from field_paths(value, f"{prefix}{name}.")
            else:
                yield prefix + name


def assign(options, path, value):
    owner, _, name = path.rpartition(".")
    setattr(operator.attrgetter(owner)(options) if owner else options, name, value)


def behaviour(library, path):
    """The field's default, and what comes of assigning a value of each type."""
    read = operator.attrgetter(path)
    members = [next(iter(getattr(library.data.experimental, name))) for name in ENUMS]
    results = [read(library.data.Options())]
    for value in [True, 3, 1.5, "text", ["text"], None, *members]:
        options = library.data.Options()
        try:
            assign(options, path, value)
            results.append(read(options))
        except TypeError:
            results.append(TypeError)
    return [result.name if isinstance(result, enum.Enum) else result for result in results]


def test_every_field_behaves_as_in_tensorflow():
    paths = list(field_paths(tf.data.Options()))
    assert "autotune.ram_budget" in paths
    for path in paths:
        assert behaviour(fl, path) == behaviour(tf, path), path


@pytest.mark.parametrize("name", ENUMS)
def test_enums_are_tensorflows(name):
    ours, theirs = (getattr(library.data.experimental, name) for library in (fl, tf))
    assert {m.name: m.value for m in ours} == {m.name: m.value for m in theirs}


def test_older_spellings():
    options = fl.data.Options()
    options.experimental_deterministic = False
    options.experimental_threading.private_threadpool_size = 3
    options.experimental_optimization.autotune_buffers = True
    options.experimental_optimization.map_vectorization.enabled = True
    options.experimental_stats.latency_all_edges = True
    assert (options.deterministic, options.threading.private_threadpool_size) == (False, 3)
    assert pickle.loads(pickle.dumps(options)) == options != fl.data.Options()


@pytest.mark.parametrize("library", [fl, tf])
def test_merging_prefers_the_argument_and_changes_neither_side(library):
    first, second = library.data.Options(), library.data.Options()
    first.deterministic, second.deterministic = True, False
    first.threading.private_threadpool_size = 2
    second.threading.max_intra_op_parallelism = 1
    merged = first.merge(second)
    assert merged.deterministic is False
    assert merged.threading.private_threadpool_size == 2
    assert merged.threading.max_intra_op_parallelism == 1
    assert (first.deterministic, first.threading.max_intra_op_parallelism) == (True, None)
    with pytest.raises(TypeError):
        first.merge(1)


@pytest.mark.parametrize("library", [fl, tf])
@pytest.mark.parametrize("path", ["determinstic", "threading.size"])
def test_an_unknown_field_is_refused(library, path):
    with pytest.raises(AttributeError):
        assign(library.data.Options(), path, True)


def test_a_frozen_copy_is_independent_and_read_only():
    options = fl.data.Options()
    options.threading.private_threadpool_size = 2
    frozen = options._frozen_copy()
    assert frozen == options
    options.threading.private_threadpool_size = 4
    assert frozen.threading.private_threadpool_size == 2
    for target in (frozen, pickle.loads(pickle.dumps(frozen)), tf.data.Dataset.range(1).options()):
        for path in ("deterministic", "experimental_deterministic", "autotune.enabled"):
            with pytest.raises(ValueError, match="with_options"):
                assign(target, path, True)
    assign(frozen.merge(options), "autotune.enabled", True)
