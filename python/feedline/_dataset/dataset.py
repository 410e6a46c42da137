"""The `Dataset` class."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, SupportsIndex

from feedline._base import dtypes, namespace
from feedline._base.options import Options
from feedline._base.paths import AnyPath
from feedline._base.settings import size_pool_for_worker
from feedline._base.urls import StorageOptions, keyring
from feedline._dataset import saved
from feedline._dataset.argument_types import (
    Count,
    DTypeLike,
    FileNames,
    Flag,
    Integer,
    Integers,
    Number,
    Weights,
)
from feedline._dataset.cache_files import file_description, share_suffix
from feedline._dataset.compiled import Compiled
from feedline._dataset.frameworks import adapter, prefetch_depth
from feedline._dataset.indexed import Access, describe_index
from feedline._dataset.iterator import Iterator, NumpyIterator
from feedline._dataset.losses import loss_logger
from feedline._dataset.probing import first_elements
from feedline._dataset.selections import safely_selected
from feedline._dataset.sharing.loaders import plan_for_caller
from feedline._dataset.sharing.workers import Inheritance, require_known_place
from feedline._dataset.views import lined_up
from feedline._plan.binding import as_tensor, cardinality_of, single_element, with_parameters
from feedline._plan.fields import integer_setting
from feedline._plan.stage import INFINITE, UNKNOWN, Stage
from feedline._plan.stages.batch import batch, padded_batch, ragged_batch, sparse_batch
from feedline._plan.stages.block_shuffle import DEFAULT_SHUFFLE_MEMORY, block_shuffle
from feedline._plan.stages.cache import cache
from feedline._plan.stages.choose import choose, sample
from feedline._plan.stages.concatenate import concatenate
from feedline._plan.stages.distribute import distribute
from feedline._plan.stages.files import list_files, with_checked_names
from feedline._plan.stages.generator import from_generator
from feedline._plan.stages.global_shuffle import global_shuffle
from feedline._plan.stages.groups import bucket_by_sequence_length, group_by_window, rebatch
from feedline._plan.stages.hints import options_of, prefetch, with_options
from feedline._plan.stages.ignore_errors import ignore_errors
from feedline._plan.stages.interleave import interleave
from feedline._plan.stages.lanes import in_lanes
from feedline._plan.stages.mapping import filtered, mapped, take_while
from feedline._plan.stages.mark_padding import with_padding_marked
from feedline._plan.stages.nested import DatasetBase, plans_of
from feedline._plan.stages.numbers import LARGEST, counter, number_range, random_numbers
from feedline._plan.stages.pack import Overlong, Strategy, pack
from feedline._plan.stages.repeat import repeat
from feedline._plan.stages.resampling import rejection_resample
from feedline._plan.stages.scan import scan
from feedline._plan.stages.selection import shard, skip, take, unique
from feedline._plan.stages.shuffle import shuffle
from feedline._plan.stages.tensors import from_tensor_slices, from_tensors
from feedline._plan.stages.unbatch import unbatch
from feedline._plan.stages.window import window
from feedline._plan.stages.zip import zip_arguments, zipped
from feedline._program import context
from feedline._values import structure
from feedline._values.tensor import Tensor

if TYPE_CHECKING:
    from feedline._dataset.frameworks import JaxDataset, KerasDataset, TorchDataset


class Dataset(DatasetBase):
    """A sequence of elements, each of which is a tensor or a nest of tensors.

    A dataset describes a pipeline. It never changes and can be pickled: each method returns a new
    dataset, and nothing is read until you iterate. Each iteration is an epoch. What it yields
    depends on the files, the pipeline and the seeds, and never on the number of threads.

    Start with a reader such as `TFRecordDataset`, or with a static method such as `range`.

    Args:
        variant_tensor: For subclasses only: the `_variant_tensor` of the dataset that they wrap.

    Example:
        >>> dataset = tf.data.Dataset.range(6).map(lambda x: x * x).batch(3)
        >>> [batch.tolist() for batch in dataset]
        [[0, 1, 4], [9, 16, 25]]
    """

    _compiled: Compiled | None = None
    _access: Access | None = None

    @staticmethod
    def from_tensor_slices(tensors: Any, name: str | None = None) -> Dataset:
        """Makes an element of each row of some tensors.

        Args:
            tensors: A tensor or array, or a nest of tuples and dicts of them. They may be sparse or
                ragged. Arrays are copied, so you may change them afterwards. A list of datasets
                gives each of them as an element.
            name: A label, which has no effect.

        Raises:
            ValueError: A tensor is a scalar, or the tensors differ in their first size.
            NotFoundError: `tensors` is what `gfile.glob` listed, and a shard is missing from it.
            FailedPreconditionError: It is what `gfile.glob` listed, and holds two generations of
                shards.

        Example:
            >>> dataset = tf.data.Dataset.from_tensor_slices(([[1, 2], [3, 4]], [0, 1]))
            >>> [(row.tolist(), int(label)) for row, label in dataset]
            [([1, 2], 0), ([3, 4], 1)]
        """
        return Dataset(from_tensor_slices(tensors))

    @staticmethod
    def from_tensors(tensors: Any, name: str | None = None) -> Dataset:
        """Makes a dataset of one element.

        Args:
            tensors: The element: a tensor or array, or a nest of them. Arrays are copied.
            name: A label, which has no effect.

        Example:
            >>> [element.tolist() for element in tf.data.Dataset.from_tensors([1, 2, 3])]
            [[1, 2, 3]]
        """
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
        """Makes a dataset of what a Python generator yields.

        Each element is copied, so the generator may fill the same array again and again. If it
        raises an exception, you get that exception after the elements that came before it.

        Args:
            generator: A function that returns an iterable. It is called once for each epoch, on a
                worker thread.
            output_types: A nest of dtypes. This is the older way to describe an element.
            output_shapes: The shapes that go with `output_types`. By default any shape is allowed.
            args: Arguments for `generator`. They may be tensors, and arrive as numpy values.
            output_signature: A nest of specs, which every element must fit.
            name: A label, which has no effect.

        Raises:
            TypeError: `generator` is not callable, or not exactly one of `output_signature` and
                `output_types` is given.

        Example:
            >>> def rows():
            ...     yield [1]
            ...     yield [2, 3]
            >>> spec = tf.TensorSpec([None], tf.int32)
            >>> dataset = tf.data.Dataset.from_generator(rows, output_signature=spec)
            >>> [row.tolist() for row in dataset]
            [[1], [2, 3]]
        """
        return Dataset(
            from_generator(generator, output_types, output_shapes, args, output_signature)
        )

    @staticmethod
    def list_files(
        file_pattern: FileNames,
        shuffle: bool | None = None,
        seed: Integer | None = None,
        name: str | None = None,
        *,
        storage_options: StorageOptions = None,
    ) -> Dataset:
        """Makes a dataset of the file names that match some patterns.

        The patterns are matched now. A file that matches several of them is listed once. Caches,
        unfinished files, markers such as `_SUCCESS` and the sidecars of record files are left out.

        Args:
            file_pattern: A glob pattern, or several. `**` matches across folders.
            shuffle: Whether to shuffle the names in each epoch, which is the default. If it is
                false, they come in sorted order.
            seed: The seed of that shuffle.
            name: A label, which has no effect.
            storage_options: Options for fsspec, if the patterns are URLs. A reader that gets these
                names uses them too, unless it has its own.

        Raises:
            InvalidArgumentError: No file matches.
            NotFoundError: A shard is missing from a series such as `train-00000-of-00008`.
            FailedPreconditionError: A pattern matches two generations of the same shards.
        """
        return Dataset(list_files(file_pattern, shuffle, seed, storage_options))

    @staticmethod
    def range(*args: Count, **kwargs: Any) -> Dataset:
        """Makes a dataset of the numbers that Python's `range` gives.

        Args:
            *args: `stop`, or `start, stop`, or `start, stop, step`.
            **kwargs: `output_type` is the dtype, int64 by default. `name` is a label.

        Raises:
            TypeError: An argument is not a whole number, or a keyword is unknown.
            ValueError: There are not one to three arguments, or the step is 0.

        Example:
            >>> [int(x) for x in tf.data.Dataset.range(2, 10, 3)]
            [2, 5, 8]
        """
        return Dataset(number_range(*args, **kwargs))

    @staticmethod
    def counter(
        start: Number = 0,
        step: Number = 1,
        dtype: DTypeLike = dtypes.int64,
        name: str | None = None,
    ) -> Dataset:
        """Makes a dataset that counts without end.

        Args:
            start: The first number.
            step: The difference between one number and the next.
            dtype: The type of the numbers.
            name: A label, which has no effect.

        Example:
            >>> [int(x) for x in tf.data.Dataset.counter(10, -2).take(3)]
            [10, 8, 6]
        """
        return Dataset(counter(start, step, dtype))

    @staticmethod
    def random(
        seed: Integer | None = None,
        rerandomize_each_iteration: Flag | None = None,
        name: str | None = None,
    ) -> Dataset:
        """Makes an endless dataset of random int64 scalars from 0 to 2**32 - 1.

        Args:
            seed: With a seed, the numbers are the same as TensorFlow's.
            rerandomize_each_iteration: Whether each epoch gets new numbers. By default all epochs
                get the same ones.
            name: A label, which has no effect.
        """
        return Dataset(random_numbers(seed, rerandomize_each_iteration))

    @staticmethod
    def zip(*args: Any, datasets: Any = None, name: str | None = None) -> Dataset:
        """Takes one element from each of several datasets at a time, until the shortest ends.

        Inputs that come from the same shuffled dataset have the same order, so they line up.

        Args:
            *args: The datasets, or one nest of tuples and dicts of them. Each element is nested in
                the same way.
            datasets: That nest, given by keyword instead.
            name: A label, which has no effect.

        Raises:
            TypeError: An input is not a dataset, or the inputs are in a list.
            ValueError: The same shuffled dataset is given twice, or a cache keeps inputs that come
                from one shuffle from lining up.

        Example:
            >>> pairs = tf.data.Dataset.zip(tf.data.Dataset.range(3), tf.data.Dataset.range(5, 9))
            >>> [(int(a), int(b)) for a, b in pairs]
            [(0, 5), (1, 6), (2, 7)]
        """
        plan = zipped(zip_arguments(args, datasets))
        return Dataset(lined_up(plan))

    def enumerate(self, start: Count = 0, name: str | None = None) -> Dataset:
        """Pairs each element with its number, as `(number, element)`.

        Args:
            start: The number of the first element. The numbers are int64.
            name: A label, which has no effect.

        Example:
            >>> [(int(i), int(x)) for i, x in tf.data.Dataset.range(7, 9).enumerate()]
            [(0, 7), (1, 8)]
        """
        return Dataset.zip(Dataset.range(start, LARGEST), self)

    def concatenate(self, dataset: Dataset, name: str | None = None) -> Dataset:
        """Gives the elements of this dataset, and then those of another.

        Args:
            dataset: The other dataset. Its elements may differ from these only in their shapes.
            name: A label, which has no effect.

        Raises:
            TypeError: The elements differ in their nesting or their dtypes.

        Example:
            >>> [int(x) for x in tf.data.Dataset.range(2).concatenate(tf.data.Dataset.range(3))]
            [0, 1, 0, 1, 2]
        """
        return Dataset(concatenate(*plans_of([self, dataset], "concatenate")))

    @staticmethod
    def choose_from_datasets(
        datasets: Iterable[Dataset], choice_dataset: Dataset, stop_on_empty_dataset: bool = True
    ) -> Dataset:
        """Takes each element from the dataset that `choice_dataset` names next.

        Args:
            datasets: The datasets to choose from. Their elements may differ only in their shapes.
            choice_dataset: A dataset of integer scalars, which are indexes into `datasets`.
            stop_on_empty_dataset: Whether to end when a dataset that has run out is chosen. If it
                is false, such choices are skipped until all the datasets have run out.

        Raises:
            TypeError: The datasets' elements differ, or the choices are not integer scalars.

        Example:
            >>> sources = [tf.data.Dataset.range(3), tf.data.Dataset.range(10, 13)]
            >>> choices = tf.data.Dataset.from_tensor_slices([1, 0, 1])
            >>> [int(x) for x in tf.data.Dataset.choose_from_datasets(sources, choices)]
            [10, 0, 11]
        """
        sources = plans_of(list(datasets), "choose_from_datasets")
        (choices,) = plans_of([choice_dataset], "choose_from_datasets")
        return Dataset(choose(sources, choices, stop_on_empty_dataset))

    @staticmethod
    def sample_from_datasets(
        datasets: Iterable[Dataset],
        weights: Weights | None = None,
        seed: Integer | None = None,
        stop_on_empty_dataset: bool = False,
        rerandomize_each_iteration: Flag | None = None,
    ) -> Dataset:
        """Takes each element from one of several datasets, chosen at random.

        Args:
            datasets: The datasets to mix. Their elements may differ only in their shapes.
            weights: A number for each dataset, in proportion to which it is chosen. It may also be
                a dataset that has such a vector for each choice. By default all weigh the same.
            seed: With a seed, the choices are the same as TensorFlow's.
            stop_on_empty_dataset: Whether to end when a dataset that has run out is chosen. By
                default the others go on, so the mixture changes.
            rerandomize_each_iteration: Whether each epoch makes new choices.

        Raises:
            TypeError: The datasets' elements differ, or there is not one weight for each dataset.
            ValueError: A weight is negative or not finite.

        Example:
            >>> sources = [tf.data.Dataset.range(3), tf.data.Dataset.range(10, 12)]
            >>> mixed = tf.data.Dataset.sample_from_datasets(sources, [0.6, 0.4], seed=1)
            >>> sorted(int(x) for x in mixed)
            [0, 1, 2, 10, 11]
        """
        sources = plans_of(list(datasets), "sample_from_datasets")
        return Dataset(
            sample(sources, weights, seed, stop_on_empty_dataset, rerandomize_each_iteration)
        )

    def map(
        self,
        map_func: Callable[..., Any],
        num_parallel_calls: Integer | None = None,
        deterministic: bool | None = None,
        synchronous: bool | None = None,
        use_unbounded_threadpool: bool = False,
        name: str | None = None,
    ) -> Dataset:
        """Applies a function to each element, and keeps the order.

        The function is traced now, into a native program that runs in parallel without the GIL. A
        function that cannot be traced runs in Python instead, with a `PerformanceWarning`.

        Args:
            map_func: Takes an element and returns the new one. If the element is a tuple, each of
                its items is an argument.
            num_parallel_calls: How many calls of a function that runs in Python may overlap, or
                `AUTOTUNE`. The default is one. A traced function always runs in parallel.
            deterministic: A hint, which has no effect.
            synchronous: If it is true, `num_parallel_calls` is not used.
            use_unbounded_threadpool: A hint, which has no effect.
            name: A label, which has no effect.

        Raises:
            TypeError: `map_func` cannot take the arguments that an element gives.
            ValueError: `num_parallel_calls` is below 1 and is not `AUTOTUNE`.

        Example:
            >>> [int(x) for x in tf.data.Dataset.range(4).map(lambda x: x * 10)]
            [0, 10, 20, 30]
        """
        return Dataset(mapped(self._node, map_func, None if synchronous else num_parallel_calls))

    def filter(self, predicate: Callable[..., Any], name: str | None = None) -> Dataset:
        """Keeps the elements for which a function returns true.

        Args:
            predicate: Takes an element and returns one boolean. It is traced as in `map`.
            name: A label, which has no effect.

        Raises:
            TypeError: `predicate` returns something else.

        Example:
            >>> [int(x) for x in tf.data.Dataset.range(6).filter(lambda x: x % 2 == 1)]
            [1, 3, 5]
        """
        return Dataset(safely_selected(filtered(self._node, predicate)))

    def interleave(
        self,
        map_func: Callable[..., Dataset],
        cycle_length: Integer | None = None,
        block_length: Integer | None = None,
        num_parallel_calls: Integer | None = None,
        deterministic: bool | None = None,
        name: str | None = None,
    ) -> Dataset:
        """Makes a dataset of each element, and takes turns among those datasets.

        The order is the same as TensorFlow's. The files in the cycle are always read in parallel.

        Args:
            map_func: Takes an element, such as a file name, and returns a dataset.
            cycle_length: How many datasets are open at a time. The default and `AUTOTUNE` mean 16,
                on every machine.
            block_length: How many elements each turn takes. The default is 1.
            num_parallel_calls: As for `map`.
            deterministic: A hint, which has no effect.
            name: A label, which has no effect.

        Raises:
            TypeError: `map_func` does not return a dataset.
            ValueError: `cycle_length` or `block_length` is below 1.
            FailedPreconditionError: It reads a list of files that has two generations of shards.

        Example:
            >>> starts = tf.data.Dataset.from_tensor_slices(np.array([0, 10]))
            >>> [int(x) for x in starts.interleave(lambda n: tf.data.Dataset.range(n, n + 3))]
            [0, 10, 1, 11, 2, 12]
        """
        plan = interleave(self._node, map_func, cycle_length, block_length, num_parallel_calls)
        return Dataset(with_checked_names(plan))

    def flat_map(self, map_func: Callable[..., Dataset], name: str | None = None) -> Dataset:
        """Makes a dataset of each element, and reads those datasets one after another.

        Args:
            map_func: Takes an element and returns a dataset.
            name: A label, which has no effect.

        Raises:
            TypeError: `map_func` does not return a dataset.

        Example:
            >>> [int(x) for x in tf.data.Dataset.range(4).flat_map(tf.data.Dataset.range)]
            [0, 0, 1, 0, 1, 2]
        """
        return Dataset(with_checked_names(interleave(self._node, map_func, cycle_length=1)))

    def apply(self, transformation_func: Callable[[Dataset], Dataset]) -> Dataset:
        """Calls a function on the whole dataset, so that your own steps fit into a chain.

        Args:
            transformation_func: Takes this dataset and returns another.

        Raises:
            TypeError: The function does not return a dataset.

        Example:
            >>> [int(x) for x in tf.data.Dataset.range(5).apply(lambda dataset: dataset.skip(3))]
            [3, 4]
        """
        result = transformation_func(self)
        if not isinstance(result, Dataset):
            raise TypeError(f"transformation_func must return a Dataset, not {result!r}.")
        return result

    def scan(
        self, initial_state: Any, scan_func: Callable[..., Any], name: str | None = None
    ) -> Dataset:
        """Works like `map`, but carries a state from one element to the next.

        Args:
            initial_state: A tensor, or a nest of tensors.
            scan_func: Takes the state and an element, and returns the next state and the new
                element. It is traced as in `map`, and runs for one element at a time.
            name: A label, which has no effect.

        Raises:
            TypeError: `scan_func` does not return a pair, or changes the nesting or the dtypes of
                the state. It may change the shapes.

        Example:
            >>> sums = tf.data.Dataset.range(5).scan(np.int64(0), lambda n, x: (n + x, n + x))
            >>> [int(x) for x in sums]
            [0, 1, 3, 6, 10]
        """
        return Dataset(scan(self._node, initial_state, scan_func, fold=False))

    def take_while(self, predicate: Callable[..., Any], name: str | None = None) -> Dataset:
        """Gives elements until a function returns false for one.

        Args:
            predicate: Takes an element and returns one boolean. It is traced as in `map`.
            name: A label, which has no effect.

        Raises:
            TypeError: `predicate` returns something else.

        Example:
            >>> [int(x) for x in tf.data.Dataset.counter().take_while(lambda x: x * x < 10)]
            [0, 1, 2, 3]
        """
        return Dataset(take_while(self._node, predicate))

    def rejection_resample(
        self,
        class_func: Callable[..., Any],
        target_dist: Any,
        initial_dist: Any = None,
        seed: Integer | None = None,
        name: str | None = None,
    ) -> Dataset:
        """Drops elements at random, so that the classes come in given proportions.

        Each new element is a pair of the class and the old element. None is given twice.

        Args:
            class_func: Takes an element and returns its class, counting from 0.
            target_dist: The proportion that each class should have.
            initial_dist: The proportion that each has now. By default it is estimated on the way.
            seed: The seed of the draws.
            name: A label, which has no effect.

        Raises:
            ValueError: The proportions are not vectors of probabilities of one length.
        """
        return Dataset(rejection_resample(self._node, class_func, target_dist, initial_dist, seed))

    def unique(self, name: str | None = None) -> Dataset:
        """Gives each element only the first time that it appears.

        Args:
            name: A label, which has no effect.

        Raises:
            TypeError: An element is not a single int32, int64 or string tensor.

        Example:
            >>> [int(x) for x in tf.data.Dataset.from_tensor_slices([3, 1, 3, 2, 1]).unique()]
            [3, 1, 2]
        """
        return Dataset(unique(self._node))

    def ignore_errors(
        self,
        log_warning: bool = False,
        name: str | None = None,
        *,
        max_errors: Integer | None = None,
    ) -> Dataset:
        """Drops bad data, and lists what was dropped in the iterator's `skipped`.

        Data is bad if it is damaged or cut short, or if an operation refuses it: a record that does
        not parse, an image that does not decode, a failed assertion. Only that element is lost.
        After `batch`, an element is a whole batch.

        Other errors are still raised: a missing file, a failing disk, a lack of memory, and any
        exception from your own Python code. If every element is refused, as happens with a misspelt
        feature name, that error is raised too.

        Args:
            log_warning: Whether to log each loss through `logging.getLogger("feedline")`.
            name: A label, which has no effect.
            max_errors: How many elements this stage may drop in an epoch. Later errors are raised.

        Raises:
            TypeError: `log_warning` is a number other than 0 or 1.
            ValueError: `max_errors` is negative.

        Example:
            >>> texts = tf.data.Dataset.from_tensor_slices(["1", "two", "3"])
            >>> iterator = iter(texts.map(tf.strings.to_number).ignore_errors())
            >>> [float(x) for x in iterator], iterator.skipped.total
            ([1.0, 3.0], 1)
        """
        return Dataset(ignore_errors(self._node, loss_logger(log_warning), max_errors))

    def shuffle(
        self,
        buffer_size: Integer,
        seed: Integer | None = None,
        reshuffle_each_iteration: bool | None = True,
        name: str | None = None,
    ) -> Dataset:
        """Draws each element at random from a buffer of the elements that come next.

        Records wait in the buffer as references into their files, even if a `map` comes first, so a
        large buffer is cheap.

        Args:
            buffer_size: How many elements the buffer holds. `UNKNOWN_CARDINALITY` holds them all.
            seed: With a seed, or after `random.set_seed`, every epoch has TensorFlow's order.
            reshuffle_each_iteration: Whether each epoch has a new order. Set it to false if you
                split the result with `take` and `skip`. Otherwise the two parts would leak into
                each other, and the split raises `ValueError`.
            name: A label, which has no effect.

        Raises:
            ValueError: `buffer_size` is below 1 and is not `UNKNOWN_CARDINALITY`.

        Example:
            >>> [int(x) for x in tf.data.Dataset.range(5).shuffle(5, seed=1)]
            [0, 4, 3, 1, 2]
        """
        return Dataset(shuffle(self._node, buffer_size, seed, reshuffle_each_iteration))

    def global_shuffle(
        self, seed: Integer | None = None, reshuffle_each_iteration: bool | None = True
    ) -> Dataset:
        """Puts all the elements into a random order, without a buffer.

        It works on uncompressed TFRecord files and TFDS splits, which it indexes now if they have
        no index, and on `range` and `from_tensor_slices`. Only `map`, `take`, `skip`, `shard`,
        `zip` and `concatenate` may come between the source and this stage.

        Args:
            seed: With a seed, the order depends only on it, the length and the epoch.
            reshuffle_each_iteration: Whether each epoch has a new order.

        Raises:
            TypeError: The dataset has no end, or cannot find an element by its position.

        Example:
            >>> sorted(int(x) for x in tf.data.Dataset.range(5).global_shuffle(seed=1))
            [0, 1, 2, 3, 4]
        """
        return Dataset(global_shuffle(self._node, seed, reshuffle_each_iteration))

    def block_shuffle(
        self,
        seed: Integer | None = None,
        reshuffle_each_iteration: bool | None = True,
        *,
        memory: Integer = DEFAULT_SHUFFLE_MEMORY,
    ) -> Dataset:
        """Shuffles the records of TFRecord files nearly globally, with long reads and no index.

        It cuts the files into blocks, reads a window of blocks from all over the data, and shuffles
        the records of that window. The files may be plain or compressed, and local or remote.

        It works on a `TFRecordDataset`, and on what `read` and `tfds` give. Only `map`, `filter`
        and `ignore_errors` may come between the files and this stage.

        Args:
            seed: With a seed, the order depends only on it, the files' bytes, `memory`, the epoch
                and the number of lanes.
            reshuffle_each_iteration: Whether each epoch has a new order.
            memory: About how many bytes of records it holds, in all lanes together. More memory
                mixes better, and less starts and resumes sooner. Data that fits is shuffled
                perfectly.

        Raises:
            TypeError: The dataset does not read a list of TFRecord files.
            ValueError: `memory` is under 1,024.

        Example:
            >>> _ = fl.io.write("digits/train", {"label": [0, 1, 2, 3, 4]})
            >>> sorted(int(x["label"]) for x in fl.read("digits/train-*").block_shuffle(seed=1))
            [0, 1, 2, 3, 4]
        """
        return Dataset(block_shuffle(self._node, seed, reshuffle_each_iteration, memory))

    def repeat(self, count: Integer | None = None, name: str | None = None) -> Dataset:
        """Reads the dataset several times over.

        Repeating an empty dataset without end gives no elements, and a warning.

        Args:
            count: The number of epochs. If it is None or negative, there is no end.
            name: A label, which has no effect.

        Example:
            >>> [int(x) for x in tf.data.Dataset.range(2).repeat(3)]
            [0, 1, 0, 1, 0, 1]
        """
        return Dataset(repeat(self._node, count))

    def take(self, count: Integer, name: str | None = None) -> Dataset:
        """Keeps the first elements.

        Args:
            count: How many to keep. A negative number keeps all.
            name: A label, which has no effect.

        Raises:
            ValueError: This and a `skip` split a dataset that has a new order in each epoch.

        Example:
            >>> [int(x) for x in tf.data.Dataset.range(5).take(2)]
            [0, 1]
        """
        return Dataset(safely_selected(take(self._node, count)))

    def skip(self, count: Integer, name: str | None = None) -> Dataset:
        """Leaves out the first elements. Those records are neither verified nor parsed.

        Args:
            count: How many to leave out. A negative number leaves out all.
            name: A label, which has no effect.

        Raises:
            ValueError: This and a `take` split a dataset that has a new order in each epoch.

        Example:
            >>> [int(x) for x in tf.data.Dataset.range(5).skip(2)]
            [2, 3, 4]
        """
        return Dataset(safely_selected(skip(self._node, count)))

    def shard(self, num_shards: Integer, index: Integer, name: str | None = None) -> Dataset:
        """Keeps every `num_shards`-th element, starting with element number `index`.

        The shards of different processes never overlap, even after an unseeded shuffle such as that
        of `list_files`. A seed that all processes share then chooses the members anew in each
        epoch, except that a shard of `list_files` always has the same files.

        Each shard counts its own epochs, so one process may read all the shards in turn. The
        records of other shards are neither verified nor parsed.

        Args:
            num_shards: The number of shards.
            index: The one to keep, counting from 0.
            name: A label, which has no effect.

        Raises:
            ValueError: `index` is out of range, or an earlier random choice cannot be made the same
                in all processes.

        Example:
            >>> [int(x) for x in tf.data.Dataset.range(8).shard(3, 1)]
            [1, 4, 7]
        """
        return Dataset(safely_selected(shard(self._node, num_shards, index)))

    def distribute(
        self,
        rank: Integer | None = None,
        world_size: Integer | None = None,
        remainder: Literal["pad", "drop", "keep", "mask"] = "pad",
        *,
        lanes: Integer | None = None,
        mask_key: str | None = None,
    ) -> Dataset:
        """Keeps this rank's share: element `i` goes to rank `i % world_size`.

        The records of other ranks are neither verified nor parsed, and no `map` runs for them.
        Without `lanes`, the exception is the work before a stage that needs values, such as
        `filter`.

        Every rank must build the same pipeline. Ranks that share a process group compare their
        pipelines, files, seeds and epochs as they iterate, and raise `FailedPreconditionError` if
        those differ.

        Args:
            rank: The number of this rank. By default it and `world_size` come from
                torch.distributed or JAX if one of them is initialised, or else from the environment
                that torchrun, MPI or srun set. Without any of those, this is rank 0 of 1. If the
                answer has changed by the time you iterate, that raises an error.
            world_size: The number of ranks.
            remainder: What to do when the elements do not divide evenly. "pad" repeats elements
                from the start, and "drop" leaves out the last few, so that all ranks take the same
                number of steps. "keep" gives each element exactly once. "mask" pads, and adds a
                boolean that is false for the padding. A dict gets it as one more entry, and any
                other element becomes a pair of the element and the boolean. After `batch` there is
                one for each row.
            lanes: Runs all that comes before as this many lanes, each on its own share of the data,
                and takes an element from each in turn. A rank reads and works for only its own
                lanes. The global batches are the same on every world size that divides `lanes`,
                and the ranks' saved states together restore on any of those.
            mask_key: The key of the entry that "mask" adds to a dict. By default it is "valid".

        Raises:
            ValueError: An argument is out of range, or the ranks would see different elements. That
                happens after an unseeded shuffle, and after an unseeded random operation in or
                before a stage that looks at values, such as `filter`. With `lanes`, a dataset that
                ends needs a known length, unless `remainder` is "keep".

        Example:
            >>> numbers = tf.data.Dataset.range(5)
            >>> [int(x) for x in numbers.distribute(rank=1, world_size=2)]
            [1, 3, 0]
            >>> [(int(x), bool(valid)) for x, valid in numbers.distribute(1, 2, "mask")]
            [(1, True), (3, True), (0, False)]
        """

        def divide(source: Stage) -> Stage:
            share = distribute(source, rank, world_size, remainder, require_known_place)
            return safely_selected(share if lanes is None else in_lanes(share, lanes))

        if remainder == "mask":
            return Dataset(with_padding_marked(self._node, mask_key, divide))
        if mask_key is not None:
            raise ValueError("mask_key has no effect unless remainder is 'mask'.")
        return Dataset(divide(self._node))

    def batch(
        self,
        batch_size: Integer,
        drop_remainder: Flag = False,
        num_parallel_calls: Integer | None = None,
        deterministic: bool | None = None,
        name: str | None = None,
    ) -> Dataset:
        """Stacks consecutive elements along a new first axis.

        Batches are made in parallel and come in order. If an element fails, its batch raises that
        error, and you can go on with the next batch.

        Args:
            batch_size: The number of elements in a batch.
            drop_remainder: Whether to leave out the last batch if it is short.
            num_parallel_calls: A hint, which has no effect.
            deterministic: A hint, which has no effect.
            name: A label, which has no effect.

        Raises:
            TypeError: `batch_size` is not an integer.
            ValueError: `batch_size` is below 1.

        Example:
            >>> [batch.tolist() for batch in tf.data.Dataset.range(5).batch(2)]
            [[0, 1], [2, 3], [4]]
        """
        return Dataset(batch(self._node, batch_size, drop_remainder))

    def padded_batch(
        self,
        batch_size: Integer,
        padded_shapes: Any = None,
        padding_values: Any = None,
        drop_remainder: Flag = False,
        name: str | None = None,
    ) -> Dataset:
        """Works like `batch`, but first pads each tensor at the end of its axes.

        Args:
            batch_size: The number of elements in a batch.
            padded_shapes: The shapes to pad to, nested like an element. A size of None or -1 means
                the longest in the batch, which is the default for every size that varies. An
                element that exceeds a given size raises `DataLossError` when its batch is read.
            padding_values: The scalars to pad with, nested like an element, or one for all. The
                default is 0, or `b""` for strings.
            drop_remainder: Whether to leave out the last batch if it is short.
            name: A label, which has no effect.

        Raises:
            TypeError: An element holds a sparse or ragged tensor.
            ValueError: The rank of a tensor is unknown, or its shape does not fit `padded_shapes`.

        Example:
            >>> rows = tf.data.Dataset.range(1, 4).map(tf.range)
            >>> [batch.tolist() for batch in rows.padded_batch(3, padding_values=np.int64(-1))]
            [[[0, -1, -1], [0, 1, -1], [0, 1, 2]]]
        """
        return Dataset(
            padded_batch(self._node, batch_size, padded_shapes, padding_values, drop_remainder)
        )

    def ragged_batch(
        self,
        batch_size: Integer,
        drop_remainder: Flag = False,
        row_splits_dtype: DTypeLike = dtypes.int64,
        name: str | None = None,
    ) -> Dataset:
        """Works like `batch`, but a tensor whose size may vary becomes a `RaggedTensor`.

        Args:
            batch_size: The number of elements in a batch.
            drop_remainder: Whether to leave out the last batch if it is short.
            row_splits_dtype: The type of the row splits, int32 or int64.
            name: A label, which has no effect.

        Raises:
            TypeError: `row_splits_dtype` is another type.

        Example:
            >>> rows = tf.data.Dataset.range(1, 4).map(tf.range)
            >>> [batch.to_list() for batch in rows.ragged_batch(3)]
            [[[0], [0, 1], [0, 1, 2]]]
        """
        return Dataset(ragged_batch(self._node, batch_size, drop_remainder, row_splits_dtype))

    def sparse_batch(self, batch_size: Integer, row_shape: Any, name: str | None = None) -> Dataset:
        """Batches dense tensors of different shapes into a `SparseTensor`.

        Args:
            batch_size: The number of elements in a batch.
            row_shape: The shape of each row of the result, which no element may exceed. A size of
                None or -1 means the largest in the batch.
            name: A label, which has no effect.

        Raises:
            TypeError: An element is not a single dense tensor.
            ValueError: The shape of the elements does not fit `row_shape`.
        """
        return Dataset(sparse_batch(self._node, batch_size, row_shape))

    def unbatch(self, name: str | None = None) -> Dataset:
        """Splits each element along its first axis, whose size may vary between elements.

        Args:
            name: A label, which has no effect.

        Raises:
            ValueError: An element holds a scalar, or its tensors differ in their first size.

        Example:
            >>> [int(x) for x in tf.data.Dataset.from_tensor_slices([[1, 2], [3, 4]]).unbatch()]
            [1, 2, 3, 4]
        """
        return Dataset(unbatch(self._node))

    def rebatch(
        self, batch_size: Integer | Integers, drop_remainder: Flag = False, name: str | None = None
    ) -> Dataset:
        """Changes the size of batches, as `unbatch` followed by `batch` would.

        Args:
            batch_size: The new size, or a list of sizes to use in turn.
            drop_remainder: Whether to leave out the last batch if it is short.
            name: A label, which has no effect.

        Raises:
            ValueError: A size is below 1, or the elements are not batches.

        Example:
            >>> [batch.tolist() for batch in tf.data.Dataset.range(6).batch(2).rebatch(3)]
            [[0, 1, 2], [3, 4, 5]]
        """
        return Dataset(rebatch(self._node, batch_size, drop_remainder))

    def window(
        self,
        size: Integer,
        shift: Integer | None = None,
        stride: Integer = 1,
        drop_remainder: Flag = False,
        name: str | None = None,
    ) -> Dataset:
        """Puts neighbouring elements into windows, which are themselves datasets.

        A window is nested like an element, with a dataset in place of each tensor.

        Args:
            size: The number of elements in a window.
            shift: How far each window starts from the one before. The default is `size`.
            stride: How far apart the elements of one window are.
            drop_remainder: Whether to leave out the last windows if they are short.
            name: A label, which has no effect.

        Raises:
            ValueError: `size`, `shift` or `stride` is below 1.

        Example:
            >>> windows = tf.data.Dataset.range(4).window(3, shift=1, drop_remainder=True)
            >>> [[int(x) for x in window] for window in windows]
            [[0, 1, 2], [1, 2, 3]]
        """
        return Dataset(safely_selected(window(self._node, size, shift, stride, drop_remainder)))

    def group_by_window(
        self,
        key_func: Callable[..., Any],
        reduce_func: Callable[..., Dataset],
        window_size: Integer | None = None,
        window_size_func: Callable[..., Any] | None = None,
        name: str | None = None,
    ) -> Dataset:
        """Collects elements that have the same key into windows, and transforms each full window.

        When the input ends, the windows that are not full follow in the order of their keys.

        Args:
            key_func: Takes an element and returns its key, which is one integer.
            reduce_func: Takes a key and a window, which is a dataset, and returns a dataset. Its
                elements are the result.
            window_size: How many elements fill a window.
            window_size_func: Takes a key and returns that number. Give it instead of `window_size`.
            name: A label, which has no effect.

        Raises:
            TypeError: A key is not one integer, or `reduce_func` does not return a dataset.
            ValueError: Not exactly one of `window_size` and `window_size_func` is given.

        Example:
            >>> numbers = tf.data.Dataset.range(6)
            >>> groups = numbers.group_by_window(lambda x: x % 2, lambda _, w: w.batch(3), 3)
            >>> [group.tolist() for group in groups]
            [[0, 2, 4], [1, 3, 5]]
        """
        return Dataset(
            group_by_window(self._node, key_func, reduce_func, window_size, window_size_func)
        )

    def bucket_by_sequence_length(
        self,
        element_length_func: Callable[..., Any],
        bucket_boundaries: Integers,
        bucket_batch_sizes: Integers,
        padded_shapes: Any = None,
        padding_values: Any = None,
        pad_to_bucket_boundary: bool = False,
        no_padding: bool = False,
        drop_remainder: bool = False,
        name: str | None = None,
    ) -> Dataset:
        """Batches elements of about the same length, so that little padding is needed.

        Args:
            element_length_func: Takes an element and returns its length.
            bucket_boundaries: Increasing lengths. An element goes to the first bucket whose
                boundary is greater than its length, or else to an extra bucket at the end.
            bucket_batch_sizes: The batch size of each bucket, including the extra one.
            padded_shapes: As for `padded_batch`.
            padding_values: As for `padded_batch`.
            pad_to_bucket_boundary: Whether to pad sizes that vary to the bucket's boundary minus
                one. Then every length must be below the last boundary.
            no_padding: Whether to batch without padding, as sparse tensors need.
            drop_remainder: Whether to leave out the last batch of each bucket if it is short.
            name: A label, which has no effect.

        Raises:
            ValueError: There is not exactly one more batch size than there are boundaries.

        Example:
            >>> rows = tf.data.Dataset.from_tensor_slices([1, 4, 2, 3]).map(tf.range)
            >>> batches = rows.bucket_by_sequence_length(tf.size, [3], [2, 2])
            >>> [batch.tolist() for batch in batches]
            [[[0, 0], [0, 1]], [[0, 1, 2, 3], [0, 1, 2, 0]]]
        """
        buckets = element_length_func, bucket_boundaries, bucket_batch_sizes
        padding = padded_shapes, padding_values, pad_to_bucket_boundary, no_padding
        return Dataset(bucket_by_sequence_length(self._node, *buckets, *padding, drop_remainder))

    def pack(
        self,
        lengths: Mapping[str, SupportsIndex],
        *,
        strategy: Strategy = "first_fit",
        overlong: Overlong | None = None,
        open_rows: SupportsIndex | None = None,
        padding_values: Any = None,
    ) -> Dataset:
        """Puts documents of different lengths into rows of one length, with little padding.

        Each element is a document: a dict that has a sequence of tokens for each key in `lengths`.
        A row has those keys, and two more for each. `<key>_segment_ids` numbers the row's documents
        from 1, and is 0 for padding. `<key>_positions` counts from 0 in each of them. A document
        has the same number under all keys. Keys that `lengths` does not name are left out, and so
        are documents without any token.

        Args:
            lengths: The length of a row, for each key. Tokens may have any dtype and any fixed
                shape. A scalar counts as one token, and a sparse tensor is made dense.
            strategy: `"first_fit"` puts each document whole into the first open row that has room,
                and so changes their order a little. `"concatenate"` joins the documents in order
                and cuts them wherever a row ends, so only the last row has padding.
            overlong: What to do with a document that is longer than a row. `"raise"` makes it a bad
                element, `"split"` divides it among rows, and `"truncate"` drops the rest of it.
                The default is `"raise"`, or `"split"` when concatenating. Each part of a divided
                document counts as a document, and all its keys must have one length.
            open_rows: How many rows `"first_fit"` fills at once, in all lanes together. More leave
                less padding, and make a saved state larger. The default is 32, but at least 16 for
                each lane. A row waits for at most four times as many rows as its lane has open.
            padding_values: What follows the last document: one value, or a dict with values for
                some of the keys. The default is zero, or an empty string.

        Raises:
            TypeError: The elements are not dicts, or a key holds several sequences.
            ValueError: A key is missing, or the arguments do not fit together.

        Example:
            >>> documents = tf.data.Dataset.from_tensor_slices([3, 4, 2])
            >>> documents = documents.map(lambda size: {"ids": tf.range(size) + 10 * size})
            >>> row = next(iter(documents.pack({"ids": 6})))
            >>> row["ids"].tolist(), row["ids_segment_ids"].tolist(), row["ids_positions"].tolist()
            ([30, 31, 32, 20, 21, 0], [1, 1, 1, 2, 2, 0], [0, 1, 2, 0, 1, 0])
        """
        return Dataset(pack(self._node, lengths, strategy, overlong, open_rows, padding_values))

    def cache(self, filename: AnyPath | Tensor = "", name: str | None = None) -> Dataset:
        """Keeps the elements of the first epoch that reaches its end, and gives them in later ones.

        A shuffle or a random operation before this stage therefore happens only once.

        A cache file appears only when it is complete, so an epoch with an error leaves none. A
        later run reads the file if it has the same stages, functions, seeds and input files when it
        calls `cache`, and otherwise replaces it. Reading a damaged file raises `DataLossError`, and
        reading one with another element spec raises `FailedPreconditionError`.

        Args:
            filename: Without one, the elements are kept in memory, for this dataset and all that
                are made from it. With one, they go to the file `filename + ".feedline-cache"`.
                After `distribute` or `shard`, each share has its own file, such as
                `filename.part-0-of-2.feedline-cache`.
            name: A label, which has no effect.

        Raises:
            TypeError: `filename` is not one path, or the elements for a file hold datasets.

        Example:
            >>> dataset = tf.data.Dataset.range(100).shuffle(100).cache()
            >>> [int(x) for x in dataset] == [int(x) for x in dataset]
            True
        """
        return Dataset(cache(self._node, filename, share_suffix(self._node), file_description))

    def save(
        self,
        path: AnyPath,
        compression: str | None = None,
        shard_func: Callable[..., Any] | None = None,
        checkpoint_args: None = None,
    ) -> None:
        """Writes all elements to a local folder now, for `Dataset.load`.

        An earlier save in that folder is replaced only once this one is complete.

        Args:
            path: The folder, which is made if it is missing.
            compression: A hint, which has no effect. The file is not compressed.
            shard_func: Takes an element and returns the number of its shard, for the `reader_func`
                of `load`.
            checkpoint_args: Must be None.

        Raises:
            ValueError: The dataset has no end, or its elements hold datasets.
            FailedPreconditionError: The folder holds another rank's part of a dataset.

        Example:
            >>> tf.data.Dataset.range(3).save("numbers")
            >>> [int(x) for x in tf.data.Dataset.load("numbers")]
            [0, 1, 2]
        """
        saved.save(self._node, path, compression, shard_func, checkpoint_args)

    @staticmethod
    def load(
        path: AnyPath | Tensor,
        element_spec: Any = None,
        compression: str | None = None,
        reader_func: Callable[[Dataset], Dataset] | None = None,
        wait: bool = False,
    ) -> Dataset:
        """Reads what `save` wrote, in the order in which it was written.

        Args:
            path: The folder that was given to `save`.
            element_spec: The specs that you expect. Only a path that varies inside a function
                needs them, and they must then be exactly those that were saved.
            compression: A hint, which has no effect.
            reader_func: Takes a dataset that has a dataset for each shard, and returns a dataset
                of their elements. Each shard takes a pass over the whole file.
            wait: Must be False, since an unfinished save cannot be read.

        Raises:
            NotFoundError: No complete save is there.
            DataLossError: Its file is damaged.
            FailedPreconditionError: TensorFlow saved it. A loop raises this if the save has been
                replaced since this call.
            TypeError: The elements do not fit `element_spec`.
        """
        return Dataset(saved.load(path, element_spec, compression, reader_func, wait))

    def snapshot(
        self,
        path: AnyPath,
        compression: str | None = "AUTO",
        reader_func: Callable[[Dataset], Dataset] | None = None,
        shard_func: Callable[..., Any] | None = None,
        name: str | None = None,
    ) -> Dataset:
        """`cache`, in a folder in which each pipeline has a file of its own.

        Args:
            path: A local folder, which is made if it is missing.
            compression: A hint, which has no effect.
            reader_func: As for `load`.
            shard_func: As for `save`.
            name: A label, which has no effect.
        """
        return Dataset(saved.snapshot(self._node, path, compression, reader_func, shard_func))

    def prefetch(self, buffer_size: Integer, name: str | None = None) -> Dataset:
        """Asks for elements to be kept ready. It is a hint, since every pipeline reads ahead.

        Args:
            buffer_size: How many elements to keep ready, or `AUTOTUNE`.
            name: A label, which has no effect.

        Raises:
            ValueError: `buffer_size` is negative and is not `AUTOTUNE`.
        """
        return Dataset(prefetch(self._node, buffer_size))

    def with_options(self, options: Options, name: str | None = None) -> Dataset:
        """Applies options to the whole pipeline. The elements stay the same.

        Args:
            options: They are copied. Where several stages set the same field, the last one wins.
            name: A label, which has no effect.

        Raises:
            TypeError: `options` is not an `Options`.

        Example:
            >>> options = tf.data.Options()
            >>> options.threading.private_threadpool_size = 2
            >>> dataset = tf.data.Dataset.range(3).with_options(options)
            >>> dataset.options().threading.private_threadpool_size
            2
        """
        return Dataset(with_options(self._node, options))

    def options(self) -> Options:
        """Returns the options that are set anywhere in the pipeline. They cannot be changed."""
        return options_of(self._node)._frozen_copy()

    @property
    def element_spec(self) -> Any:
        """The specs of the elements, nested as they are."""
        return self._node.spec

    def cardinality(self) -> Tensor:
        """Returns the number of elements as an int64 scalar, without reading any.

        It is `INFINITE_CARDINALITY` if there is no end, and `UNKNOWN_CARDINALITY` if only reading
        could tell. Inside a traced function, a length that depends on the element is known only for
        a window or the slices of a tensor, and stays known after `map` and `shuffle`.

        Example:
            >>> int(tf.data.Dataset.range(10).batch(4).cardinality())
            3
        """
        return cardinality_of(self._node)

    def __len__(self) -> int:
        """Returns the number of elements, without reading any.

        Raises:
            TypeError: The dataset has no end, or its length is unknown.
        """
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
        """Describes the pipeline as it will run, starting at the source.

        The text shows which stages are fused and which run in Python. If restoring a saved
        position would have to replay a stage, the last lines say so.
        """
        # Most runs never need these, and a first pipeline starts sooner without them.
        from feedline._dataset.resume import costs
        from feedline._plan.explain import explain

        return "\n".join([explain(self._node), *costs.describe(self._node)])

    def __iter__(self) -> Iterator:
        """Starts the next epoch. It yields arrays and `bytes` that also have `numpy()`."""
        return Iterator(self._compile(), adopt=self._adopt)

    def iterator(self, *, epoch: SupportsIndex | None = None) -> Iterator:
        """Starts the next epoch, as `iter(dataset)` does, or the epoch that you name.

        Args:
            epoch: The number of an epoch, counting from 0. The iterator has that epoch's order and
                random values, however often the dataset has been read. It does not change which
                epoch `iter(dataset)` starts next.

        Raises:
            ValueError: `epoch` is negative or too large.

        Example:
            >>> dataset = tf.data.Dataset.range(100).shuffle(100, seed=1)
            >>> first, second = [int(x) for x in dataset], [int(x) for x in dataset]
            >>> [int(x) for x in dataset.iterator(epoch=1)] == second
            True
        """
        if epoch is None:
            return iter(self)
        number = integer_setting(epoch, "epoch")
        compiled = self._compile()
        counts = compiled.counts_in_epoch(number)
        if number < 0 or any(each >= 2**62 for each in counts):
            raise ValueError(f"epoch must be at least 0 and far below 2**63, not {number}.")
        return Iterator(compiled, counts, self._adopt)

    def as_numpy_iterator(self) -> NumpyIterator:
        """Starts the next epoch, and yields plain numpy arrays, numpy scalars and `bytes`.

        As in TensorFlow, a sparse tensor comes as a dense array, and a ragged one as an array of
        rows. Iterate the dataset itself to get their parts.

        Raises:
            TypeError: The elements hold datasets, as those of `window` do.

        Example:
            >>> list(tf.data.Dataset.range(4).batch(2).as_numpy_iterator())
            [array([0, 1]), array([2, 3])]
        """
        types = [dtype for dtype, _ in structure.component_types(self._node.spec)]
        if dtypes.variant in types and not self._node.only_fails:
            raise TypeError("as_numpy_iterator cannot yield datasets. Iterate the dataset itself.")
        return NumpyIterator(self._compile(), adopt=self._adopt)

    def reduce(
        self, initial_state: Any, reduce_func: Callable[..., Any], name: str | None = None
    ) -> Any:
        """Reads the whole dataset, and combines its elements into one value.

        Args:
            initial_state: A tensor, or a nest of tensors.
            reduce_func: Takes the state and an element, and returns the next state. It is traced as
                in `map`.
            name: A label, which has no effect.

        Returns:
            The last state.

        Raises:
            TypeError: `reduce_func` changes the nesting or the dtypes of the state.

        Example:
            >>> int(tf.data.Dataset.range(5).reduce(np.int64(0), lambda total, x: total + x))
            10
        """
        return Dataset(scan(self._node, initial_state, reduce_func, fold=True)).get_single_element()

    def get_single_element(self, name: str | None = None) -> Any:
        """Returns the only element of the dataset, as tensors.

        Args:
            name: A label, which has no effect.

        Raises:
            InvalidArgumentError: The dataset does not have exactly one element.

        Example:
            >>> tf.data.Dataset.range(3).batch(3).get_single_element().numpy().tolist()
            [0, 1, 2]
        """
        if context.is_eager():
            return self._compile().single_element()
        return single_element(self._node)

    def __getitem__(self, index: SupportsIndex) -> Any:
        """Returns the element at a position, in the form in which iteration yields it.

        Files must be opened with `indexed=True`. Random operations in a `map` draw new values at
        each access.

        Args:
            index: The position. A negative one counts from the end.

        Raises:
            IndexError: `index` is out of range.
            TypeError: The dataset cannot find an element by its position.

        Example:
            >>> int(tf.data.Dataset.range(10).map(lambda x: x * x)[-1])
            81
        """
        return self.__getitems__([index])[0]

    def __getitems__(self, indices: Iterable[SupportsIndex]) -> list[Any]:
        """Returns the elements at several positions, which are read and parsed together.

        Args:
            indices: The positions, each as for `dataset[index]`.
        """
        if self._access is None:
            self._access = Access(self._node)
        return self._access.fetch(indices)

    def to_torch(
        self, *, device: Any = None, pin_memory: bool = False, prefetch: int = 2
    ) -> TorchDataset:
        """Returns a PyTorch `IterableDataset` whose tensors share the memory of the batches.

        Loop over it, or give it to `DataLoader(..., batch_size=None)` or to torchdata's
        `StatefulDataLoader`. Each loop is the next epoch, and has the same batches in the same
        order for any number of workers.

        Sparse values become sparse COO tensors, and ragged ones become jagged nested tensors.
        Strings stay as `as_numpy_iterator` gives them.

        The workers of a `DataLoader` can neither pin tensors nor copy them to a device. With
        workers, use the loader's own `pin_memory`.

        Args:
            device: Where to put the tensors. For CUDA they are pinned and copied on a side stream.
            pin_memory: Whether to pin tensors that stay on the host. Without CUDA it does nothing.
            prefetch: How many elements are pinned or copied ahead of the one in use.

        Raises:
            ModuleNotFoundError: PyTorch is not installed.
            ValueError: `prefetch` is negative.
        """
        make: Callable[..., TorchDataset] = adapter("torch")
        return make(self, device, pin_memory, prefetch_depth(prefetch))

    def to_jax(self, sharding: Any = None, *, prefetch: int = 2) -> JaxDataset:
        """Returns an iterable of JAX arrays that are already on their devices.

        Each loop is the next epoch. Strings stay on the host. Unless `jax_enable_x64` is set,
        64-bit values become 32-bit, and an integer that does not fit raises `OverflowError`.

        Args:
            sharding: A `jax.sharding.Sharding` or a device, or several of them nested like an
                element. The default is JAX's default device. If a sharding spans several processes,
                the batch of each process is its part of the global array.
            prefetch: How many elements are copied ahead of the one in use.

        Raises:
            ModuleNotFoundError: JAX is not installed.
            TypeError: An element holds a sparse or ragged tensor.
            ValueError: `prefetch` is negative.
        """
        make: Callable[..., JaxDataset] = adapter("jax")
        return make(self, sharding, prefetch_depth(prefetch))

    def to_keras(self) -> KerasDataset:
        """Returns what `fit`, `evaluate` and `predict` of Keras 3 take as `x` or `validation_data`.

        The elements must be batches of dense numbers: `inputs`, `(inputs, targets)` or
        `(inputs, targets, sample_weights)`. Each epoch of Keras is the next epoch of the dataset.
        The back end must be JAX or PyTorch.

        Raises:
            ModuleNotFoundError: Keras is not installed.
        """
        make: Callable[..., KerasDataset] = adapter("keras")
        return make(self)

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        index = describe_index(self._node)
        return f"<{type(self).__name__} element_spec={self._node.spec!r}{index}>"

    def __getstate__(self) -> dict[str, Any]:
        carried = {"_keyring": keyring(), "_inheritance": Inheritance(self._node)}
        plan = plan_for_caller(self._node)
        return {**vars(self), "_node": plan, "_compiled": None, "_access": None, **carried}

    @property
    def _variant_tensor(self) -> Stage:
        """What subclasses written for TensorFlow hand to `Dataset.__init__`."""
        return self._node

    def _compile(self) -> Compiled:
        if context.is_tracing() and with_parameters(self._node)[1]:
            reason = "it loops over a dataset that depends on the element"
            context.needs_python(reason, kind=context.NeedsConversion)
        size_pool_for_worker()
        if (plan := plan_for_caller(self._node)) is not self._node:
            return Compiled(plan)
        if self._compiled is None:
            self._compiled = Compiled(self._node)
        return self._compiled

    def _adopt(self, compiled: Compiled) -> None:
        self._node, self._compiled = compiled.node, compiled

    def _as_tensor(self) -> Tensor:
        return as_tensor(self._node)

    def _first_elements(self) -> Callable[[], list[Any] | None]:
        return first_elements(self._node)

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            raise namespace.missing_name("feedline.data.Dataset", name)


DatasetBase._public_class = Dataset
