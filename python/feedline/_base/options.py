"""`data.Options` and its parts."""

from __future__ import annotations

import enum

from feedline._base.option_group import Field, OptionGroup, alias, option, subgroup


class AutoShardPolicy(enum.IntEnum):
    """How a TensorFlow distribution strategy would divide the input. A hint: use `shard`."""

    OFF = -1
    AUTO = 0
    FILE = 1
    DATA = 2
    HINT = 3


class AutotuneAlgorithm(enum.Enum):
    """How TensorFlow would search for buffer sizes and thread counts. A hint."""

    DEFAULT = 0
    HILL_CLIMB = 1
    GRADIENT_DESCENT = 2
    MAX_PARALLELISM = 3
    STAGE_BASED = 4


class ExternalStatePolicy(enum.Enum):
    """What TensorFlow would do on saving a pipeline that depends on outside state. A hint."""

    WARN = 0
    IGNORE = 1
    FAIL = 2


class AutotuneOptions(OptionGroup):
    """The fields of `Options.autotune`. All are hints."""

    enabled = option(bool)
    autotune_algorithm = option(AutotuneAlgorithm)
    cpu_budget = option(int)
    ram_budget = option(int)
    initial_parallelism = option(int)
    min_parallelism = option(int)


class DistributeOptions(OptionGroup):
    """The fields of `Options.experimental_distribute`. All are hints."""

    auto_shard_policy = Field(AutoShardPolicy, lambda: AutoShardPolicy.AUTO)
    num_devices = option(int)


class MapVectorizationOptions(OptionGroup):
    """The fields of `OptimizationOptions.map_vectorization`. All are hints."""

    enabled = option(bool)
    use_choose_fastest = option(bool)


class OptimizationOptions(OptionGroup):
    """The fields of `Options.experimental_optimization`.

    `apply_default_optimizations`, `noop_elimination` and `shuffle_and_repeat_fusion` are
    honoured, because in TensorFlow they change the order of a repeated shuffle. The rest are hints.
    """

    apply_default_optimizations = option(bool)
    noop_elimination = option(bool)
    shuffle_and_repeat_fusion = option(bool)

    filter_fusion = option(bool)
    filter_parallelization = option(bool)
    inject_prefetch = option(bool)
    map_and_batch_fusion = option(bool)
    map_and_filter_fusion = option(bool)
    map_fusion = option(bool)
    map_parallelization = option(bool)
    parallel_batch = option(bool)
    seq_interleave_prefetch = option(bool)

    # Only older versions of TensorFlow have these.
    autotune = option(bool)
    autotune_buffers = option(bool)
    autotune_cpu_budget = option(int)
    autotune_ram_budget = option(int)
    filter_with_random_uniform_fusion = option(bool)
    hoist_random_uniform = option(bool)
    map_vectorization = subgroup(MapVectorizationOptions)
    reorder_data_discarding_ops = option(bool)


class ServiceOptions(OptionGroup):
    """The fields of `Options.experimental_service`. All are hints."""

    pinned = option(bool)


class StatsOptions(OptionGroup):
    """The fields of `Options.experimental_stats`. All are hints."""

    aggregator = option(object)
    counter_prefix = option(str)
    latency_all_edges = option(bool)
    prefix = option(str)


class ThreadingOptions(OptionGroup):
    """The fields of `Options.threading`.

    `private_threadpool_size` limits the threads that work for the pipeline.
    `max_intra_op_parallelism` is a hint.
    """

    max_intra_op_parallelism = option(int)
    private_threadpool_size = option(int)


class Options(OptionGroup):
    """Settings for a whole pipeline. Set its fields, and then pass it to `Dataset.with_options`.

    These fields take effect:

    - `threading.private_threadpool_size` limits the threads that work for the pipeline.
    - `apply_default_optimizations`, `noop_elimination` and `shuffle_and_repeat_fusion` of
      `experimental_optimization` change the order of a repeated shuffle as they do in TensorFlow.

    Every other field is a hint: it is checked and kept, but changes nothing. So the order of the
    elements is repeatable even with `deterministic = False`.

    Raises:
        TypeError: A field is set to a value of the wrong type.
        AttributeError: A field that does not exist is set.

    Example:
        >>> options = fl.data.Options()
        >>> options.threading.private_threadpool_size = 2
        >>> ds = fl.data.Dataset.range(3).with_options(options)
        >>> ds.options().threading.private_threadpool_size
        2
    """

    autotune = subgroup(AutotuneOptions)
    dataset_name = option(str)
    deterministic = option(bool)
    experimental_distribute = subgroup(DistributeOptions)
    experimental_external_state_policy = option(ExternalStatePolicy)
    experimental_optimization = subgroup(OptimizationOptions)
    experimental_service = subgroup(ServiceOptions)
    experimental_slack = option(bool)
    experimental_symbolic_checkpoint = option(bool)
    experimental_warm_start = option(bool)
    framework_type = option(list)
    threading = subgroup(ThreadingOptions)

    experimental_deterministic = alias(deterministic)
    experimental_threading = alias(threading)

    # Only older versions of TensorFlow have these.
    experimental_autotune = option(bool)
    experimental_stats = subgroup(StatsOptions)

    def merge(self, options: Options) -> Options:
        """Returns new options with the fields that either side has set.

        Args:
            options: The other options. They win where both sides have set a field.

        Raises:
            TypeError: `options` is not an `Options`.
        """
        if not isinstance(options, Options):
            raise TypeError(f"Options can only be merged with Options, not {options!r}.")
        merged = self._copy()
        merged._update(options)
        return merged
