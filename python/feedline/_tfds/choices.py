"""Matches the `decoders` that a user gives with the features, before anything is traced."""

from collections.abc import Iterator
from typing import Any

from feedline._tfds.containers import FeaturesDict, Sequence
from feedline._tfds.decoders import Decoder
from feedline._tfds.features import Feature, Unsupported
from feedline._tfds.steps import Dataset
from feedline._tfds.stored import Layout, joined


def chosen(feature: Feature, choice: Any) -> Feature:
    """What a `PartialDecoding` keeps of `feature`."""
    if choice is True or choice is feature:
        return feature
    if isinstance(choice, (set, frozenset, list, tuple)):
        choice = dict.fromkeys(choice, True)
    if not isinstance(choice, dict):
        raise TypeError(f"PartialDecoding takes names, dicts and booleans, not {choice!r}.")
    if isinstance(feature, Sequence):
        return type(feature)(chosen(feature.feature, choice), feature._length)
    parts = _having(feature, choice, "PartialDecoding")
    kept = {name: each for name, each in choice.items() if each is not False}
    return FeaturesDict({name: chosen(parts[name], each) for name, each in kept.items()})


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


def datasets_in(
    feature: Feature, layout: Layout, decoders: Any, key: str = ""
) -> Iterator[tuple[str, Layout]]:
    """The key and the layout of each outermost part that is decoded to a dataset."""
    if isinstance(decoders, Decoder):
        return
    if isinstance(feature, Dataset):
        yield key, layout
    elif isinstance(feature, FeaturesDict):
        for name, each in feature.items():
            yield from datasets_in(
                each, layout[name], (decoders or {}).get(name), joined(key, name)
            )


def _having(feature: Feature, names: dict[str, Any], argument: str) -> FeaturesDict:
    if not isinstance(feature, FeaturesDict):
        raise ValueError(f"{argument} names {list(names)} in {feature!r}, which has no parts.")
    if unknown := [name for name in names if name not in feature]:
        raise ValueError(f"{argument} names {unknown}, but the features there are {list(feature)}.")
    return feature
