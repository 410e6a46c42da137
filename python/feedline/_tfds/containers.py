"""The kinds of feature that hold others."""

import textwrap
from collections.abc import Callable, ItemsView, Iterator, KeysView, ValuesView
from typing import Any

from feedline._tfds.decoders import Decoder
from feedline._tfds.features import Feature, decode
from feedline._tfds.stored import Layout, within_sequence


class _Container(Feature):
    def decode_example(self, stored: Any, *, decoders: Any = None) -> Any:
        """The value, from the tensors that a record holds of it, with `decoders` for its parts."""
        return decode(self, stored, decoders)


class FeaturesDict(_Container):
    """Features by name. Its `shape` and `dtype` are dicts too."""

    def __init__(self, features: dict[str, Feature]) -> None:
        self._features = dict(sorted(features.items()))
        self.shape = {name: each.shape for name, each in self.items()}
        self.dtype = {name: each.dtype for name, each in self.items()}

    @property
    def np_dtype(self) -> Any:
        return {name: each.np_dtype for name, each in self.items()}

    def keys(self) -> KeysView[str]:
        return self._features.keys()

    def values(self) -> ValuesView[Feature]:
        return self._features.values()

    def items(self) -> ItemsView[str, Feature]:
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

    @property
    def languages(self) -> list[str]:
        return list(self)


class Sequence(_Container):
    """A `feature` with one more axis. That feature's items and attributes are its own too."""

    def __init__(self, feature: Feature, length: int | None) -> None:
        self.feature: Any = feature
        self._length = length
        self.shape = self._shape_of(feature.shape)
        self.dtype = feature.dtype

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
    """A sequence of images."""


class TranslationVariableLanguages(Sequence):
    """A sequence of dicts, each with a "language" and its "translation"."""
