"""The runners of queues, under their longer names."""

from feedline._base import namespace as _namespace
from feedline.compat._graph.runners import QueueRunner, add_queue_runner, start_queue_runners

_namespace.guard(__name__)
