"""What a function that builds one of several pipelines is told."""

from feedline._base import namespace as _namespace
from feedline._stand_ins.devices import InputContext as InputContext

_namespace.guard(__name__)
