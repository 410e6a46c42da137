"""The kinds of feature that hold others."""

import textwrap
from collections.abc import Callable, ItemsView, Iterable, Iterator, KeysView, Mapping, ValuesView
from typing import Any

from feedline._base import dtypes
from feedline._tfds.decoders import Decoder
from feedline._tfds.features import Feature, Image, Tensor, Text, decode
from feedline._tfds.stored import Layout, joined, parse, require_parsable, within_sequence
from feedline._values.convert import convert


def as_feature(feature: Any) -> Feature:
    """A dict stands for a `FeaturesDict`, and a dtype for one value of it."""
    if isinstance(feature, Feature):
        return feature
    return FeaturesDict(feature) if isinstance(feature, dict) else Tensor(shape=(), dtype=feature)


def _no_record() -> bytes:
    raise NotImplementedError("Only `as_dataset` can read a feature of an unsupported kind.")


class _Container(Feature):
    def decode_example(self, stored: Any, *, decoders: Any = None) -> Any:
        """The value, from the tensors that a record holds of it, with `decoders` for its parts."""
        return decode(self, stored, decoders)

    def deserialize_example(self, serialized_example: Any, *, decoders: Any = None) -> Any:
        """Parses one record that TFDS wrote, and decodes it, with `decoders` for its parts."""
        layout = self._layout(_no_record)
        require_parsable(layout)
        record = convert(serialized_example, dtypes.string)
        return decode(self, parse(record, layout, self._datasets(layout, decoders)), decoders)


class FeaturesDict(_Container):
    """Features by name. Its `shape` and `dtype` are dicts too."""

    def __init__(self, feature_dict: Mapping[str, Any], *, doc: Any = None) -> None:
        super().__init__(doc=doc)
        self._features = {name: as_feature(feature_dict[name]) for name in sorted(feature_dict)}
        self.shape = {name: each.shape for name, each in self.items()}
        self.dtype = {name: each.dtype for name, each in self.items()}

    @property
    def np_dtype(self) -> Any:
        return {name: each.np_dtype for name, each in self.items()}

    def keys(self) -> KeysView[str]:
        """The names, in alphabetical order."""
        return self._features.keys()

    def values(self) -> ValuesView[Feature]:
        """The features."""
        return self._features.values()

    def items(self) -> ItemsView[str, Feature]:
        """Pairs of a name and its feature."""
        return self._features.items()

    def __getitem__(self, name: str) -> Any:
        return self._features[name]

    def __contains__(self, name: object) -> bool:
        return name in self._features

    def __iter__(self) -> Iterator[str]:
        return iter(self._features)

    def __len__(self) -> int:
        return len(self._features)

    def _layout(self, first_record: Callable[[], bytes]) -> Layout:
        return {name: each._layout(first_record) for name, each in self.items()}

    def _datasets(self, layout: Layout, decoders: Any, key: str = "") -> dict[str, Layout]:
        found: dict[str, Layout] = {}
        for name, each in () if isinstance(decoders, Decoder) else self.items():
            found |= each._datasets(layout[name], (decoders or {}).get(name), joined(key, name))
        return found

    def _decoded(self, stored: Any, decoder: Any, in_sequence: bool = False) -> Any:
        if isinstance(decoder, Decoder):
            return super()._decoded(stored, decoder, in_sequence)
        return {
            name: each._decoded(stored[name], (decoder or {}).get(name), in_sequence)
            for name, each in self.items()
        }

    def __repr__(self) -> str:
        lines = "".join(f"{name!r}: {each!r},\n" for name, each in self.items())
        return f"{type(self).__name__}({{\n{textwrap.indent(lines, '    ')}}})"


class Translation(FeaturesDict):
    """A text for each of its `languages`."""

    def __init__(self, languages: Iterable[str], *, doc: Any = None) -> None:
        super().__init__(dict.fromkeys(languages, Text()), doc=doc)

    @property
    def languages(self) -> list[str]:
        """Their codes, in alphabetical order."""
        return list(self)


class Sequence(_Container):
    """A `feature` with one more axis. That feature's items and attributes are its own too."""

    def __init__(self, feature: Any, length: int | None = None, *, doc: Any = None) -> None:
        super().__init__(doc=doc)
        self.feature: Any = as_feature(feature)
        self._length = length
        self.shape = self._shape_of(self.feature.shape)
        self.dtype = self.feature.dtype

    @property
    def np_dtype(self) -> Any:
        return self.feature.np_dtype

    def _layout(self, first_record: Callable[[], bytes]) -> Layout:
        return within_sequence(self.feature._layout(first_record), self._length)

    def _decoded(self, stored: Any, decoder: Any, in_sequence: bool = False) -> Any:
        return self.feature._decoded(stored, decoder, in_sequence=True)

    def _shape_of(self, inner: Layout) -> Any:
        if isinstance(inner, dict):
            return {name: self._shape_of(each) for name, each in inner.items()}
        return None if inner is None else (self._length, *inner)

    def __getitem__(self, name: str) -> Any:
        return self.feature[name]

    def __contains__(self, name: object) -> bool:
        return name in self.feature

    def __iter__(self) -> Iterator[str]:
        yield from self.feature

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "feature":
            raise AttributeError(name)
        return getattr(self.feature, name)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.feature!r})"


class Video(Sequence):
    """A sequence of images. Its `shape` starts with their number."""

    def __init__(
        self,
        shape: tuple[int | None, ...] = (None, None, None, 3),
        encoding_format: str | None = "png",
        ffmpeg_extra_args: Iterable[str] = (),
        use_colormap: bool = False,
        dtype: Any = dtypes.uint8,
        doc: Any = None,
    ) -> None:
        frame = Image(shape=shape[1:], dtype=dtype, encoding_format=encoding_format)
        super().__init__(frame, shape[0], doc=doc)


class TranslationVariableLanguages(Sequence):
    """A sequence of dicts, each with a "language" and its "translation"."""

    def __init__(self, languages: Iterable[str] | None = None, *, doc: Any = None) -> None:
        super().__init__({"language": Text(), "translation": Text()}, doc=doc)
