"""Functions on string tensors."""

from feedline._base import namespace as _namespace
from feedline._ops.ngrams import ngrams as ngrams
from feedline._ops.string_formatting import format as format
from feedline._ops.string_lists import (
    bytes_split as bytes_split,
    join as join,
    reduce_join as reduce_join,
    split as split,
    unsorted_segment_join as unsorted_segment_join,
)
from feedline._ops.string_numbers import (
    as_string as as_string,
    to_hash_bucket as to_hash_bucket,
    to_hash_bucket_fast as to_hash_bucket_fast,
    to_hash_bucket_strong as to_hash_bucket_strong,
    to_number as to_number,
)
from feedline._ops.strings import (
    length as length,
    lower as lower,
    regex_full_match as regex_full_match,
    regex_replace as regex_replace,
    strip as strip,
    substr as substr,
    upper as upper,
)
from feedline._ops.unicode import (
    unicode_decode as unicode_decode,
    unicode_decode_with_offsets as unicode_decode_with_offsets,
    unicode_encode as unicode_encode,
    unicode_split as unicode_split,
    unicode_split_with_offsets as unicode_split_with_offsets,
    unicode_transcode as unicode_transcode,
)

_namespace.guard(__name__)
