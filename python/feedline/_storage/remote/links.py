"""The names in a folder on the web, which are the links on its index page."""

from __future__ import annotations

import os
import re
from html.parser import HTMLParser
from urllib.parse import unquote_to_bytes, urljoin, urlsplit

# In a name these would end the path or start an escape, so they stay escaped.
_MEANINGFUL = re.compile(r"[/?#]|%(?=[0-9A-Fa-f]{2})")


def spelled(encoded: str) -> str:
    """One component of a URL's path, as a user would type it."""
    name = os.fsdecode(unquote_to_bytes(os.fsencode(encoded)))
    return _MEANINGFUL.sub(lambda found: f"%{ord(found[0]):02X}", name)


def names_on(page: str, folder: str, plain_urls: bool) -> dict[str, bool]:
    """The names in `folder`, which ends in a slash, and whether each is a folder.

    With `plain_urls`, a URL in the page's text counts as a link.
    """
    anchors = _Anchors()
    anchors.feed(page)
    anchors.close()
    links = anchors.links + (
        re.findall(r"https?://[^\s\"'<>]+", anchors.text) if plain_urls else []
    )
    here, names = _place(folder)[:-1], {}
    for link in links:
        try:
            place = _place(urljoin(folder, link.strip()))
        except ValueError:
            continue
        name, *rest = place[len(here) :] or [""]
        if place[: len(here)] == here and name not in ("", ".", "..") and rest in ([], [""]):
            names[name] = bool(rest)
    return names


def _place(url: str) -> list[str]:
    parts = urlsplit(url)
    return [parts.netloc.rpartition("@")[2].lower(), *map(spelled, parts.path.split("/"))]


class _Anchors(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.links: list[str] = []
        self.text = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "a":
            self.links += [value for name, value in attrs if name == "href" and value]

    def handle_data(self, data: str) -> None:
        if "://" in data:
            self.text += f" {data}"
