import os
import socket
import subprocess
import sys

import isolation
import pytest

pytestmark = pytest.mark.usefixtures("loopback_only")


def test_a_child_has_only_loopback_and_dummy_credentials():
    code = "import isolation, os; print(*isolation.interfaces(), os.environ['AWS_ACCESS_KEY_ID'])"
    printed = subprocess.check_output(
        [sys.executable, "-c", code], cwd=os.path.dirname(isolation.__file__), text=True
    )
    assert printed.split() == ["lo", "dummy-access-key"]


def test_loopback_carries_data():
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        socket.create_connection(server.getsockname()) as client,
        server.accept()[0] as accepted,
    ):
        client.sendall(b"x")
        assert accepted.recv(1) == b"x"


def test_another_interface_is_refused(monkeypatch):
    monkeypatch.setattr(isolation, "interfaces", lambda: ["lo", "eth0"])
    with pytest.raises(RuntimeError, match=r"only loopback.*eth0"):
        isolation.require()
