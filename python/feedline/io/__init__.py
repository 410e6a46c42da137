"""Feature specs, parsers, decoders, writers and files."""

import typing as _typing

from feedline._base import namespace as _namespace
from feedline._io.inference import infer_features as infer_features
from feedline._io.sparse_strings import (
    deserialize_many_sparse as deserialize_many_sparse,
    serialize_many_sparse as serialize_many_sparse,
    serialize_sparse as serialize_sparse,
)
from feedline._io.writer import TFRecordOptions as TFRecordOptions, TFRecordWriter as TFRecordWriter
from feedline._io.writing import write as write
from feedline._ops.decoders import (
    decode_base64 as decode_base64,
    decode_compressed as decode_compressed,
    decode_csv as decode_csv,
    decode_raw as decode_raw,
    encode_base64 as encode_base64,
    parse_tensor as parse_tensor,
    serialize_tensor as serialize_tensor,
)
from feedline._ops.image.decoding import (
    decode_and_crop_jpeg as decode_and_crop_jpeg,
    decode_bmp as decode_bmp,
    decode_gif as decode_gif,
    decode_image as decode_image,
    decode_jpeg as decode_jpeg,
    decode_png as decode_png,
    decode_webp as decode_webp,
    extract_jpeg_shape as extract_jpeg_shape,
    is_jpeg as is_jpeg,
)
from feedline._ops.image.encoding import encode_jpeg as encode_jpeg, encode_png as encode_png
from feedline._ops.parsing.examples import (
    parse_example as parse_example,
    parse_sequence_example as parse_sequence_example,
    parse_single_example as parse_single_example,
    parse_single_sequence_example as parse_single_sequence_example,
)
from feedline._ops.parsing.features import (
    FixedLenFeature as FixedLenFeature,
    FixedLenSequenceFeature as FixedLenSequenceFeature,
    RaggedFeature as RaggedFeature,
    SparseFeature as SparseFeature,
    VarLenFeature as VarLenFeature,
)
from feedline._ops.protos import (
    decode_json_example as decode_json_example,
    decode_proto as decode_proto,
)
from feedline._ops.whole_files import (
    matching_files as matching_files,
    read_file as read_file,
    write_file as write_file,
)

if _typing.TYPE_CHECKING:
    from feedline.io import gfile as gfile
else:
    __getattr__, __dir__ = _namespace.lazy(__name__)
