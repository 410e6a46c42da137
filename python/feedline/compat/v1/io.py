"""`feedline.io`, with TensorFlow 1's names and arguments."""

import feedline as _fl
from feedline.compat import _layering
from feedline.compat._graph.producers import match_filenames_once
from feedline.compat._graph.queues import (
    PaddingFIFOQueue,
    PriorityQueue,
    QueueBase,
    RandomShuffleQueue,
)
from feedline.compat._names.records import TFRecordCompressionType, tf_record_iterator
from feedline.compat._names.spelling import with_signature as _as_v1

decode_csv = _as_v1(
    _fl.io.decode_csv,
    "records record_defaults field_delim use_quote_delim name na_value select_cols",
)
decode_raw = _as_v1(
    _fl.io.decode_raw, "input_bytes out_type little_endian name bytes:input_bytes", out_type=None
)
serialize_many_sparse = _as_v1(_fl.io.serialize_many_sparse, "sp_input name out_type")
serialize_sparse = _as_v1(_fl.io.serialize_sparse, "sp_input name out_type")
parse_example = _as_v1(_fl.io.parse_example, "serialized features name example_names")
parse_single_example = _as_v1(_fl.io.parse_single_example, "serialized features name example_names")

__getattr__, __dir__ = _layering.over(__name__)
