"""Which of a client's exceptions are worth another try, and how the others are reported."""

from __future__ import annotations

import math
import os
import ssl
import time
from collections.abc import Iterator, Mapping
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import Any, TypeAlias
from urllib.parse import unquote

from feedline._base import errors, urls

Kind: TypeAlias = "type[errors.OpError]"

_BY_STATUS: dict[int, Kind] = {
    401: errors.UnauthenticatedError,
    403: errors.PermissionDeniedError,
    404: errors.NotFoundError,
    405: errors.UnimplementedError,
    408: errors.UnavailableError,
    410: errors.NotFoundError,
    429: errors.UnavailableError,
    501: errors.UnimplementedError,
}
# By name, since the clients that define most of them need not be installed.
_BY_CLASS: dict[str, Kind] = {
    "PermissionError": errors.PermissionDeniedError,
    "FileNotFoundError": errors.NotFoundError,
    "FileExistsError": errors.AlreadyExistsError,
    "IsADirectoryError": errors.FailedPreconditionError,
    "NotADirectoryError": errors.FailedPreconditionError,
    "NoCredentialsError": errors.UnauthenticatedError,
    "PartialCredentialsError": errors.UnauthenticatedError,
    "ProfileNotFound": errors.UnauthenticatedError,
    "DefaultCredentialsError": errors.UnauthenticatedError,
    "RefreshError": errors.UnauthenticatedError,
    "CredentialUnavailableError": errors.UnauthenticatedError,
    "error_perm": errors.PermissionDeniedError,
    "MemoryError": errors.ResourceExhaustedError,
    "NotImplementedError": errors.UnimplementedError,
    "ParamValidationError": errors.InvalidArgumentError,
    "TypeError": errors.InvalidArgumentError,
    "ValueError": errors.InvalidArgumentError,
}
# Faults of a program, ours or a client's, which no further try will cure.
_BUGS = (ArithmeticError, AssertionError, AttributeError, LookupError, NameError, RecursionError)
_PLAIN_OPTIONS = ("endpoint_url", "region_name", "project", "profile", "host")
_SHORTEST_SECRET = 4


class BadReply(Exception):
    """A reply that is not what was asked for."""


class ErrorStatus(BadReply):
    """A reply that the core has got."""

    def __init__(self, status: int, headers: Mapping[str, str]) -> None:
        super().__init__(f"HTTP {status}")
        self.status, self.headers = status, headers


class Changed(Exception):
    """A reply from another version of the object."""


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__


def _reply_in(error: BaseException) -> tuple[int | None, Mapping[str, str]]:
    """The HTTP status and headers behind an exception of any client."""
    chain = list(_chain(error))
    if any(type(each).__module__ == "aiohttp.http_exceptions" for each in chain):
        return None, {}  # these give 400 for a reply that is cut or garbled
    for each in chain:
        own, response = vars(each), getattr(each, "response", None)
        if isinstance(response, dict):  # botocore
            metadata = response.get("ResponseMetadata", {})
            status, headers = metadata.get("HTTPStatusCode"), metadata.get("HTTPHeaders")
        elif response is not None:  # Azure and Hugging Face
            status, headers = (getattr(response, name, None) for name in ("status_code", "headers"))
        else:  # aiohttp and gcsfs
            status, headers = own.get("status", own.get("code")), own.get("headers")
        if isinstance(status, int) and status >= 300:
            return status, headers or {}
    return None, {}


def status_of(error: BaseException) -> int | None:
    return _reply_in(error)[0]


def retry_after(error: BaseException) -> float:
    """For how many seconds the store asks to be left alone."""
    text = _reply_in(error)[1].get("retry-after", "").strip()
    try:
        if text.isdecimal():
            return float(text)
        date = parsedate_to_datetime(text)
        return max(date.replace(tzinfo=date.tzinfo or UTC).timestamp() - time.time(), 0)
    except ValueError:
        return 0


def kind_of(error: BaseException) -> Kind:
    """The class to report it as. Only `UnavailableError` is tried again."""
    if isinstance(error, errors.OpError):
        return type(error)
    is_untrusted = any(isinstance(each, ssl.SSLCertVerificationError) for each in _chain(error))
    if is_untrusted or "SSLCertVerificationError" in str(error):  # all that botocore keeps of it
        return errors.FailedPreconditionError
    for base in type(error).__mro__:
        if base.__name__ in _BY_CLASS:
            return _BY_CLASS[base.__name__]
    if str(error).startswith("Forbidden"):  # all that gcsfs keeps of a 403
        return errors.PermissionDeniedError
    status = status_of(error)
    if status is None and isinstance(error, _BUGS):
        return errors.InternalError
    if status is None and type(error).__name__ == "ClientAuthenticationError":
        return errors.UnauthenticatedError
    if status is None or "RequestTimeout" in str(error.__cause__):  # which S3 sends as a 400
        return errors.UnavailableError
    usual = errors.UnavailableError if status >= 500 else errors.FailedPreconditionError
    return _BY_STATUS.get(status, usual)


def reason_for(error: BaseException, address: urls.Address) -> str:
    """What went wrong, as a sentence without the credentials, which clients like to quote."""
    if isinstance(error, FileNotFoundError) or status_of(error) == 404:
        return "There is no such file or folder."
    if isinstance(error, errors.OpError):
        return error.message
    text = str(error)
    if hasattr(error, "request_info"):
        text = f"HTTP {getattr(error, 'status', '')} {getattr(error, 'message', '')}"
    elif not isinstance(error, BadReply):
        text = f"{type(error).__name__}: {text}" if text else type(error).__name__
    secrets = [address.user[:-1], address.user[:-1].partition(":")[2], address.query[1:]]
    secrets += [part.partition("=")[2] for part in address.query.split("&")]
    secrets += [*map(unquote, secrets), *_secret_values(address.options)]
    text = urls.without_credentials(text)
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "***")
    return " ".join(text.split()).rstrip(".") + "."


def _secret_values(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping):
        yield from _secret_values([v for key, v in value.items() if key not in _PLAIN_OPTIONS])
    elif isinstance(value, (list, tuple)):
        for each in value:
            yield from _secret_values(each)


def _setting(name: str, default: float) -> float:
    text = os.environ.get(name, "")
    try:
        number = float(text or default)
    except ValueError:
        number = math.nan
    if not 0 < number < math.inf:
        raise errors.InvalidArgumentError(f"{name} must be a number of seconds, not {text!r}.")
    return number


def timeout() -> float:
    """For how many seconds a connection may be silent."""
    return _setting("FEEDLINE_STORE_TIMEOUT", 30)


def patience() -> float:
    """For how many seconds a request that keeps failing is tried again."""
    return _setting("FEEDLINE_STORE_PATIENCE", 60)
