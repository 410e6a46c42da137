"""What files hold, as cpp/audit/profile.h finds it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from feedline import _core
from feedline._base import errors
from feedline._cli.scanning import FileScan
from feedline._cli.text import key_text
from feedline._io.survey import Tally

# The least and the most, or None if there was nothing.
Bounds: TypeAlias = "tuple[Any, Any] | None"

# Raw pixels start like an image file now and then, and a feature of images may have bad ones.
_LEAST_IMAGE_SHARE = 0.1


def joined(first: Bounds, second: Bounds) -> Bounds:
    if first is None or second is None:
        return first or second
    return min(first[0], second[0]), max(first[1], second[1])


class Sightings(NamedTuple):
    """How many records something is true of, and where the first one is."""

    records: int
    path: str
    record: int
    offset: int

    def place(self) -> str:
        return f"{self.path}, record {self.record} at offset {self.offset}"

    def plus(self, later: Sightings | None) -> Sightings:
        return self._replace(records=self.records + later.records) if later else self


class Key(NamedTuple):
    is_list: bool
    name: str

    def encoded(self) -> bytes:
        return self.name.encode("utf-8", "surrogateescape")

    def __str__(self) -> str:
        return f"{'feature list' if self.is_list else 'feature'} '{self.name}'"


@dataclass
class Feature:
    tally: Tally
    kinds: dict[str, Sightings]  # by the dtype's name
    bounds: dict[str, Bounds]  # "steps", "int64", "float32", "bytes", "height" and "width"
    nans: int
    formats: Counter[str]  # of the strings that are not empty; "unknown" is no image

    def add(self, other: Feature) -> None:
        self.tally = self.tally.merged(other.tally)
        for name, seen in other.kinds.items():
            self.kinds[name] = self.kinds[name].plus(seen) if name in self.kinds else seen
        self.bounds = {name: joined(own, other.bounds[name]) for name, own in self.bounds.items()}
        self.nans += other.nans
        self.formats += other.formats

    def images(self) -> dict[str, int]:
        """How many images of each format it holds, if it is a feature of images."""
        found = {name: count for name, count in self.formats.most_common() if name != "unknown"}
        return found if sum(found.values()) >= _LEAST_IMAGE_SHARE * self.formats.total() else {}


@dataclass
class Profile:
    records: int = 0
    record_bytes: int = 0
    record_sizes: Bounds = None
    examples: Sightings | None = None  # of either kind, with some feature
    others: Sightings | None = None
    first_other: bytes = b""
    features: dict[Key, Feature] = field(default_factory=dict)
    lacks_keys: bool = False

    def add(self, other: Profile) -> None:
        """Takes over `other`, which must not be used afterwards."""
        self.records += other.records
        self.record_bytes += other.record_bytes
        self.record_sizes = joined(self.record_sizes, other.record_sizes)
        self.examples = self.examples.plus(other.examples) if self.examples else other.examples
        self.others = self.others.plus(other.others) if self.others else other.others
        self.first_other = self.first_other or other.first_other
        self.lacks_keys |= other.lacks_keys
        for key, feature in other.features.items():
            if key in self.features:
                self.features[key].add(feature)
            elif len(self.features) < _core.MOST_PROFILED_KEYS:
                self.features[key] = feature
            else:
                self.lacks_keys = True


class FileProfile(NamedTuple):
    path: str
    compression: str
    profile: Profile


def _from_core(found: dict[str, Any], path: str) -> Profile:
    def sightings(seen: tuple[int, int, int] | None) -> Sightings | None:
        return None if seen is None else Sightings(seen[0], path, *seen[1:])

    features = {
        Key(is_list, key_text(name)): Feature(
            Tally(*tally),
            {kind: seen for kind, each in kinds.items() if (seen := sightings(each))},
            bounds,
            nans,
            Counter(formats),
        )
        for is_list, name, tally, kinds, bounds, nans, formats in found.pop("features")
    }
    for name in ("examples", "others"):
        found[name] = sightings(found[name])
    return Profile(features=features, **found)


def profile_file(scan: FileScan) -> Iterator[errors.OpError | FileProfile]:
    """The file's faults, and then what its sound records hold."""
    native = _core.Profile()
    for block in scan:
        if isinstance(block, errors.OpError):
            yield block
        else:
            native.add(block)
    yield FileProfile(scan.path, scan.compression, _from_core(native.found(), scan.path))
