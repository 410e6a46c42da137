"""The messages in TensorBoard's event files, which are TFRecord files too."""

from feedline._base.example_schema import message_class

_MODULE = "feedline.compat.v1"

Event = message_class("Event", "A record of an event file: a `step` and its `summary`.", _MODULE)
Summary = message_class("Summary", "What was logged, as `Summary.Value`s in `value`.", _MODULE)
