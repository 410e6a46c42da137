"""URLs, and keeping their credentials out of sight.

When a URL enters the package, it is *bound*: its `storage_options`, its `user:password@` and its
query move into this module's keyring, and a random *handle* takes the place of each, as in
`s3://~0f…@bucket/key`. A bound name is still a plain string that can be joined, matched and given
to the core, and no plan holds a secret. Handles are removed from everything that users see.

The names that a listing returns have no handles, so users can compare or hash them. Instead the
keyring remembers the options that each name was listed with, for a reader that is given none.
"""

from __future__ import annotations

import os
import pickle
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple, TypeAlias

from feedline import _core

StorageOptions: TypeAlias = "Mapping[str, Any] | None"

_HANDLE = re.compile(r"~[0-9a-f]{16}@")
_HANDLES = re.compile(rf"(?<=://)(?:{_HANDLE.pattern})+")
# These are compiled on first use, which local files never make.
# The names in a query that are credentials, and those that are so only beside a signature.
_SIGNATURE = (
    r"(?i)x-amz-.*|x-goog-.*|sign?|.*signature|"
    r"(?!.*(page|next|start|continuation|cursor)).*token_*"
)
_BESIDE_SIGNATURE = r"(?i).*(expires|key-?(pair-)?id|accessid)|policy"
_BESIDE_AZURES = r"s(v|s|rt?|p|e|t|pr|i|ip|dd|es|cid|r[hq])|sk(oid|tid|t|e|s|v|dutid)|s(a|u|du)oid"
_SECRET_OPTION = r"(?i)key|secret|token|password|credential|auth|headers"
# Handles that mean the same in every process.
_NO_OPTIONS, _AS_LISTED = f"~{'0' * 16}@", f"~{'f' * 16}@"


class Address(NamedTuple):
    """A URL taken apart. `user` ends in "@" and `query` starts with "?", unless they are empty."""

    scheme: str
    location: str
    user: str
    query: str
    options: dict[str, Any]

    def url(self) -> str:
        return f"{self.scheme}://{self.user}{self.location}{self.query}"


class _Secret(NamedTuple):
    user: str = ""
    query: str = ""


_options: dict[str, dict[str, Any]] = {}
_secrets: dict[str, _Secret] = {}
_secret_handles: dict[_Secret, str] = {}
_listed_with: dict[str, str] = {}  # for each URL that a listing gave, the handle of its options


def is_url(path: str) -> bool:
    """Whether `path` names a remote file. A `file://` URL does not."""
    return "://" in path and _core.is_hosted(path.encode("ascii", "replace"))


def is_web(scheme: str) -> bool:
    return scheme.lower() in ("http", "https")


def access_for(options: StorageOptions) -> str:
    """The handle of `options`, which is empty if there are none."""
    if options is not None and not isinstance(options, Mapping):
        raise TypeError(f"storage_options must be a dict, not a {type(options).__name__}.")
    if not options:
        return ""
    copy = _copied(options)
    handle = next((key for key, known in list(_options.items()) if known == copy), _new_handle())
    _options.setdefault(handle, copy)
    return handle


def bind(path: str, options: StorageOptions = None) -> str:
    """`path` with handles for `options` and for its own credentials. A local path stays."""
    access = access_for(options)
    if not is_url(path):
        return path
    scheme, handles, secret, location = _split(path)
    if any(secret):
        handles.append(_secret_handles.setdefault(secret, _new_handle()))
        _secrets[handles[-1]] = secret
    return f"{scheme}://{'' if access in handles else access}{''.join(handles)}{location}"


def access_for_reading(options: StorageOptions) -> str:
    """As `access_for`, for names that are not known yet. By default each keeps its listing's."""
    return _AS_LISTED if options is None else access_for(options)


def bind_for_reading(path: str, options: StorageOptions = None) -> str:
    """As `bind`. Without options, a URL that a listing gave has those of that listing."""
    name = bind(path, options)
    if not is_url(name) or _option_handles(name):
        return name
    access = _listed_with.get(shown(name), _NO_OPTIONS)
    if access == _NO_OPTIONS:
        return name
    return name.replace("://", f"://{access if options is None else _NO_OPTIONS}", 1)


def bind_all_for_reading(paths: Iterable[str], options: StorageOptions = None) -> list[str]:
    """As `bind_for_reading`, but quick for the many names that have no credentials of their own."""
    access = access_for(options)

    def bound(url: str) -> str:
        if "@" in url or "?" in url or not is_url(url) or (not access and url in _listed_with):
            return bind_for_reading(url, options)
        return url.replace("://", f"://{access}", 1)

    return [bound(path) if "://" in path else path for path in paths]


def hand_out(name: str, given: str) -> str:
    """As `unbind`, for a name that was found, and that the user may pass on to a reader."""
    plain = unbind(name, given)
    if not is_url(name) or _option_handles(plain) or remember(name):
        return plain
    return plain.replace("://", f"://{_access_in(name)}", 1)


def remember(name: str) -> bool:
    """Notes the options of a bound name. False if its plain form means another store's file."""
    if not is_url(name):
        return True
    access, url = _access_in(name), shown(name)
    earlier = _listed_with.setdefault(url, access)
    is_dead = earlier != _NO_OPTIONS and earlier not in _options  # a pickle brought only the handle
    if not is_dead and earlier != access and _store_of(earlier) != _store_of(access):
        return False
    if is_dead or access != _NO_OPTIONS:
        _listed_with[url] = access
    return True


def store_settings(name: str) -> dict[str, Any]:
    """The options of a bound URL that choose its store, without its credentials."""
    with suppress(KeyError):
        return _without_secrets(address_of(name).options)
    return {}


def with_access(path: bytes, access: str) -> bytes:
    """Joins a name that is an element of a dataset to the handle of its reader's options."""
    return path.replace(b"://", f"://{access}".encode(), 1) if _core.is_hosted(path) else path


def unbind(name: str, given: str) -> str:
    """A name that came from binding `given`, in the form that `given` had."""
    if not is_url(name):
        return name
    scheme, handles, secret, location = _split(name)
    added = [handle for handle in handles if handle not in given]
    user, query = next((_secrets[handle] for handle in added if handle in _secrets), secret)
    kept = "".join(handle for handle in handles if handle not in added)
    return f"{scheme}://{kept}{user}{location}{query}"


def address_of(name: str) -> Address:
    """All that a URL stands for. Raises `KeyError` if it was bound in another process."""
    scheme, handles, secret, location = _split(name)
    options: dict[str, Any] = {}
    if _option_handles(name) == [_AS_LISTED]:
        handles.append(_listed_with.get(shown(name), _NO_OPTIONS))
    for handle in reversed(handles):
        if handle in _secrets:
            secret = _secrets[handle]
        elif handle not in (_NO_OPTIONS, _AS_LISTED):
            options |= _options[handle]
    return Address(scheme, location, *secret, options)


def shown(path: str) -> str:
    """A path as messages give it: without handles or credentials."""
    if not is_url(path):
        return path
    scheme, _, _, location = _split(path)
    return f"{scheme}://{location}"


def without_handles(text: str) -> str:
    """For any text in which all URLs are bound."""
    return _HANDLES.sub("", text) if "://~" in text else text


def without_credentials(text: str) -> str:
    """For any text that may quote URLs as they were given."""
    return re.sub(r"[A-Za-z][A-Za-z0-9+.-]*://[^\s'\"]+", lambda url: shown(url[0]), text)


def identity(path: bytes) -> bytes:
    """What tells a file from others in any process. A URL that is signed anew keeps it."""
    if not _core.is_hosted(path):
        return path
    scheme, handles, secret, location = _split(os.fsdecode(path))
    query = next((_secrets[handle] for handle in handles if handle in _secrets), secret).query
    kept = _without_signature(query[1:]) if query else ""
    return os.fsencode(f"{scheme}://{location}{'?' if kept else ''}{kept}")


def _without_signature(query: str) -> str:
    parts = query.split("&")
    names = [part.partition("=")[0] for part in parts]
    signing = [_SIGNATURE, r"(?i)expires"]
    signing += [_BESIDE_SIGNATURE] * any(re.fullmatch(_SIGNATURE, name) for name in names)
    signing += [_BESIDE_AZURES] * ("sig" in names)
    pairs = zip(parts, names, strict=True)
    return "&".join(part for part, name in pairs if not any(re.fullmatch(s, name) for s in signing))


def identity_in_store(path: bytes, access: str) -> bytes:
    """As `identity`, but it also differs between stores that have the same URLs."""
    import json  # slow to import

    settings = store_settings(os.fsdecode(with_access(path, access)))
    # The text of an object, such as a session, differs between processes.
    text = json.dumps(settings, sort_keys=True, default=lambda value: type(value).__name__)
    return text.encode() + identity(path)


class Keyring:
    """Carries the keyring to a spawned process, as a fork would, and into no other pickle."""

    def __reduce__(self) -> tuple[Any, ...]:
        from multiprocessing.context import get_spawning_popen  # slow to import

        if get_spawning_popen() is None:
            return _adopt, ({}, {}, {})
        options = {}
        for handle, each in list(_options.items()):
            with suppress(Exception):  # a live client, say, must not stop unrelated datasets
                options[handle] = pickle.dumps(each)
        return _adopt, (options, _secrets, _listed_with)


class Listing:
    """Goes with listed names into a pickle, so that no process asks the default store for them."""

    def __init__(self, names: Iterable[str]) -> None:
        urls = filter(_listed_with.__contains__, map(shown, names)) if _listed_with else ()
        self._handles = {url: _listed_with[url] for url in urls if _listed_with[url] != _NO_OPTIONS}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        for url, handle in self._handles.items():
            _listed_with.setdefault(url, handle)


class Credentials:
    """What the handles in some bound names or pickles stand for, to be sent along with them."""

    def __init__(self, holders: Iterable[str | bytes]) -> None:
        texts = (each if isinstance(each, str) else each.decode("latin-1") for each in holders)
        handles = {handle for text in texts for handle in _HANDLE.findall(text)}
        self._options = {handle: _options[handle] for handle in handles & _options.keys()}
        self._secrets = {handle: _secrets[handle] for handle in handles & _secrets.keys()}

    def adopt(self) -> None:
        _options.update(self._options)
        _secrets.update(self._secrets)


def keyring() -> Keyring | None:
    return Keyring() if _options or _secrets else None


def _adopt(options: dict[str, bytes], secrets: dict[str, _Secret], listed: dict[str, str]) -> None:
    _options.update((handle, pickle.loads(each)) for handle, each in options.items())
    _secrets.update(secrets)
    _listed_with.update(listed)


def _option_handles(url: str) -> list[str]:
    return [handle for handle in _split(url)[1] if handle not in _secrets]


def _access_in(url: str) -> str:
    return next(iter(_option_handles(url)), _NO_OPTIONS)


def _store_of(access: str) -> dict[str, Any]:
    return _without_secrets(_options.get(access, {}))


def _without_secrets(options: dict[str, Any]) -> dict[str, Any]:
    """The options that choose a store, which stay the same when credentials are renewed."""
    return {
        name: _without_secrets(value) if type(value) is dict else value
        for name, value in options.items()
        if not re.search(_SECRET_OPTION, str(name))
    }


def _new_handle() -> str:
    return f"~{os.urandom(8).hex()}@"


def _copied(options: Mapping[str, Any]) -> dict[str, Any]:
    return {k: _copied(value) if type(value) is dict else value for k, value in options.items()}


def _split(url: str) -> tuple[str, list[str], _Secret, str]:
    """The scheme, the handles, the credentials and the location, each spelled as in `url`."""
    scheme, _, rest = url.partition("://")
    handles = []
    while handle := _HANDLE.match(rest):
        handles.append(handle[0])
        rest = rest[handle.end() :]
    user = _user_in(rest) if "@" in rest else ""
    if ":" not in user and not is_web(scheme):  # as in abfs://container@account
        user = ""
    end = rest.find("?", len(user))
    # Elsewhere than on the web, "?" is also a wildcard.
    while end >= 0 and not is_web(scheme) and not _starts_with_setting(rest[end + 1 :]):
        end = rest.find("?", end + 1)
    end = len(rest) if end < 0 else end
    return scheme, handles, _Secret(user, rest[end:]), rest[len(user) : end]


def _authority(rest: str) -> str:
    from urllib.parse import quote, unquote_to_bytes, urlsplit  # slow to import

    # Quoted, since `urlsplit` drops some characters, and refuses brackets in a password.
    quoted = urlsplit("//" + quote(os.fsencode(rest), safe="/?")).netloc
    return os.fsdecode(unquote_to_bytes(quoted))


def _user_in(rest: str) -> str:
    """The `user:password@` at the start of what follows a URL's scheme, or else ""."""
    authority = _authority(rest)
    host, _, port = authority.rpartition("@")[2].partition(":")
    # A password may hold a slash, though it should not. It then looks like a port, but no number.
    if port and not port.isdecimal() and not host.startswith("["):
        end = rest.find("@", len(authority)) + 1
        authority = rest[:end] + _authority(rest[end:])
    return authority[: authority.rfind("@") + 1]


def _starts_with_setting(query: str) -> bool:
    name, equals, _ = query.partition("=")
    return bool(name and equals) and all(each.isalnum() or each in "_.-" for each in name)
