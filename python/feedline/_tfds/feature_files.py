"""Reads `features.json`, in both of its forms, and the names of classes beside it.

The current form is a message with "pythonClassName" and a field for the kind. The older one has
"type" and "content", which is a dict of arguments or such a field's message.
"""

import json
from functools import partial, reduce
from typing import Any

from feedline._base import dtypes, errors
from feedline._base.dtypes import DType
from feedline._tfds import containers, features, steps
from feedline._tfds.features import Feature
from feedline._tfds.folder import Folder, field
from feedline._tfds.stored import Shape, Stored, joined

_FILE = "features.json"
_PACKAGE = "tensorflow_datasets.core.features."
_NOT_CONTENT = {
    "pythonClassName",
    "python_class_name",
    "description",
    "valueRange",
    "value_range",
}


def read_features(folder: Folder) -> Feature:
    if not folder.has(_FILE):
        raise errors.NotFoundError(
            f"{folder.path} has no {_FILE}, which says what its records hold. TFDS has written it "
            "since version 4: prepare the dataset again, or read the shards with feedline.read.",
            path=folder.path_of(_FILE),
        )
    described = folder.json(_FILE)
    with folder.parsing(_FILE):
        return _Reader(folder, ()).feature(described)


class _Reader:
    """Reads the feature that lies at the end of the keys in `place`."""

    def __init__(self, folder: Folder, place: tuple[str, ...]) -> None:
        self._folder = folder
        self._place = place

    def feature(self, described: Any) -> Feature:
        kind, content, is_message = _unwrapped(described)
        name = kind.rpartition(".")[2] if kind.startswith(_PACKAGE) else ""
        feature = self._known(name, content, is_message)
        if feature is None:
            feature = self._unsupported(kind, None)
        notes = (field(described, each, "") for each in ("description", "value_range"))
        feature.doc = features.Documentation(*notes)
        return feature

    def _known(self, kind: str, content: Any, is_message: bool) -> Feature | None:
        if kind == "FeaturesDict":
            members = field(content, "features", {}) if is_message else content
            return containers.FeaturesDict(
                {
                    name: _Reader(self._folder, (*self._place, name)).feature(each)
                    for name, each in members.items()
                }
            )
        if kind in ("Sequence", "Dataset"):
            length = _size(field(content, "length", 0))
            sequence = containers.Sequence if kind == "Sequence" else steps.Dataset
            return sequence(self.feature(field(content, "feature")), length)
        if kind in ("Tensor", "Scalar", "Audio"):
            return self._tensor(kind, content)
        if kind in ("Image", "LabeledImage", "Video"):
            return self._image(kind, content)
        if kind in ("Text", "Translation", "TranslationVariableLanguages"):
            return self._text(kind, content)
        if kind == "ClassLabel":
            return self._labels(field(content, "num_classes", None))
        if kind == "BBoxFeature":
            return features.BBoxFeature(bbox_format=field(content, "bbox_format", None))
        return None

    def _unsupported(self, kind: str, layout: Stored | None) -> Feature:
        return features.Unsupported(kind, reduce(joined, self._place, ""), layout)

    def _tensor(self, kind: str, content: Any) -> Feature:
        if field(content, "lazy_decode", False):
            return self._unsupported("Audio with lazy_decode", Stored((), dtypes.string))
        encoding = (field(content, "encoding", None) or "none").lower()
        if encoding not in ("none", "bytes", "zlib"):
            return self._unsupported(f"{kind} with the encoding {encoding!r}", None)
        shape, dtype, optional = _shape(content), _dtype(content), field(content, "optional", False)
        if kind == "Audio":
            rate = int(field(content, "sample_rate", 0) or 0) or None
            return features.Audio(shape=shape, dtype=dtype, sample_rate=rate, encoding=encoding)
        if kind == "Scalar":
            return features.Scalar(dtype, optional=optional)
        return features.Tensor(shape=shape, dtype=dtype, encoding=encoding, optional=optional)

    def _image(self, kind: str, content: Any) -> Feature:
        settings: dict[str, Any] = {
            "shape": _shape(content),
            "dtype": _dtype(content) if field(content, "dtype", None) else dtypes.uint8,
            "encoding_format": field(content, "encoding_format", None) or None,
        }
        if kind != "LabeledImage":
            return containers.Video(**settings) if kind == "Video" else features.Image(**settings)
        image = features.LabeledImage(labels=None, **settings)
        count = field(field(content, "label", {}), "num_classes", field(content, "labels", None))
        image._labels = self._labels(count)
        return image

    def _text(self, kind: str, content: Any) -> Feature:
        if field(content, "use_encoder", False):
            return self._unsupported(f"{kind} with a text encoder", None)
        if kind == "Text":
            return features.Text(optional=field(content, "optional", False))
        if kind == "Translation":
            return containers.Translation(field(content, "languages"))
        return containers.TranslationVariableLanguages()

    def _labels(self, count: Any) -> features.ClassLabel:
        count = None if count is None else int(count)
        file = "-".join(name.replace("/", ".") for name in self._place) or "None"
        labels = features.ClassLabel(num_classes=count)
        labels._read_names = partial(_names, self._folder, f"{file}.labels.txt", count)
        return labels


def _names(folder: Folder, file: str, count: int | None) -> list[str] | None:
    if not folder.has(file):
        return None
    names = features.names_in(folder.text(file))
    with folder.parsing(file):
        if count and len(names) != count:
            raise ValueError(f"it has {len(names)} names for {count} classes")
    return names


def _unwrapped(described: Any) -> tuple[str, Any, bool]:
    """A feature's class, its settings, and whether those are a message rather than arguments."""
    if field(described, "type", None) is not None:
        content = described["content"]
        content = json.loads(content) if isinstance(content, str) else content
        return described["type"], content, bool(described.get("proto_cls"))
    kind = field(described, "python_class_name")
    if arguments := field(described, "json_feature", None):
        return kind, json.loads(arguments["json"]), False
    return kind, next((described[name] for name in described if name not in _NOT_CONTENT), {}), True


def _size(size: Any) -> int | None:
    if size is not None and int(size) < -1:
        raise ValueError(f"a size cannot be {size}")
    return None if size is None or int(size) == -1 else int(size)


def _shape(content: Any) -> Shape:
    shape = field(content, "shape", ())
    return tuple(map(_size, field(shape, "dimensions", ()) if isinstance(shape, dict) else shape))


def _dtype(content: Any) -> DType:
    name = field(content, "dtype")
    return dtypes.string if name in ("object", "str", "bytes") else dtypes.as_dtype(name)
