from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from google.protobuf.internal.containers import (
    MessageMap,
    RepeatedCompositeFieldContainer,
    RepeatedScalarFieldContainer,
)
from google.protobuf.message import Message

# protobuf takes a dict of fields wherever it takes a message.
_Fields: TypeAlias = Mapping[str, Any]

class BytesList(Message):
    def __init__(self, *, value: Iterable[bytes] | None = ...) -> None: ...
    @property
    def value(self) -> RepeatedScalarFieldContainer[bytes]: ...

class FloatList(Message):
    def __init__(self, *, value: Iterable[float] | None = ...) -> None: ...
    @property
    def value(self) -> RepeatedScalarFieldContainer[float]: ...

class Int64List(Message):
    def __init__(self, *, value: Iterable[int] | None = ...) -> None: ...
    @property
    def value(self) -> RepeatedScalarFieldContainer[int]: ...

class Feature(Message):
    def __init__(
        self,
        *,
        bytes_list: BytesList | _Fields | None = ...,
        float_list: FloatList | _Fields | None = ...,
        int64_list: Int64List | _Fields | None = ...,
    ) -> None: ...
    @property
    def bytes_list(self) -> BytesList: ...
    @property
    def float_list(self) -> FloatList: ...
    @property
    def int64_list(self) -> Int64List: ...

class Features(Message):
    def __init__(self, *, feature: Mapping[str, Feature] | None = ...) -> None: ...
    @property
    def feature(self) -> MessageMap[str, Feature]: ...

class FeatureList(Message):
    def __init__(self, *, feature: Iterable[Feature | _Fields] | None = ...) -> None: ...
    @property
    def feature(self) -> RepeatedCompositeFieldContainer[Feature]: ...

class FeatureLists(Message):
    def __init__(self, *, feature_list: Mapping[str, FeatureList] | None = ...) -> None: ...
    @property
    def feature_list(self) -> MessageMap[str, FeatureList]: ...

class Example(Message):
    def __init__(self, *, features: Features | _Fields | None = ...) -> None: ...
    @property
    def features(self) -> Features: ...

class SequenceExample(Message):
    def __init__(
        self,
        *,
        context: Features | _Fields | None = ...,
        feature_lists: FeatureLists | _Fields | None = ...,
    ) -> None: ...
    @property
    def context(self) -> Features: ...
    @property
    def feature_lists(self) -> FeatureLists: ...
