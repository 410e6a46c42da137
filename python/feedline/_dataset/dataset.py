"""The `Dataset` class."""

from feedline._dataset.batching import Batching
from feedline._dataset.caching import Caching
from feedline._dataset.combining import Combining
from feedline._dataset.composite_batching import CompositeBatching
from feedline._dataset.distributing import Distributing
from feedline._dataset.frameworks import Frameworks
from feedline._dataset.generators import Generators
from feedline._dataset.indexed import Indexed
from feedline._dataset.mapping import Mapping
from feedline._dataset.numbers import Numbers
from feedline._dataset.ordering import Ordering
from feedline._dataset.reducing import Reducing
from feedline._dataset.sampling import Sampling
from feedline._dataset.skipping import Skipping
from feedline._dataset.sources import Sources
from feedline._dataset.unbatching import Unbatching
from feedline._dataset.windows import Windows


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
