"""The `Dataset` class."""

from feedline._data.batching import Batching
from feedline._data.caching import Caching
from feedline._data.combining import Combining
from feedline._data.composite_batching import CompositeBatching
from feedline._data.distributing import Distributing
from feedline._data.frameworks import Frameworks
from feedline._data.generators import Generators
from feedline._data.indexed import Indexed
from feedline._data.mapping import Mapping
from feedline._data.numbers import Numbers
from feedline._data.ordering import Ordering
from feedline._data.reducing import Reducing
from feedline._data.sampling import Sampling
from feedline._data.skipping import Skipping
from feedline._data.sources import Sources
from feedline._data.unbatching import Unbatching
from feedline._data.windows import Windows


class Dataset(
    Sources,
    Numbers,
    Generators,
    Combining,
    Ordering,
    Mapping,
    Batching,
    CompositeBatching,
    Unbatching,
    Windows,
    Reducing,
    Sampling,
    Caching,
    Indexed,
    Distributing,
    Frameworks,
    Skipping,
):
    """A sequence of elements, each a nest of tensors.

    A data set is an immutable, picklable plan: each method returns a new one, and nothing is read
    until it is iterated. What it yields depends on the files, the pipeline and the seeds, and never
    on the number of threads. A `name` argument is accepted everywhere, and only as a label.
    """
