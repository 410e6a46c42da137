"""Matches the `decoders` that a user gives with the features, before anything is traced."""

from typing import Any

from feedline._base.shape import TensorShape
from feedline._tfds.containers import FeaturesDict, Sequence
from feedline._tfds.decoders import Decoder
from feedline._tfds.features import Feature, Unsupported
from feedline._tfds.steps import Dataset


def chosen(feature: Feature, choice: Any) -> Feature:
    """What a `PartialDecoding` keeps of `feature`."""
    if choice is True or choice is feature:
        return feature
    while isinstance(choice, Sequence):
        choice = choice.feature
    if isinstance(choice, FeaturesDict):
        choice = dict(choice.items())
    elif isinstance(choice, Feature):
        return _required_to_match(feature, choice)
    if isinstance(choice, (set, frozenset, list, tuple)):
        choice = dict.fromkeys(choice, True)
    if not isinstance(choice, dict):
        raise TypeError(
            f"PartialDecoding takes names, features, dicts and booleans, not {choice!r}."
        )
    if isinstance(feature, Sequence):
        kind = Dataset if isinstance(feature, Dataset) else Sequence
        return kind(chosen(feature.feature, choice), feature._length)
    parts = _having(feature, choice, "PartialDecoding")
    kept = {name: each for name, each in choice.items() if each is not False}
    return FeaturesDict({name: chosen(parts[name], each) for name, each in kept.items()})


def _required_to_match(feature: Feature, expected: Feature) -> Feature:
    found = feature
    while isinstance(found, Sequence):
        found = found.feature
    if found.dtype != expected.dtype or not TensorShape(found.shape).is_compatible_with(
        expected.shape
    ):
        raise ValueError(f"PartialDecoding expects {expected!r}, but the dataset has {found!r}.")
    return feature


def require_decodable(feature: Feature, decoders: Any) -> None:
    """Raises now, since an exception during tracing would only send the function to Python."""
    if isinstance(decoders, Decoder):
        return
    if not isinstance(decoders, dict | None):
        raise TypeError(
            "A decoder must be a SkipDecoding(), a call of a function under make_decoder, or a "
            f"dict of decoders, not {decoders!r}."
        )
    if isinstance(feature, Sequence):
        require_decodable(feature.feature, decoders)
    elif decoders or isinstance(feature, FeaturesDict):
        for name, each in _having(feature, decoders or {}, "decoders").items():
            require_decodable(each, (decoders or {}).get(name))
    elif isinstance(feature, Unsupported):
        raise feature._refusal()


def _having(feature: Feature, names: dict[str, Any], argument: str) -> FeaturesDict:
    if not isinstance(feature, FeaturesDict):
        raise ValueError(f"{argument} names {list(names)} in {feature!r}, which has no parts.")
    if unknown := [name for name in names if name not in feature]:
        raise ValueError(f"{argument} names {unknown}, but the features there are {list(feature)}.")
    return feature
