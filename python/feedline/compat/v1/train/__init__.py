"""Messages, input producers, batching queues and the threads that fill them."""

from feedline.compat import _layering
from feedline.compat._graph.batching import batch, batch_join, shuffle_batch, shuffle_batch_join
from feedline.compat._graph.coordinator import Coordinator
from feedline.compat._graph.producers import (
    input_producer,
    limit_epochs,
    match_filenames_once,
    range_input_producer,
    slice_input_producer,
    string_input_producer,
)
from feedline.compat._graph.runners import QueueRunner, add_queue_runner, start_queue_runners
from feedline.compat._graph.variables import get_or_create_global_step

__getattr__, __dir__ = _layering.over(__name__)
