"""The protobuf messages that TFRecord files usually hold.

They serialise exactly as TensorFlow's do, but are other classes: to pass a message between the
two libraries, serialise it.
"""

from feedline._base import namespace as _namespace
from feedline._base.example_schema import message_class as _message

BytesList = _message("BytesList", "Byte strings, in `value`.")
FloatList = _message("FloatList", "32-bit floats, in `value`.")
Int64List = _message("Int64List", "64-bit integers, in `value`.")
Feature = _message("Feature", "At most one of `bytes_list`, `float_list` and `int64_list`.")
Features = _message("Features", "A map from names to `Feature`s, in `feature`.")
FeatureList = _message("FeatureList", "One `Feature` for each step of a sequence, in `feature`.")
FeatureLists = _message("FeatureLists", "A map from names to `FeatureList`s, in `feature_list`.")
Example = _message("Example", "A record of named values, in `features`.")
SequenceExample = _message(
    "SequenceExample", "A record of sequences, in `feature_lists`, and their shared `context`."
)

_namespace.guard(__name__)
