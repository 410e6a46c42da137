"""The protobuf schema of `Example`, `SequenceExample` and `TensorProto`, built at run time.

Generated code would tie us to one range of protobuf versions, and would register in the default
pool, where these names clash with TensorFlow's own.
"""

from __future__ import annotations

from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

_PACKAGE = "tensorflow"
_Field = descriptor_pb2.FieldDescriptorProto
_SCALARS = {
    name: getattr(_Field, f"TYPE_{name.upper()}")
    for name in "bool bytes double float int32 int64 string uint32 uint64".split()
}
# The repeated fields of a tensor, by number.
_TENSOR_VALUES = {
    5: ("float", "float"),
    6: ("double", "double"),
    7: ("int", "int32"),
    8: ("string", "bytes"),
    9: ("scomplex", "float"),
    10: ("int64", "int64"),
    11: ("bool", "bool"),
    12: ("dcomplex", "double"),
    13: ("half", "int32"),
    16: ("uint32", "uint32"),
    17: ("uint64", "uint64"),
}


def _define(
    message: descriptor_pb2.DescriptorProto, name: str, fields: dict[str, str], *, repeated: bool
) -> None:
    """Gives `message` a name and fields, numbered from 1 in their order."""
    message.name = name
    label = _Field.LABEL_REPEATED if repeated else _Field.LABEL_OPTIONAL
    for number, (field_name, type_name) in enumerate(fields.items(), start=1):
        field = message.field.add(name=field_name, number=number, label=label)
        field.type = _SCALARS.get(type_name, _Field.TYPE_MESSAGE)
        if type_name not in _SCALARS:
            field.type_name = f".{_PACKAGE}.{type_name}"


def _schema() -> descriptor_pb2.FileDescriptorProto:
    file = descriptor_pb2.FileDescriptorProto(
        name="feedline/example.proto", package=_PACKAGE, syntax="proto3"
    )

    def add(
        name: str, /, *, repeated: bool = False, **fields: str
    ) -> descriptor_pb2.DescriptorProto:
        message = file.message_type.add()
        _define(message, name, fields, repeated=repeated)
        return message

    def add_map(name: str, field: str, value_type: str) -> None:
        entry_name = f"{value_type}Entry"
        message = file.message_type.add()
        _define(message, name, {field: f"{name}.{entry_name}"}, repeated=True)
        entry = message.nested_type.add()
        _define(entry, entry_name, {"key": "string", "value": value_type}, repeated=False)
        entry.options.map_entry = True

    add("BytesList", repeated=True, value="bytes")
    add("FloatList", repeated=True, value="float")
    add("Int64List", repeated=True, value="int64")
    feature = add("Feature", bytes_list="BytesList", float_list="FloatList", int64_list="Int64List")
    feature.oneof_decl.add(name="kind")
    for field in feature.field:
        field.oneof_index = 0
    add_map("Features", "feature", "Feature")
    add("FeatureList", repeated=True, feature="Feature")
    add_map("FeatureLists", "feature_list", "FeatureList")
    add("Example", features="Features")
    add("SequenceExample", context="Features", feature_lists="FeatureLists")

    add("Dim", size="int64", name="string")
    shape = add("TensorShapeProto", dim="Dim", unknown_rank="bool")
    shape.field[0].label = _Field.LABEL_REPEATED
    for field in shape.field:
        field.number += 1
    head = {
        "tensor_shape": "TensorShapeProto",
        "version_number": "int32",
        "tensor_content": "bytes",
    }
    tensor = add("TensorProto", repeated=False, dtype="int32", **head)
    for number, (stem, type_name) in _TENSOR_VALUES.items():
        field = tensor.field.add(name=f"{stem}_val", number=number, label=_Field.LABEL_REPEATED)
        field.type = _SCALARS[type_name]
    return file


_POOL: Any = descriptor_pool.DescriptorPool()
_POOL.AddSerializedFile(_schema().SerializeToString())

_factory: Any = message_factory
# protobuf 4.22 brought GetMessageClass, and 6 removed GetPrototype.
_class_of = (
    getattr(_factory, "GetMessageClass", None) or _factory.MessageFactory(_POOL).GetPrototype
)


def tensor_class() -> Any:
    return _class_of(_POOL.FindMessageTypeByName(f"{_PACKAGE}.TensorProto"))


def message_class(name: str, doc: str | None = None) -> Any:
    """The class of the message `name`, as a member of `feedline.train`."""
    cls = _class_of(_POOL.FindMessageTypeByName(f"{_PACKAGE}.{name}"))
    cls.__module__ = "feedline.train"  # where pickle looks for it
    cls.__doc__ = doc or cls.__doc__
    return cls
