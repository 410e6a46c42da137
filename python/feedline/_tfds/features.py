"""The kinds of feature that hold one value, under the names and attributes that TFDS has."""

from __future__ import annotations

import enum
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from feedline._base import dtypes
from feedline._base.dtypes import DType
from feedline._base.paths import AnyPath
from feedline._ops.casts import bitcast
from feedline._ops.decoders import decode_compressed, decode_raw
from feedline._ops.image.decoding import decode_image
from feedline._ops.shapes import expand_dims, reshape
from feedline._storage.gfile import GFile
from feedline._tfds.decoders import FunctionDecoder, SkipDecoding
from feedline._tfds.stored import Layout, Stored, lists_under
from feedline._trace.control.map_fn import map_fn, vectorized_map
from feedline._values.dispatch import apply, lazily
from feedline._values.ragged import RaggedTensor


class Documentation(NamedTuple):
    """What a dataset's authors say of a feature."""

    desc: str = ""
    value_range: str = ""


class Encoding(enum.Enum):
    """How a `Tensor` is stored: as a list of values, as their bytes, or as compressed bytes."""

    NONE = "none"
    BYTES = "bytes"
    ZLIB = "zlib"


def as_dtype(dtype: Any) -> DType:
    is_text = any(dtype is kind for kind in (str, bytes, object, np.str_, np.bytes_, np.object_))
    return dtypes.string if is_text else dtypes.as_dtype(dtype)


class Feature:
    """What a part of an element is: its `shape`, its `dtype` and its `doc`.

    A builder's `info.features` holds those of a prepared dataset. Make your own to choose among
    them with `decode.PartialDecoding`, or to parse records with `deserialize_example`. Arguments
    that only say how to write a value are hints.
    """

    shape: Any
    dtype: Any
    _is_encoded = False  # whether `decode_example` has anything to do

    def __init__(self, *, doc: Any = None) -> None:
        self.doc = doc if isinstance(doc, Documentation) else Documentation(doc or "")

    @property
    def tf_dtype(self) -> Any:
        """The same as `dtype`."""
        return self.dtype

    @property
    def np_dtype(self) -> Any:
        """The dtype, as numpy's."""
        return self.dtype.as_numpy_dtype

    def decode_example(self, stored: Any) -> Any:
        """The value, from the tensors that a record holds of it."""
        return stored

    def _layout(self, first_record: Callable[[], bytes]) -> Layout:
        """How it is stored. Only a kind that is not supported looks at a record."""
        return Stored(self.shape, self.dtype)

    def _datasets(self, layout: Layout, decoders: Any, key: str = "") -> dict[str, Layout]:
        """The layout of each outermost part that is decoded to a dataset, by its key."""
        return {}

    def _decoded(self, stored: Any, decoder: Any, in_sequence: bool = False) -> Any:
        """`decode_example`, or what `decoder` says, for each value if they form a sequence."""
        function: Callable[[Any], Any]
        if isinstance(decoder, SkipDecoding):
            return stored
        if isinstance(decoder, FunctionDecoder):
            function, dtype = lambda value: decoder.decode(value, self), decoder.output_dtype
        elif self._is_encoded:
            function, dtype = self.decode_example, self.dtype
        else:
            return stored
        return _for_each(function, stored, dtype) if in_sequence else function(stored)

    def __repr__(self) -> str:
        return f"{type(self).__name__}(shape={self.shape}, dtype={self.dtype.name})"


def decode(feature: Feature, stored: Any, decoders: Any) -> Any:
    """The value of `feature` from its stored tensors, of which only what is used is computed."""
    with lazily():
        return feature._decoded(stored, decoders)


def _for_each(function: Callable[[Any], Any], values: Any, dtype: Any) -> Any:
    if isinstance(values, RaggedTensor):
        return values.with_flat_values(_for_each(function, values.flat_values, dtype))
    if dtype is None:
        return vectorized_map(function, values)
    return map_fn(function, values, fn_output_signature=dtype)


class Tensor(Feature):
    """Stored as a list of numbers or strings or, by its `encoding`, as "bytes" or "zlib"."""

    def __init__(
        self,
        *,
        shape: Iterable[int | None],
        dtype: Any,
        encoding: str | Encoding = Encoding.NONE,
        doc: Any = None,
        minimum: Any = None,
        maximum: Any = None,
        optional: bool = False,
    ) -> None:
        super().__init__(doc=doc)
        self.shape, self.dtype = tuple(shape), as_dtype(dtype)
        self.encoding = Encoding(encoding.lower() if isinstance(encoding, str) else encoding).value
        self._optional = optional
        self._is_encoded = self.encoding != "none"
        self._stores_its_shape = self.shape.count(None) > 1

    def decode_example(self, stored: Any) -> Any:
        sizes = [-1 if size is None else size for size in self.shape]
        if self._stores_its_shape:
            sizes = [stored["shape"][at] if n < 0 else n for at, n in enumerate(sizes)]
            stored = stored["value"]
        if self.encoding == "zlib":
            stored = decode_compressed(stored, "ZLIB")
        return reshape(decode_raw(stored, self.dtype), sizes) if self._is_encoded else stored

    def _layout(self, first_record: Callable[[], bytes]) -> Layout:
        value = Stored(self.shape, self.dtype, self._optional)
        if self._is_encoded:
            value = value._replace(shape=(), dtype=dtypes.string)
        if self._stores_its_shape:
            return {"shape": Stored((len(self.shape),), dtypes.int32), "value": value}
        return value


class Scalar(Tensor):
    """One number or string."""

    def __init__(self, dtype: Any, *, doc: Any = None, optional: bool = False) -> None:
        super().__init__(shape=(), dtype=dtype, doc=doc, optional=optional)


class Text(Tensor):
    """A string, in UTF-8."""

    def __init__(self, *, doc: Any = None, optional: bool = False) -> None:
        super().__init__(shape=(), dtype=dtypes.string, doc=doc, optional=optional)


class BBoxFeature(Tensor):
    """A box, as four numbers in the order that `bbox_format` names."""

    def __init__(self, *, doc: Any = None, bbox_format: str | None = "REL_YXYX") -> None:
        super().__init__(shape=(4,), dtype=dtypes.float32, doc=doc)
        self.bbox_format = bbox_format


class Audio(Tensor):
    """Samples, as they were decoded when the dataset was prepared."""

    def __init__(
        self,
        *,
        file_format: str | None = None,
        shape: Iterable[int | None] = (None,),
        dtype: Any = dtypes.int64,
        sample_rate: int | None = None,
        encoding: str | Encoding = Encoding.NONE,
        doc: Any = None,
    ) -> None:
        super().__init__(shape=shape, dtype=dtype, encoding=encoding, doc=doc)
        self.sample_rate = sample_rate


def names_in(text: str) -> list[str]:
    """The names in a file of classes."""
    return [name for line in text.replace("\r", "\n").split("\n") if (name := line.strip())]


class ClassLabel(Tensor):
    """The number of a class. Give it `num_classes`, `names`, or a file with a name on each line."""

    def __init__(
        self,
        *,
        num_classes: int | None = None,
        names: Iterable[str] | None = None,
        names_file: AnyPath | None = None,
        doc: Any = None,
    ) -> None:
        super().__init__(shape=(), dtype=dtypes.int64, doc=doc)
        if sum(each is not None for each in (num_classes, names, names_file)) > 1:
            raise ValueError("ClassLabel takes only one of num_classes, names and names_file.")
        if names_file is not None:
            with GFile(names_file) as file:
                names = names_in(file.read())
        self._count = num_classes
        # A prepared folder's names are read when they are first asked for.
        self._read_names: Callable[[], list[str] | None] = list(names or ()).copy

    @property
    def num_classes(self) -> int | None:
        """How many classes there are, if that is known."""
        return self._count or len(self.names) or self._count

    @cached_property
    def names(self) -> list[str]:
        """The name of each class, or else its number as a string."""
        return self._read_names() or [str(number) for number in range(self._count or 0)]

    def int2str(self, int_value: int) -> str:
        """The name of the class with this number."""
        if not 0 <= int(int_value) < len(self.names):
            raise ValueError(f"There are {len(self.names)} classes, and so none is {int_value}.")
        return self.names[int(int_value)]

    def str2int(self, str_value: str) -> int:
        """The number of the class with this name."""
        return self._numbers[str_value]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.names)}

    def __repr__(self) -> str:
        return f"{super().__repr__()[:-1]}, num_classes={self.num_classes})"


class Image(Feature):
    """Pixels, stored as an image file. By default they are RGB bytes of any size."""

    _is_encoded = True

    def __init__(
        self,
        *,
        shape: Iterable[int | None] | None = None,
        dtype: Any = None,
        encoding_format: str | None = None,
        use_colormap: bool = False,
        doc: Any = None,
    ) -> None:
        super().__init__(doc=doc)
        self.shape, self.dtype = (
            tuple((None, None, 3) if shape is None else shape),
            as_dtype(dtype or dtypes.uint8),
        )
        self.encoding_format = encoding_format
        if len(self.shape) not in (3, 4):
            raise ValueError(f"an image cannot have the shape {self.shape}")

    def decode_example(self, stored: Any) -> Any:
        if self.dtype is dtypes.float32:  # the four bytes of a value are a PNG's four channels
            pixels = decode_image(stored, 4, expand_animations=False)
            image = expand_dims(bitcast(pixels, self.dtype), -1)
        else:
            is_animated = len(self.shape) == 4
            image = decode_image(stored, self.shape[-1], self.dtype, expand_animations=is_animated)
        sizes = [-1 if length is None else length for length in self.shape]
        shape = image.shape.merge_with(self.shape)
        attrs: dict[str, Any] = {"shape": sizes, "unchecked_in_first_release": True}
        checked = apply("ensure_shape", [image], self.dtype, shape, **attrs)
        checked.set_shape(self.shape)
        return checked

    def _layout(self, first_record: Callable[[], bytes]) -> Layout:
        return Stored((), dtypes.string)


class LabeledImage(Image):
    """An image whose pixels are the numbers of classes."""

    def __init__(
        self,
        *,
        labels: int | list[str] | AnyPath | None,
        shape: Iterable[int | None] | None = None,
        dtype: Any = None,
        encoding_format: str | None = None,
        doc: Any = None,
    ) -> None:
        shape = shape or (None, None, 1)
        super().__init__(shape=shape, dtype=dtype, encoding_format=encoding_format, doc=doc)
        if isinstance(labels, list):
            self._labels = ClassLabel(names=labels)
        elif isinstance(labels, int):
            self._labels = ClassLabel(num_classes=labels)
        else:
            self._labels = ClassLabel(names_file=labels)

    @property
    def num_classes(self) -> int | None:
        """How many classes there are, if that is known."""
        return self._labels.num_classes

    @property
    def names(self) -> list[str]:
        """The name of each class."""
        return self._labels.names


class Unsupported(Feature):
    """A kind that cannot be decoded. `layout` is None if only a record can tell it."""

    shape = dtype = np_dtype = None
    _is_encoded = True

    def __init__(self, kind: str, key: str, layout: Layout) -> None:
        super().__init__()
        self.kind = kind
        self._key = key
        self._known_layout = layout

    def decode_example(self, stored: Any) -> Any:
        raise self._refusal()

    def _refusal(self) -> NotImplementedError:
        decoders = "tfds.decode.SkipDecoding()"
        for name in reversed(self._key.split("/") if self._key else []):
            decoders = f"{{{name!r}: {decoders}}}"
        return NotImplementedError(
            f"The feature {self._key!r} is of the kind {self.kind}, which feedline cannot decode. "
            f"To get it as it is stored, pass decoders={decoders}."
        )

    def _layout(self, first_record: Callable[[], bytes]) -> Layout:
        return self._known_layout or lists_under(self._key, first_record())

    def __repr__(self) -> str:
        return f"Unsupported({self.kind})"
