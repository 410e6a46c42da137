"""What users give in the place of a feature's own decoding."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

from feedline._base.namespace import plain_repr


class Decoder:
    """Replaces the decoding of a feature and of all its parts."""

    __repr__ = plain_repr


class SkipDecoding(Decoder):
    """Gives a feature as it is stored: an image as its file's bytes, a dataset as tensors."""


@dataclasses.dataclass(frozen=True)
class FunctionDecoder(Decoder):
    decode: Callable[[Any, Any], Any]  # takes the stored value and the feature
    output_dtype: Any


def make_decoder(output_dtype: Any = None) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Makes a decorator that turns a function into a decoder for one feature.

    The function is called as `function(stored, feature, *args, **kwargs)` for each value. Call
    the decorated function with those further arguments to get the decoder.

    Args:
        output_dtype: The dtype that the function returns for the values of a sequence. By default
            it is found by tracing the function.

    Example:
        >>> @fl.tfds.decode.make_decoder()
        ... def resized(stored, feature, side):
        ...     return fl.image.resize(feature.decode_example(stored), [side, side])
        >>> decoders = {"image": resized(224)}
    """

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def with_arguments(*args: Any, **kwargs: Any) -> FunctionDecoder:
            return FunctionDecoder(lambda *both: function(*both, *args, **kwargs), output_dtype)

        return with_arguments

    return decorate


class PartialDecoding:
    """Leaves some features out of the elements. Pass it as `decoders`.

    Args:
        features: The features to keep. This is a set or a list of names, or a dict that maps each
            name to True, to False, or to such a choice among the parts of that feature. A
            feature in the place of True must match the dataset's.
        decoders: The decoders for the features that are kept.

    Example:
        >>> decoders = fl.tfds.decode.PartialDecoding({"label": True, "objects": {"bbox"}})
    """

    __repr__ = plain_repr

    def __init__(self, features: Any, decoders: Any = None) -> None:
        self._choice = features
        self.decoders = decoders
