"""The protobuf schema of `Example`, `SequenceExample` and `TensorProto`, built at run time.

Generated code would tie us to one range of protobuf versions, and would register in the default
pool, where these names clash with TensorFlow's own.
"""

from __future__ import annotations

from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

_PACKAGE = "tensorflow"
_Field = descriptor_pb2.FieldDescriptorProto

# Each field is "[repeated] type name number". The name of a nested message has a dot.
_MESSAGES = {
    "BytesList": "repeated bytes value 1",
    "FloatList": "repeated float value 1",
    "Int64List": "repeated int64 value 1",
    "Feature": "BytesList bytes_list 1, FloatList float_list 2, Int64List int64_list 3",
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
}


def _schema() -> descriptor_pb2.FileDescriptorProto:
    file = descriptor_pb2.FileDescriptorProto(
        name="feedline/example.proto", package=_PACKAGE, syntax="proto3"
    )
    for full_name, fields in _MESSAGES.items():
        outer, _, name = full_name.rpartition(".")
        message = (file.message_type[-1].nested_type if outer else file.message_type).add(name=name)
        if outer:
            message.options.map_entry = True
        if name == "Feature":
            message.oneof_decl.add(name="kind")
        for *repeated, kind, field_name, number in map(str.split, fields.split(",")):
            field = message.field.add(name=field_name, number=int(number))
            field.label = _Field.LABEL_REPEATED if repeated else _Field.LABEL_OPTIONAL
            field.type = getattr(_Field, f"TYPE_{kind.upper()}", _Field.TYPE_MESSAGE)
            if kind in _MESSAGES:
                field.type_name = f".{_PACKAGE}.{kind}"
            if message.oneof_decl:
                field.oneof_index = 0
    return file


POOL: Any = descriptor_pool.DescriptorPool()
POOL.AddSerializedFile(_schema().SerializeToString())

_factory: Any = message_factory
# protobuf 4.22 brought GetMessageClass, and 6 removed GetPrototype.
_class_of = getattr(_factory, "GetMessageClass", None) or _factory.MessageFactory(POOL).GetPrototype


def tensor_class() -> Any:
    return _class_of(POOL.FindMessageTypeByName(f"{_PACKAGE}.TensorProto"))


def message_class(name: str, doc: str | None = None) -> Any:
    """The class of the message `name`, as a member of `feedline.train`."""
    cls = _class_of(POOL.FindMessageTypeByName(f"{_PACKAGE}.{name}"))
    cls.__module__ = "feedline.train"  # where pickle looks for it
    cls.__doc__ = doc or cls.__doc__
    return cls
