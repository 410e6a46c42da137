"""Keeps tests and benchmarks on this machine, in a network namespace that has only loopback.

Cloud clients, TFDS and Ray look for metadata servers and usage endpoints unless told otherwise.
pytest loads this plugin first, so its whole process and every child are isolated. A test that
uses such a library asks for the `loopback_only` fixture, which fails where that was impossible.

    python tests/isolation.py COMMAND...    runs any other command in the same way
"""

import ctypes
import fcntl
import os
import signal
import socket
import struct
import sys
from pathlib import Path

import pytest

# Whatever the user has set under these names could select real credentials or a real cluster.
_REMOVED_PREFIXES = ("AWS_", "AZURE_", "GOOGLE_", "GCE_", "FSSPEC_", "RAY_ADDRESS")
_SETTINGS = {
    "AWS_ACCESS_KEY_ID": "dummy-access-key",
    "AWS_SECRET_ACCESS_KEY": "dummy-secret-key",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "AWS_EC2_METADATA_DISABLED": "true",
    "NO_GCE_CHECK": "true",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Ray then does not look for an outward address.
    "GLOO_SOCKET_IFNAME": "lo",
}

_CLONE_NEWUSER, _CLONE_NEWNET = 0x10000000, 0x40000000
_SIOCGIFFLAGS, _SIOCSIFFLAGS, _IFF_UP = 0x8913, 0x8914, 1
_CAPABILITY_VERSION = 0x20080522
_FLAGS_REQUEST = struct.Struct("16sH22x")

_refusal: OSError | None = None


def interfaces() -> list[str]:
    """The names of the network interfaces that are up."""
    return [name for _, name in socket.if_nameindex() if _flags(name, _SIOCGIFFLAGS) & _IFF_UP]


def enter() -> None:
    """Isolates this process if the system lets it. Call it before any thread has started."""
    global _refusal
    for name in list(os.environ):
        if name.startswith(_REMOVED_PREFIXES) or name.lower().endswith("_proxy"):
            del os.environ[name]
    os.environ.update(_SETTINGS)
    if sys.platform == "linux" and interfaces() != ["lo"]:
        try:
            _unshare_network()
        except OSError as error:
            _refusal = error


def require() -> None:
    """Raises unless loopback is the only network that this process has."""
    found = interfaces() if sys.platform == "linux" else None
    if found != ["lo"]:
        raise RuntimeError(
            "This must run in a Linux network namespace that has only loopback, but the "
            f"interfaces are {found} and making one failed ({_refusal}). Run it as root, allow "
            "user namespaces, or use a container without a network."
        )


def _flags(interface: str, request: int, flags: int = 0) -> int:
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as handle:
        answer = fcntl.ioctl(handle, request, _FLAGS_REQUEST.pack(interface.encode(), flags))
    return int(_FLAGS_REQUEST.unpack(answer)[1])


def _libc(function: str, *arguments: object) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*arguments) != 0:
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")


def _raise_loopback() -> None:
    _flags("lo", _SIOCSIFFLAGS, _flags("lo", _SIOCGIFFLAGS) | _IFF_UP)


def _unshare_network() -> None:
    try:
        _libc("unshare", _CLONE_NEWNET)
    except PermissionError:
        _unshare_network_as_user()
    else:
        _raise_loopback()


def _unshare_network_as_user() -> None:
    user, group = os.geteuid(), os.getegid()
    _libc("unshare", _CLONE_NEWUSER | _CLONE_NEWNET)
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
    Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    _raise_loopback()
    # The namespace came with every capability, which would override the permissions of files.
    _libc("capset", struct.pack("Ii", _CAPABILITY_VERSION, 0), bytes(24))


def pytest_addhooks() -> None:
    """The earliest hook: other plugins, which may start threads, are not loaded yet."""
    enter()
    # A shell starts background jobs with Ctrl-C ignored, and what sends it would never end.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def loopback_only() -> None:
    """Fails a test that would otherwise run with a way out of this machine."""
    require()


if __name__ == "__main__":
    enter()
    require()
    os.execvp(sys.argv[1], sys.argv[1:])
