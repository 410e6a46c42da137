"""Has TFDS itself prepare folders, from local builders."""

import numpy as np
import tensorflow_datasets as tfds
from tensorflow_datasets.core.utils import gcs_utils

gcs_utils._is_gcs_disabled = True
tfds.disable_progress_bar()


def prepare(data_dir, name, features, splits, *, shards=1, **info):
    """Returns the folder. `splits` has a list of examples for each name."""

    class Local(tfds.core.GeneratorBasedBuilder, skip_registration=True):
        VERSION = tfds.core.Version("1.2.0")

        def _info(self):
            return tfds.core.DatasetInfo(builder=self, features=features, **info)

        def _split_generators(self, dl_manager):
            return {split: self._generate_examples(rows) for split, rows in splits.items()}

        def _generate_examples(self, rows):
            yield from enumerate(rows)

    Local.name = name
    builder = Local(data_dir=data_dir)
    config = tfds.download.DownloadConfig(try_download_gcs=False, num_shards=shards)
    builder.download_and_prepare(download_config=config)
    return builder.data_dir


def every_kind():
    """The features, and a function that makes the example with a given number."""
    kinds, rng = tfds.features, np.random.default_rng(0)

    def numbers(dtype, *shape):
        if np.dtype(dtype).kind in "iu":
            return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype)
        return (
            rng.normal(size=shape) > 0
            if dtype is np.bool_
            else rng.normal(size=shape).astype(dtype)
        )

    def pixels(*shape):
        return numbers(np.uint8, *shape)

    def box():
        return kinds.BBox(0.1, 0.2, 0.5 + rng.random() / 2, 0.9)

    def step(n):
        return {
            "camera": pixels(8, 8, 3),
            "depth": numbers(np.float64, 2, 2),
            "words": ["a", "bc", "d"][:n],
            "parts": [{"size": size} for size in range(n)],
        }

    table = {
        "text": (kinds.Text(), lambda n: ["", "naïve\0", "3"][n % 3]),
        "strings": (kinds.Tensor(shape=(2,), dtype=np.str_), lambda n: ["a", "b" * n]),
        "with/slash": (kinds.ClassLabel(names=["cat", "hot dog", "été"]), lambda n: n % 3),
        "unnamed": (kinds.ClassLabel(num_classes=7), lambda n: n - 1),
        "middle": (
            kinds.Tensor(shape=(2, None, 3), dtype=np.int32),
            lambda n: numbers(np.int32, 2, n + 1, 3),
        ),
        "dynamic": (
            kinds.Tensor(shape=(None, None, 2), dtype=np.int16, encoding="zlib"),
            lambda n: numbers(np.int16, n + 1, 3, 2),
        ),
        "png": (kinds.Image(), lambda n: pixels(5 + n, 7, 3)),
        "jpeg": (
            kinds.Image(shape=(16, 24, 3), encoding_format="jpeg"),
            lambda n: pixels(16, 24, 3),
        ),
        "deep": (
            kinds.Image(shape=(4, 4, 1), dtype=np.uint16),
            lambda n: numbers(np.uint16, 4, 4, 1),
        ),
        "depth": (
            kinds.Image(shape=(4, None, 1), dtype=np.float32),
            lambda n: numbers(np.float32, 4, 3, 1),
        ),
        "mask": (kinds.LabeledImage(labels=["sky", "sea"]), lambda n: pixels(3, 3, 1) % 2),
        "video": (kinds.Video(shape=(None, 4, 4, 3)), lambda n: pixels(n + 1, 4, 4, 3)),
        "audio": (kinds.Audio(sample_rate=8000), lambda n: numbers(np.int64, n + 2)),
        "box": (kinds.BBoxFeature(), lambda n: box()),
        "pair": (kinds.Translation(["en", "de"]), lambda n: {"en": "cat", "de": "Katze"}),
        "many": (kinds.TranslationVariableLanguages(), lambda n: {"en": "cat", "fr": ["a", "b"]}),
        "nothing": (kinds.FeaturesDict({}), lambda n: {}),
        "three": (kinds.Sequence(np.int32, length=3), lambda n: [n, 1, 2]),
        "objects": (
            kinds.Sequence(
                {
                    "box": kinds.BBoxFeature(),
                    "label": kinds.ClassLabel(names=["x", "y"]),
                    "crop": kinds.Image(shape=(None, None, 1)),
                    "code": kinds.Tensor(shape=(2,), dtype=np.uint8, encoding="bytes"),
                }
            ),
            lambda n: [{"box": box(), "label": 1, "crop": pixels(2, n, 1), "code": pixels(2)}] * n,
        ),
        "ragged": (kinds.Sequence(kinds.Sequence(np.int32)), lambda n: [[1, 2], [], [n]][:n]),
        "albums": (
            kinds.Sequence(kinds.Sequence(kinds.Image(shape=(2, 2, 3)))),
            lambda n: [[pixels(2, 2, 3)] * n, [pixels(2, 2, 3)]],
        ),
        "numbers": (kinds.Dataset(np.int64), lambda n: list(range(n))),
        "steps": (
            kinds.Dataset(
                {
                    "camera": kinds.Image(shape=(8, 8, 3)),
                    "depth": kinds.Tensor(shape=(2, 2), dtype=np.float64, encoding="zlib"),
                    "words": kinds.Sequence(kinds.Text()),
                    "parts": kinds.Dataset({"size": np.int32}),
                }
            ),
            lambda n: [step(each) for each in range(n)],
        ),
    }
    for dtype in (np.bool_, np.int8, np.uint16, np.uint64, np.float16, np.float32, np.float64):
        name = np.dtype(dtype).name
        table[f"{name}_scalar"] = kinds.Scalar(dtype), lambda n, dtype=dtype: numbers(dtype, 1)[0]
        for encoding in ("none", "bytes", "zlib"):
            table[f"{name}_{encoding}"] = (
                kinds.Tensor(shape=(None, 2), dtype=dtype, encoding=encoding),
                lambda n, dtype=dtype: numbers(dtype, n + 1, 2),
            )
    for dtype in (np.int32, np.float32, np.bool_):
        optional = kinds.Tensor(shape=(2,), dtype=dtype, optional=True)
        table[f"optional_{np.dtype(dtype).name}"] = (
            optional,
            lambda n, dtype=dtype: numbers(dtype, 2) if n % 2 else None,
        )
    features = kinds.FeaturesDict({name: feature for name, (feature, _) in table.items()})
    return features, lambda n: {name: make(n) for name, (_, make) in table.items()}
