"""The protobuf schema of examples, tensors and events, built at run time.

Generated code would tie us to one range of protobuf versions, and would register in the default
pool, where these names clash with TensorFlow's own.
"""

from __future__ import annotations

from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

_PACKAGE = "tensorflow"
_Field = descriptor_pb2.FieldDescriptorProto

# Each field is "[repeated | oneof] type name number". The name of a nested message has a dot.
_MESSAGES = {
    "BytesList": "repeated bytes value 1",
    "FloatList": "repeated float value 1",
    "Int64List": "repeated int64 value 1",
    "Feature": """oneof BytesList bytes_list 1, oneof FloatList float_list 2,
        oneof Int64List int64_list 3""",
    "Features": "repeated Features.FeatureEntry feature 1",
    "Features.FeatureEntry": "string key 1, Feature value 2",
    "FeatureList": "repeated Feature feature 1",
    "FeatureLists": "repeated FeatureLists.FeatureListEntry feature_list 1",
    "FeatureLists.FeatureListEntry": "string key 1, FeatureList value 2",
    "Example": "Features features 1",
    "SequenceExample": "Features context 1, FeatureLists feature_lists 2",
    "Dim": "int64 size 1, string name 2",
    "TensorShapeProto": "repeated Dim dim 2, bool unknown_rank 3",
    "TensorProto": """int32 dtype 1, TensorShapeProto tensor_shape 2, int32 version_number 3,
        bytes tensor_content 4, repeated float float_val 5, repeated double double_val 6,
        repeated int32 int_val 7, repeated bytes string_val 8, repeated float scomplex_val 9,
        repeated int64 int64_val 10, repeated bool bool_val 11, repeated double dcomplex_val 12,
        repeated int32 half_val 13, repeated uint32 uint32_val 16, repeated uint64 uint64_val 17""",
    "HistogramProto": """double min 1, double max 2, double num 3, double sum 4,
        double sum_squares 5, repeated double bucket_limit 6, repeated double bucket 7""",
    "SummaryMetadata": """SummaryMetadata.PluginData plugin_data 1, string display_name 2,
        string summary_description 3, int32 data_class 4""",
    "SummaryMetadata.PluginData": "string plugin_name 1, bytes content 2",
    "Summary": "repeated Summary.Value value 1",
    "Summary.Image": """int32 height 1, int32 width 2, int32 colorspace 3,
        bytes encoded_image_string 4""",
    "Summary.Audio": """float sample_rate 1, int64 num_channels 2, int64 length_frames 3,
        bytes encoded_audio_string 4, string content_type 5""",
    "Summary.Value": """string tag 1, string node_name 7, SummaryMetadata metadata 9,
        oneof float simple_value 2, oneof bytes obsolete_old_style_histogram 3,
        oneof Summary.Image image 4, oneof HistogramProto histo 5, oneof Summary.Audio audio 6,
        oneof TensorProto tensor 8""",
    "Event": """double wall_time 1, int64 step 2, oneof string file_version 3,
        oneof bytes graph_def 4, oneof Summary summary 5, oneof bytes meta_graph_def 9""",
}
_ONEOFS = {"Feature": "kind", "Summary.Value": "value", "Event": "what"}


def _schema() -> descriptor_pb2.FileDescriptorProto:
    file = descriptor_pb2.FileDescriptorProto(
        name="feedline/example.proto", package=_PACKAGE, syntax="proto3"
    )
    for full_name, fields in _MESSAGES.items():
        outer, _, name = full_name.rpartition(".")
        message = (file.message_type[-1].nested_type if outer else file.message_type).add(name=name)
        if name.endswith("Entry"):
            message.options.map_entry = True
        if full_name in _ONEOFS:
            message.oneof_decl.add(name=_ONEOFS[full_name])
        for *label, kind, field_name, number in map(str.split, fields.split(",")):
            field = message.field.add(name=field_name, number=int(number))
            field.label = _Field.LABEL_REPEATED if label == ["repeated"] else _Field.LABEL_OPTIONAL
            field.type = getattr(_Field, f"TYPE_{kind.upper()}", _Field.TYPE_MESSAGE)
            if kind in _MESSAGES:
                field.type_name = f".{_PACKAGE}.{kind}"
            if label == ["oneof"]:
                field.oneof_index = 0
    return file


POOL: Any = descriptor_pool.DescriptorPool()
POOL.AddSerializedFile(_schema().SerializeToString())

_factory: Any = message_factory
# protobuf 4.22 brought GetMessageClass, and 6 removed GetPrototype.
_class_of = getattr(_factory, "GetMessageClass", None) or _factory.MessageFactory(POOL).GetPrototype


def tensor_class() -> Any:
    return _class_of(POOL.FindMessageTypeByName(f"{_PACKAGE}.TensorProto"))


def message_class(name: str, doc: str | None = None, module: str = "feedline.train") -> Any:
    """The class of the message `name`, as a member of that public module."""
    cls = _class_of(POOL.FindMessageTypeByName(f"{_PACKAGE}.{name}"))
    cls.__module__ = module  # where pickle looks for it
    cls.__doc__ = doc or cls.__doc__
    return cls
