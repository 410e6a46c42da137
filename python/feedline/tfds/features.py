"""The kinds of feature that `builder.info.features` is made of."""

from feedline._base import namespace as _namespace
from feedline._tfds import features as _features
from feedline._tfds.containers import (
    FeaturesDict as FeaturesDict,
    Sequence as Sequence,
    Translation as Translation,
    TranslationVariableLanguages as TranslationVariableLanguages,
    Video as Video,
)
from feedline._tfds.features import (
    Audio as Audio,
    BBoxFeature as BBoxFeature,
    ClassLabel as ClassLabel,
    Documentation as Documentation,
    Encoding as Encoding,
    Image as Image,
    LabeledImage as LabeledImage,
    Scalar as Scalar,
    Tensor as Tensor,
    Text as Text,
)
from feedline._tfds.steps import Dataset as Dataset

FeatureConnector = _features.Feature

_namespace.guard(__name__)
