"""Numbering the classes of `feedline pack`, alike in every split of a dataset."""

import os
from collections import Counter

from feedline._base.urls import is_url
from feedline._cli.arguments import UsageError
from feedline._cli.output import Output
from feedline._dataset.files import TextLineDataset
from feedline._storage import file_system
from feedline._storage.splits import find_splits, without_splits

SUFFIX = ".labels.txt"


def subfolders(folder: str) -> list[str]:
    """The names of the visible ones, sorted."""
    listing = file_system.listing(folder).items()
    names = [name for name, is_folder in listing if is_folder and not name.startswith(".")]
    return [name for name in names if name != "__MACOSX"]  # archives made on a Mac unpack it


def stored_form(classes: list[str]) -> bytes:
    """A name on each line, as TFDS stores its labels."""
    for name in classes:
        if "\n" in name or "\r" in name:
            raise UsageError(f"The class {name!r} has a line break in its name. Rename its folder.")
    return b"".join(os.fsencode(name) + b"\n" for name in classes)


def given_classes(path: str, own: list[str]) -> list[str]:
    """Those listed in the file at `path`, which must have all of `own`."""
    if not file_system.exists(file_system.locate(path)):
        raise UsageError(f"--classes takes a file with a class on each line. {path} is not there.")
    classes = _read(path)
    if unknown := sorted(set(own) - set(classes)):
        raise UsageError(f"{path} lacks the class {unknown[0]}. Add a line for it at the end.")
    return classes


def found_classes(folder: str, own: list[str], prefix: str, out: Output) -> list[str]:
    """Those of earlier packs beside `prefix`, then the rest of `folder` and of the other splits."""
    known = set(own).union(*_other_splits(folder, own))
    source, classes = _stored_classes(os.path.dirname(prefix) or ".", known)
    classes += sorted(known - set(classes), key=os.fsencode)
    if classes != own:
        out.note(f"The labels also count the classes of {source or 'the other splits'}.")
    return classes


def _other_splits(folder: str, own: list[str]) -> list[list[str]]:
    """The classes in `val` and `test`, if `folder` is the `train` beside them."""
    parent, name = os.path.split(folder.rstrip("/") if is_url(folder) else os.path.abspath(folder))
    if not find_splits([name]) or parent.endswith(":"):
        return []
    splits = [each for names in find_splits(subfolders(parent)).values() for each in names]
    # "cats-train" belongs with "cats-val", and not with "cars-val".
    others = [each for each in splits if without_splits(each) == without_splits(name)]
    listed = [subfolders(os.path.join(parent, each)) for each in others]
    # One whose folders are no classes, as `test/images` is not, has none in common with the rest.
    groups = [names for names in listed if set(names) & set(own)]
    return [names for names in listed if any(set(names) & set(group) for group in groups)]


def _stored_classes(folder: str, known: set[str]) -> tuple[str | None, list[str]]:
    """The longest list in `folder` that has one of the `known` classes, after its file's name."""
    names = file_system.listing(folder) if file_system.is_folder(folder) else {}
    paths = [os.path.join(folder, name) for name in names if name.endswith(SUFFIX)]
    lists = {path: classes for path in paths if known.intersection(classes := _read(path))}
    longest = max(lists, key=lambda path: len(lists[path]), default=None)
    for path, classes in lists.items():
        if longest is not None and lists[longest][: len(classes)] != classes:
            raise UsageError(
                f"{longest} and {path} number these classes differently. Choose a list with "
                "--classes."
            )
    return longest, [] if longest is None else lists[longest]


def _read(path: str) -> list[str]:
    classes = list(map(os.fsdecode, TextLineDataset(path).as_numpy_iterator()))
    while classes and not classes[-1]:
        classes.pop()
    for name, count in Counter(classes).items():
        if count > 1 or not name:
            fault = f"lists {name} more than once" if name else "has an empty line"
            raise UsageError(f"{path} {fault}. It must have one class on each line.")
    return classes
