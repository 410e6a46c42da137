"""Names that programs use to run under several versions of TensorFlow and Python."""

import typing as _typing

from feedline._base import namespace as _namespace
from feedline._base.text import (
    as_bytes as as_bytes,
    as_str_any as as_str_any,
    as_text as as_text,
    path_to_str as path_to_str,
)
from feedline.compat._names.dimensions import (
    dimension_at_index as dimension_at_index,
    dimension_value as dimension_value,
)

as_str = as_text
bytes_or_text_types = (bytes, str)

if not _typing.TYPE_CHECKING:
    __getattr__, __dir__ = _namespace.lazy(__name__)
