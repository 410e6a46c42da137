"""Summaries that record nothing. Each is an empty string, so that a session can fetch it."""

from feedline._base import namespace as _namespace
from feedline.compat import _layering
from feedline.compat._names.events import Event as Event, Summary as Summary
from feedline.compat._names.ops.arrays import empty_summary as _summary

audio = _summary("name tensor sample_rate", max_outputs=3, collections=None, family=None)
histogram = _summary("name values", collections=None, family=None)
image = _summary("name tensor", max_outputs=3, collections=None, family=None)
merge = _summary("inputs", collections=None, name=None)
merge_all = _summary("", key="summaries", scope=None, name=None)
scalar = _summary("name tensor", collections=None, family=None)
text = _summary("name tensor", collections=None)

_layering.add_to_graph(__name__)
_namespace.guard(__name__)
