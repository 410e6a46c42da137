"""The `Dataset` class."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from feedline._base import dtypes, namespace
from feedline._base.options import Options
from feedline._base.settings import size_pool_for_worker
from feedline._base.urls import StorageOptions, keyring
from feedline._dataset.cache_files import file_description, share_suffix
from feedline._dataset.compiled import Compiled, options_of
from feedline._dataset.frameworks import prefetch_depth, require
from feedline._dataset.indexed import Access, describe_index
from feedline._dataset.iterator import Iterator, NumpyIterator
from feedline._dataset.losses import loss_logger
from feedline._dataset.probing import first_elements
from feedline._dataset.selections import safely_selected
from feedline._dataset.sharing.dealers import plan_for_caller
from feedline._dataset.sharing.seeds import safely_distributed
from feedline._dataset.sharing.workers import Handover, require_known_place
from feedline._dataset.single_element import read_single_element
from feedline._dataset.views import zip_attrs
from feedline._plan.node import INFINITE, UNKNOWN, Node
from feedline._plan.stages.arguments import integer_setting
from feedline._plan.stages.batch import batch, padded_batch
from feedline._plan.stages.cache import cache
from feedline._plan.stages.choose import choose, sample
from feedline._plan.stages.composite_batch import ragged_batch, sparse_batch
from feedline._plan.stages.concatenate import concatenate
from feedline._plan.stages.distribute import distribute
from feedline._plan.stages.generator import from_generator
from feedline._plan.stages.groups import bucket_by_sequence_length, group_by_window
from feedline._plan.stages.hints import prefetch, with_options
from feedline._plan.stages.ignore_errors import ignore_errors
from feedline._plan.stages.interleave import interleave
from feedline._plan.stages.list_files import list_files
from feedline._plan.stages.mapping import filtered, mapped, take_while
from feedline._plan.stages.nested import DatasetBase, cardinality_of, nodes_of, with_parameters
from feedline._plan.stages.numbers import LARGEST, counter, number_range, random_numbers
from feedline._plan.stages.rebatch import rebatch
from feedline._plan.stages.repeat import repeat
from feedline._plan.stages.scan import scan
from feedline._plan.stages.selection import shard, skip, take
from feedline._plan.stages.shuffle import global_shuffle, shuffle
from feedline._plan.stages.single_element import single_element
from feedline._plan.stages.tensors import from_tensor_slices, from_tensors
from feedline._plan.stages.unbatch import unbatch
from feedline._plan.stages.unique import unique
from feedline._plan.stages.window import window
from feedline._plan.stages.zip import zip_arguments, zipped
from feedline._program import context
from feedline._values import structure
from feedline._values.tensor import Tensor

if TYPE_CHECKING:
    from feedline._adapters.for_jax import JaxDataset
    from feedline._adapters.for_keras import KerasDataset
    from feedline._adapters.for_torch import TorchDataset


class Dataset(DatasetBase):
    """A sequence of elements, each a nest of tensors.

    A data set is an immutable, picklable plan: each method returns a new one, and nothing is read
    until it is iterated. What it yields depends on the files, the pipeline and the seeds, and never
    on the number of threads. A `name` argument is accepted everywhere, and only as a label.
    """

    _compiled: Compiled | None = None
    _access: Access | None = None

    @staticmethod
    def from_tensor_slices(tensors: Any, name: str | None = None) -> Dataset:
        """An element for each index along the first axis of a nest of tensors.

        They may be sparse or ragged. A list of data sets gives each of them as an element.
        Arrays are copied, so they may be changed afterwards.
        """
        return Dataset(from_tensor_slices(tensors))

    @staticmethod
    def from_tensors(tensors: Any, name: str | None = None) -> Dataset:
        """One element: a copy of `tensors`."""
        return Dataset(from_tensors(tensors))

    @staticmethod
    def from_generator(
        generator: Callable[..., Iterable[Any]],
        output_types: Any = None,
        output_shapes: Any = None,
        args: Any = None,
        output_signature: Any = None,
        name: str | None = None,
    ) -> Dataset:
        """What `generator(*args)` yields. It is called anew for each pass, on a worker thread.

        `output_signature` is a nest of specs, which every element must fit. The older way is to
        give `output_types`, and perhaps `output_shapes`. `args` may be tensors, and arrive as
        numpy values. Each element is copied, so the generator may fill one array again and again.
        An exception reaches the consumer as it is, after the elements before it.
        """
        return Dataset(
            from_generator(generator, output_types, output_shapes, args, output_signature)
        )

    @staticmethod
    def list_files(
        file_pattern: Any,
        shuffle: bool | None = None,
        seed: Any = None,
        name: str | None = None,
        *,
        storage_options: StorageOptions = None,
    ) -> Dataset:
        """The names that match one or more glob patterns, sorted and then, by default, shuffled.

        The patterns are matched now, and `**` matches across folders. A file that several match is
        listed once. Caches, unfinished files, markers such as `_SUCCESS`, and the sidecars of
        record files are left out. A reader without `storage_options` uses the ones given here.

        Raises `InvalidArgumentError` if nothing matches, `NotFoundError` if a shard is missing
        from a series, and `FailedPreconditionError` for two generations of shards.
        """
        return Dataset(list_files(file_pattern, shuffle, seed, storage_options))

    @staticmethod
    def range(*args: Any, **kwargs: Any) -> Dataset:
        """The numbers of Python's `range(*args)`, as int64 or as the keyword `output_type` says."""
        return Dataset(number_range(*args, **kwargs))

    @staticmethod
    def counter(
        start: Any = 0, step: Any = 1, dtype: Any = dtypes.int64, name: str | None = None
    ) -> Dataset:
        """Counts from `start` by `step`, without end."""
        return Dataset(counter(start, step, dtype))

    @staticmethod
    def random(
        seed: Any = None, rerandomize_each_iteration: Any = None, name: str | None = None
    ) -> Dataset:
        """Random int64 scalars from 0 to 2**32 - 1, without end. Seeded, they are TensorFlow's.

        Every pass gives the same numbers, unless `rerandomize_each_iteration` is set.
        """
        return Dataset(random_numbers(seed, rerandomize_each_iteration))

    @staticmethod
    def zip(*args: Any, datasets: Any = None, name: str | None = None) -> Dataset:
        """An element from each data set at a time, nested as they are, until the shortest ends.

        Give the data sets as arguments, or as one nest of tuples and dicts. Inputs that are made
        of one shuffled dataset have the same order, so their elements line up.
        """
        plan = zipped(zip_arguments(args, datasets))
        return Dataset(plan.with_attrs(**zip_attrs(plan.inputs)))

    def enumerate(self, start: Any = 0, name: str | None = None) -> Dataset:
        """Pairs of an int64 that counts from `start`, and an element."""
        return Dataset.zip(Dataset.range(start, LARGEST), self)

    def concatenate(self, dataset: Any, name: str | None = None) -> Dataset:
        """These elements, and then those of `dataset`, which may differ only in their shapes."""
        return Dataset(concatenate(*nodes_of([self, dataset], "concatenate")))

    @staticmethod
    def choose_from_datasets(
        datasets: Any, choice_dataset: Any, stop_on_empty_dataset: bool = True
    ) -> Dataset:
        """For each integer in `choice_dataset`, the next element of the data set at that index.

        When a data set that has run out is chosen, this ends. If `stop_on_empty_dataset` is false,
        that choice is passed over instead, until all have run out.
        """
        sources = nodes_of(list(datasets), "choose_from_datasets")
        (choices,) = nodes_of([choice_dataset], "choose_from_datasets")
        return Dataset(choose(sources, choices, stop_on_empty_dataset))

    @staticmethod
    def sample_from_datasets(
        datasets: Any,
        weights: Any = None,
        seed: Any = None,
        stop_on_empty_dataset: bool = False,
        rerandomize_each_iteration: Any = None,
    ) -> Dataset:
        """Takes each element from one of `datasets` at random. Seeded choices are TensorFlow's.

        `weights` has a number for each data set, in proportion to which it is chosen, or is a data
        set with such a vector for each choice. By default all weigh the same.

        When one runs out the others go on, so the mixture changes. With `stop_on_empty_dataset`,
        this ends instead when that one is next chosen.
        """
        sources = nodes_of(list(datasets), "sample_from_datasets")
        return Dataset(
            sample(sources, weights, seed, stop_on_empty_dataset, rerandomize_each_iteration)
        )

    def map(
        self,
        map_func: Callable[..., Any],
        num_parallel_calls: Any = None,
        deterministic: bool | None = None,
        synchronous: bool | None = None,
        use_unbounded_threadpool: bool = False,
        name: str | None = None,
    ) -> Dataset:
        """The result of `map_func` for each element. A tuple is spread over its arguments.

        The function is traced now, into a native program that runs in parallel without the GIL.
        If it cannot be, it runs in Python for each element, with a `PerformanceWarning`: then one
        call at a time, unless `num_parallel_calls` allows more. The other arguments are hints, and
        the order is always kept.
        """
        return Dataset(mapped(self._node, map_func, None if synchronous else num_parallel_calls))

    def filter(self, predicate: Callable[..., Any], name: str | None = None) -> Dataset:
        """The elements for which `predicate`, which is traced as in `map`, returns true."""
        return Dataset(safely_selected(filtered(self._node, predicate)))

    def interleave(
        self,
        map_func: Callable[..., Any],
        cycle_length: Any = None,
        block_length: Any = None,
        num_parallel_calls: Any = None,
        deterministic: bool | None = None,
        name: str | None = None,
    ) -> Dataset:
        """Makes a data set of each element, and takes turns among `cycle_length` of them.

        Each turn gives `block_length` elements (1 by default), in TensorFlow's order. The default
        cycle, also for `AUTOTUNE`, is 16 on every machine. Files in the cycle are always read at
        the same time, so `num_parallel_calls` and `deterministic` are hints.
        """
        return Dataset(
            interleave(self._node, map_func, cycle_length, block_length, num_parallel_calls)
        )

    def flat_map(self, map_func: Callable[..., Any], name: str | None = None) -> Dataset:
        """Makes a data set of each element, and gives their elements one data set after another."""
        return Dataset(interleave(self._node, map_func, cycle_length=1))

    def apply(self, transformation_func: Callable[[Any], Any]) -> Dataset:
        """The data set that `transformation_func` makes of this one."""
        result = transformation_func(self)
        if not isinstance(result, Dataset):
            raise TypeError(f"transformation_func must return a Dataset, not {result!r}.")
        return result

    def scan(
        self, initial_state: Any, scan_func: Callable[..., Any], name: str | None = None
    ) -> Dataset:
        """Like `map`, with a state: `scan_func(state, element)` returns the next one and a result.

        The state keeps its nesting and dtypes, and may change its shapes. The function is traced
        as in `map`, and runs for one element at a time.
        """
        return Dataset(scan(self._node, initial_state, scan_func, fold=False))

    def take_while(self, predicate: Callable[..., Any], name: str | None = None) -> Dataset:
        """The elements before the first for which `predicate`, traced as in `map`, is false."""
        return Dataset(take_while(self._node, predicate))

    def unique(self, name: str | None = None) -> Dataset:
        """Each element the first time that it appears. They must be int32, int64 or strings."""
        return Dataset(unique(self._node))

    def ignore_errors(
        self, log_warning: bool = False, name: str | None = None, *, max_errors: int | None = None
    ) -> Dataset:
        """Drops bad data, and lists each loss in the iterator's `skipped`.

        Data is bad if it is damaged or cut, or if an operation refuses its values: a record that
        does not parse, an image that does not decode, a failed assertion. Only that element is
        lost, which after `batch` is the whole batch. A missing file, a failing disk, a lack of
        memory and an exception from your own Python code are still raised. So is the error of a
        data set in which every element is refused, as by a misspelt feature name.

        Args:
            log_warning: Log each loss as a warning, through `logging.getLogger("feedline")`.
            name: A label.
            max_errors: Once this stage has dropped this many in an iteration, raise them again.
        """
        return Dataset(ignore_errors(self._node, loss_logger(log_warning), max_errors))

    def shuffle(
        self,
        buffer_size: Any,
        seed: Any = None,
        reshuffle_each_iteration: bool | None = True,
        name: str | None = None,
    ) -> Dataset:
        """Draws each element at random from a buffer of the next `buffer_size`.

        With `seed`, or after `random.set_seed`, the order is TensorFlow's, pass for pass. A size of
        `UNKNOWN_CARDINALITY` holds everything. Records wait in the buffer as references into their
        files, even if a `map` comes first, so a large buffer is cheap.

        Each pass has a new order unless `reshuffle_each_iteration` is false. Only such a fixed
        order can be split with `take` and `skip`. For any other they raise `ValueError`, since the
        parts would leak into each other.
        """
        return Dataset(shuffle(self._node, buffer_size, seed, reshuffle_each_iteration))

    def global_shuffle(
        self, seed: Any = None, reshuffle_each_iteration: bool | None = True
    ) -> Dataset:
        """All elements in a random order, without a buffer.

        It works on uncompressed TFRecord files and TFDS splits, which it indexes now if need be,
        and on `range` and `from_tensor_slices`. `map`, `take`, `skip`, `shard`, `zip` and
        `concatenate` may come between. With a `seed`, the order depends only on that, the length
        and the pass. Each pass has a new one unless `reshuffle_each_iteration` is false.
        """
        return Dataset(global_shuffle(self._node, seed, reshuffle_each_iteration))

    def repeat(self, count: Any = None, name: str | None = None) -> Dataset:
        """`count` passes, or passes without end if it is None or negative.

        Repeating nothing for ever ends at once, with a warning.
        """
        return Dataset(repeat(self._node, count))

    def take(self, count: Any, name: str | None = None) -> Dataset:
        """The first `count` elements, or all if it is negative."""
        return Dataset(safely_selected(take(self._node, count)))

    def skip(self, count: Any, name: str | None = None) -> Dataset:
        """All but the first `count` elements, or none if it is negative.

        Skipped records are neither verified nor parsed.
        """
        return Dataset(safely_selected(skip(self._node, count)))

    def shard(self, num_shards: Any, index: Any, name: str | None = None) -> Dataset:
        """Every `num_shards`-th element, starting with number `index`.

        The shards of different processes are disjoint, even after an unseeded shuffle such as that
        of `list_files`. If only maps come between, the shard is taken first and then shuffled.
        Otherwise the shuffle gets a fixed seed. Each shard of a dataset counts its own epochs, so
        one process may read them all. Other shards' records are neither verified nor parsed.
        """
        return Dataset(safely_selected(shard(self._node, num_shards, index)))

    def distribute(
        self, rank: Any = None, world_size: Any = None, remainder: str = "pad"
    ) -> Dataset:
        """This rank's elements: number i goes to rank i mod `world_size`.

        Other ranks' records are neither verified nor parsed, and a `map` is not called for them,
        unless a stage before this needs their values, as `filter` does. Every rank must build the
        same pipeline, so an unseeded shuffle before this raises `ValueError`. So does an unseeded
        random operation in or before a stage that looks at values, such as `filter`. Ranks that
        share a process group compare their pipelines, files, seeds and epochs as they iterate, and
        raise `FailedPreconditionError` if those differ.

        Args:
            rank: With `world_size`, by default that of torch.distributed or JAX if one has been
                initialised, or else what torchrun, MPI or srun put in the environment, or else 0 of
                1. If they say otherwise by the time of an iteration, that raises.
            world_size: The number of ranks.
            remainder: For when the elements do not divide evenly. "pad" repeats elements from the
                start and "drop" leaves out the last few, so that all ranks take equal steps. "keep"
                gives each element exactly once, for evaluation.
        """
        share = distribute(self._node, rank, world_size, remainder, require_known_place)
        return Dataset(safely_distributed(share))

    def batch(
        self,
        batch_size: Any,
        drop_remainder: Any = False,
        num_parallel_calls: Any = None,
        deterministic: bool | None = None,
        name: str | None = None,
    ) -> Dataset:
        """Stacks each `batch_size` elements along a new first axis.

        The last batch may be short, unless `drop_remainder` is set. If an element failed, its
        batch raises that error, and iteration can go on with the next batch. Batches are always
        made in parallel and in order, so the other arguments are hints.
        """
        return Dataset(batch(self._node, batch_size, drop_remainder))

    def padded_batch(
        self,
        batch_size: Any,
        padded_shapes: Any = None,
        padding_values: Any = None,
        drop_remainder: Any = False,
        name: str | None = None,
    ) -> Dataset:
        """As `batch`, after padding each tensor at the end of its axes.

        `padded_shapes` is nested like an element. A size of None or -1 stands for the longest in
        the batch, which is the default wherever the size varies. An element that exceeds a given
        size raises `DataLossError`. `padding_values` is nested likewise, or is one value for all;
        the default is 0 or `b""`.
        """
        return Dataset(
            padded_batch(self._node, batch_size, padded_shapes, padding_values, drop_remainder)
        )

    def ragged_batch(
        self,
        batch_size: Any,
        drop_remainder: Any = False,
        row_splits_dtype: Any = dtypes.int64,
        name: str | None = None,
    ) -> Dataset:
        """As `batch`, but a tensor with a size that may vary becomes a `RaggedTensor`."""
        return Dataset(ragged_batch(self._node, batch_size, drop_remainder, row_splits_dtype))

    def sparse_batch(self, batch_size: Any, row_shape: Any, name: str | None = None) -> Dataset:
        """Makes a `SparseTensor` of each `batch_size` dense tensors.

        Its rows have `row_shape`, which no element may exceed. There, None or -1 stands for the
        largest in the batch.
        """
        return Dataset(sparse_batch(self._node, batch_size, row_shape))

    def unbatch(self, name: str | None = None) -> Dataset:
        """Splits each element along its first axis, whose size may vary between elements."""
        return Dataset(unbatch(self._node))

    def rebatch(
        self, batch_size: Any, drop_remainder: Any = False, name: str | None = None
    ) -> Dataset:
        """As `unbatch` and then `batch`. `batch_size` may be a list of sizes to use in turn."""
        return Dataset(rebatch(self._node, batch_size, drop_remainder))

    def window(
        self,
        size: Any,
        shift: Any = None,
        stride: Any = 1,
        drop_remainder: Any = False,
        name: str | None = None,
    ) -> Dataset:
        """Windows of `size` elements that lie `stride` apart, one starting every `shift` elements.

        A window is nested like an element, with a data set in place of each tensor. `shift` is
        `size` by default. The last windows may be short, unless `drop_remainder` is set.
        """
        return Dataset(safely_selected(window(self._node, size, shift, stride, drop_remainder)))

    def group_by_window(
        self,
        key_func: Callable[..., Any],
        reduce_func: Callable[..., Any],
        window_size: Any = None,
        window_size_func: Callable[..., Any] | None = None,
        name: str | None = None,
    ) -> Dataset:
        """Collects elements by their integer key, and gives `reduce_func(key, window)`'s elements.

        A window is a data set. It is full at `window_size` elements, or `window_size_func(key)`:
        give one of the two. At the end the other windows follow, in the order of their keys.
        """
        return Dataset(
            group_by_window(self._node, key_func, reduce_func, window_size, window_size_func)
        )

    def bucket_by_sequence_length(
        self,
        element_length_func: Callable[..., Any],
        bucket_boundaries: Any,
        bucket_batch_sizes: Any,
        padded_shapes: Any = None,
        padding_values: Any = None,
        pad_to_bucket_boundary: bool = False,
        no_padding: bool = False,
        drop_remainder: bool = False,
        name: str | None = None,
    ) -> Dataset:
        """Batches elements of about the same length, so that little padding is needed.

        An element goes to the first bucket whose boundary is greater than its length, or else to
        the last, so there is one more batch size than boundaries. Batches are padded as by
        `padded_batch`, or with `no_padding` not at all. With `pad_to_bucket_boundary`, sizes that
        vary are padded to the boundary less one, and no length may reach the last boundary.
        """
        buckets = element_length_func, bucket_boundaries, bucket_batch_sizes
        padding = padded_shapes, padding_values, pad_to_bucket_boundary, no_padding
        return Dataset(bucket_by_sequence_length(self._node, *buckets, *padding, drop_remainder))

    def cache(self, filename: Any = "", name: str | None = None) -> Dataset:
        """Keeps the elements of the first pass that reaches the end, and gives them ever after.

        So a shuffle or a random operation before this happens only once. Without a `filename`,
        they are kept in memory, for this data set and all that are derived from it.

        With one, they go to the file `filename + ".feedline-cache"`, which appears only once it is
        whole. Later runs read it instead of the input if they have the same stages, functions,
        seeds and files when they call `cache`. Otherwise they replace it. If it is damaged they
        raise `DataLossError`, and if it has another element spec, `FailedPreconditionError`.
        A pass with an error in it leaves no file. After `distribute` or `shard`, each share has a
        file of its own, such as `filename.part-0-of-2.feedline-cache`.
        """
        return Dataset(cache(self._node, filename, share_suffix(self._node), file_description))

    def prefetch(self, buffer_size: Any, name: str | None = None) -> Dataset:
        """A hint to keep `buffer_size` elements ready. Every pipeline reads ahead without it."""
        return Dataset(prefetch(self._node, buffer_size))

    def with_options(self, options: Options, name: str | None = None) -> Dataset:
        """The same elements, with `options` applied to the whole pipeline."""
        return Dataset(with_options(self._node, options))

    def options(self) -> Options:
        """The options set on this data set and those before it. They cannot be changed."""
        return options_of(self._node)._frozen_copy()

    @property
    def element_spec(self) -> Any:
        """The specs of the elements, nested as they are."""
        return self._node.spec

    def cardinality(self) -> Tensor:
        """The length, `INFINITE_CARDINALITY` or `UNKNOWN_CARDINALITY`, without reading.

        Inside a traced function, a length that depends on the element is unknown, but for a window
        or a tensor's slices, also after `map` and `shuffle`.
        """
        return cardinality_of(self._node)

    def __len__(self) -> int:
        length = int(cardinality_of(plan_for_caller(self._node)).numpy())
        if length == INFINITE:
            raise TypeError("The dataset is infinite.")
        if length == UNKNOWN:
            raise TypeError(
                "The dataset length is unknown. TFRecord files have one if they are opened with "
                "indexed=True, up to a stage such as filter. A loop needs none, and nor does a "
                "DataLoader over dataset.to_torch()."
            )
        return length

    def explain(self) -> str:
        """The plan as it will run, from the source down: what is fused, and what runs in Python.

        The last lines say what it costs to restore a saved position.
        """
        from feedline._dataset.resume import levels
        from feedline._plan.explain import explain

        return "\n".join([explain(self._node), *levels.describe(self._node)])

    def __iter__(self) -> Iterator:
        """Starts a pass. It yields arrays and `bytes` that also have `numpy()`."""
        return Iterator(self._compile(), adopt=self._adopt)

    def iterator(self, *, epoch: int | None = None) -> Iterator:
        """`iter(dataset)` or, given `epoch`, the iteration that follows so many whole ones.

        That one has its epoch's order and random values, however often the data set has been
        iterated, and does not count as an iteration itself.
        """
        if epoch is None:
            return iter(self)
        number = integer_setting(epoch, "epoch")
        compiled = self._compile()
        passes = compiled.passes_in_epoch(number)
        if number < 0 or any(each >= 2**62 for each in passes):
            raise ValueError(f"epoch must be at least 0 and far below 2**63, not {number}.")
        return Iterator(compiled, passes, self._adopt)

    def as_numpy_iterator(self) -> NumpyIterator:
        """Starts a pass that yields plain numpy arrays, numpy scalars and `bytes`.

        As in TensorFlow, a sparse tensor comes as a dense array, and a ragged one as an array of
        rows. Iterate the data set itself to get their parts.
        """
        types = [dtype for dtype, _ in structure.component_types(self._node.spec)]
        if dtypes.variant in types and not self._node.barren:
            raise TypeError(
                "as_numpy_iterator cannot yield data sets. Iterate the data set itself."
            )
        return NumpyIterator(self._compile(), adopt=self._adopt)

    def reduce(
        self, initial_state: Any, reduce_func: Callable[..., Any], name: str | None = None
    ) -> Any:
        """The last state, where `reduce_func(state, element)` returns the next, as in `scan`."""
        return Dataset(scan(self._node, initial_state, reduce_func, fold=True)).get_single_element()

    def get_single_element(self, name: str | None = None) -> Any:
        """The only element, as tensors. Raises `InvalidArgumentError` if there is not just one."""
        if context.is_tracing() or context.in_function():
            return single_element(self._node)
        return read_single_element(self._compile())

    def __getitem__(self, index: Any) -> Any:
        """The element at `index`, as iteration yields it. Files must be opened with `indexed=True`.

        Random operations in a `map` draw afresh at each access.
        """
        return self.__getitems__([index])[0]

    def __getitems__(self, indices: Iterable[Any]) -> list[Any]:
        """The element at each index. They are read and parsed together."""
        if self._access is None:
            self._access = Access(self._node)
        return self._access.fetch(indices)

    def to_torch(
        self, *, device: Any = None, pin_memory: bool = False, prefetch: int = 2
    ) -> TorchDataset:
        """A PyTorch `IterableDataset` of tensors that share the batches' memory.

        Loop over it, or give it to `DataLoader(..., batch_size=None)` or torchdata's
        `StatefulDataLoader`. Each loop is the next epoch, as `iterator(epoch=n)` gives it, with
        the same batches in the same order for any number of workers.

        Sparse values become sparse COO tensors, and ragged ones jagged nested tensors. Strings
        stay as `as_numpy_iterator` gives them.

        Args:
            device: Where to put the tensors. For CUDA they are pinned and copied on a side stream.
            pin_memory: Pins tensors that stay on the host. Without CUDA it does nothing.
            prefetch: How many elements are pinned or copied ahead of the one in use.

        A `DataLoader`'s workers can do neither: there, use its own `pin_memory`.
        """
        require("torch", "to_torch")
        from feedline._adapters.for_torch import TorchDataset

        return TorchDataset(self, device, pin_memory, prefetch_depth(prefetch))

    def to_jax(self, sharding: Any = None, *, prefetch: int = 2) -> JaxDataset:
        """An iterable of JAX arrays, put on their devices `prefetch` elements ahead.

        `sharding` is a `jax.sharding.Sharding` or a device, or a nest of them like an element; the
        default is JAX's default device. If it spans several processes, each one's batch is its
        part of the global array. Each loop is a new pass, as with the data set itself.

        Unless `jax_enable_x64` is set, 64-bit values become 32-bit, and an integer that does not
        fit raises `OverflowError`. Strings stay on the host. Sparse and ragged values are refused.
        """
        require("jax", "to_jax")
        from feedline._adapters.for_jax import JaxDataset

        return JaxDataset(self, sharding, prefetch_depth(prefetch))

    def to_keras(self) -> KerasDataset:
        """What Keras 3's `fit`, `evaluate` and `predict` take as `x` or as `validation_data`.

        The elements must be batches of dense numbers: `inputs`, `(inputs, targets)` or
        `(inputs, targets, sample_weights)`. Each epoch is a new pass. The back end must be JAX or
        PyTorch.
        """
        require("keras", "to_keras")
        from feedline._adapters.for_keras import KerasDataset

        return KerasDataset(self)

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return (
            f"<{type(self).__name__} element_spec={self._node.spec!r}{describe_index(self._node)}>"
        )

    def __getstate__(self) -> dict[str, Any]:
        carried = {"_keyring": keyring(), "_handover": Handover(self._node)}
        plan = plan_for_caller(self._node)
        return {**vars(self), "_node": plan, "_compiled": None, "_access": None, **carried}

    @property
    def _variant_tensor(self) -> Node:
        """What subclasses written for TensorFlow hand to `Dataset.__init__`."""
        return self._node

    def _compile(self) -> Compiled:
        if context.is_tracing() and with_parameters(self._node)[1]:
            context.needs_python("it loops over a data set that depends on the element")
        size_pool_for_worker()
        if (plan := plan_for_caller(self._node)) is not self._node:
            return Compiled(plan)
        if self._compiled is None:
            self._compiled = Compiled(self._node)
        return self._compiled

    def _adopt(self, compiled: Compiled) -> None:
        self._node, self._compiled = compiled.node, compiled

    def _first_elements(self) -> Callable[[], list[Any] | None]:
        return first_elements(self._node)

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            raise namespace.missing_name("feedline.data.Dataset", name)


DatasetBase._public_class = Dataset
