"""What `dataset_info.json` says of a dataset."""

import builtins
import textwrap
from functools import cached_property
from typing import Any, Self

from feedline._tfds.feature_files import read_features
from feedline._tfds.folder import Folder, field
from feedline._tfds.splits import FileInstruction, SplitDict, SplitInfo

INFO_FILE = "dataset_info.json"
_USUAL_TEMPLATE = "{DATASET}-{SPLIT}.{FILEFORMAT}-{SHARD_X_OF_Y}"


class Version(str):
    """A version such as "1.10.0". It is that string, but is ordered by its numbers."""

    def __new__(
        cls, version: str, experiments: Any = None, tfds_version_to_prepare: Any = None
    ) -> Self:
        return super().__new__(cls, version)

    @property
    def tuple(self) -> builtins.tuple[int, ...]:
        """The three numbers."""
        return tuple(map(int, self.split(".")))

    def __lt__(self, other: str) -> bool:
        return self.tuple < Version(other).tuple

    def __le__(self, other: str) -> bool:
        return self.tuple <= Version(other).tuple

    def __gt__(self, other: str) -> bool:
        return not self <= other

    def __ge__(self, other: str) -> bool:
        return not self < other


class DatasetInfo:
    """A prepared dataset's `splits`, its `features`, and what its authors say of it."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self.data_dir = folder.path
        described = folder.json(INFO_FILE)
        with folder.parsing(INFO_FILE):
            self.name: str = field(described, "name")
            self.version = Version(field(described, "version", ""))
            self.config_name: str = field(described, "config_name", "")
            self.config_description: str = field(described, "config_description", "")
            self.description: str = field(described, "description", "")
            self.citation: str = field(described, "citation", "")
            self.release_notes: dict[str, str] = field(described, "release_notes", {})
            self.homepage = next(iter(field(field(described, "location", {}), "urls", ())), "")
            self.download_size = int(field(described, "download_size", 0))
            self.disable_shuffling = bool(field(described, "disable_shuffling", False))
            self.supervised_keys = _supervised_keys(field(described, "supervised_keys", None))
            self.file_format: str = field(described, "file_format", "") or "tfrecord"
            self._formats = [self.file_format, *field(described, "alternative_file_formats", ())]
            splits = map(self._split, field(described, "splits", ()))
            self.splits = SplitDict({split.name: split for split in splits})
            self.full_name = "/".join(filter(None, (self.name, self.config_name, self.version)))
        self.dataset_size = sum(split.num_bytes for split in self.splits.values())
        self.features: Any = read_features(folder)

    @cached_property
    def metadata(self) -> Any:
        """What the dataset's builder kept in `metadata.json`."""
        return self._folder.json("metadata.json") if self._folder.has("metadata.json") else {}

    def _split(self, described: Any) -> SplitInfo:
        name = field(described, "name")
        lengths = [int(length) for length in field(described, "shard_lengths", ())]
        if min(lengths, default=0) < 0 or (not lengths and field(described, "num_shards", 0)):
            raise ValueError(f"the split {name!r} does not say how many records each shard has")
        template = field(described, "filepath_template", "") or _USUAL_TEMPLATE
        count = f"{len(lengths):05}"
        shards = []
        for number, length in enumerate(lengths):
            index = str(number).zfill(len(count))
            file = template.format(
                DATASET=self.name,
                SPLIT=name,
                FILEFORMAT="tfrecord" if "tfrecord" in self._formats else self.file_format,
                SHARD_INDEX=index,
                NUM_SHARDS=count,
                SHARD_X_OF_Y=f"{index}-of-{count}",
            )
            shards.append(FileInstruction(self._folder.path_of(file), 0, length, length))
        return SplitInfo._of(name, shards, int(field(described, "num_bytes", 0)))

    def __repr__(self) -> str:
        # Programs hash this to name a cache of statistics, so it has no addresses in it.
        names = "full_name description data_dir dataset_size features supervised_keys splits"
        lines = "".join(f"{name}={getattr(self, name)!r},\n" for name in names.split())
        return f"DatasetInfo(\n{textwrap.indent(lines, '    ')})"


def _supervised_keys(described: Any) -> Any:
    if not described:
        return None
    if field(described, "input", None) and field(described, "output", None):
        return described["input"], described["output"]
    return _nest_of_keys(described)


def _nest_of_keys(described: Any) -> Any:
    if "tuple" in described:
        return tuple(map(_nest_of_keys, field(described["tuple"], "items", ())))
    if "dict" in described:
        members = field(described["dict"], "dict", {})
        return {name: _nest_of_keys(members[name]) for name in sorted(members)}
    return field(described, "feature_key")
