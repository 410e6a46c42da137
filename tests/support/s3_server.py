"""A real S3 server on loopback: SeaweedFS where `make` could install it, and otherwise moto."""

import contextlib
import json
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import isolation
import s3fs

from support.paths import ROOT

KEY, SECRET = "dummy-key-of-the-tests", "dummy-secret-of-the-tests"
BUCKET = "bucket"
_PATIENCE = 180


def _free_ports(count):
    with contextlib.ExitStack() as stack:
        taken = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in taken]


def _seaweed_command(weed, folder, port, spare_ports):
    identity = {
        "name": "tests",
        "credentials": [{"accessKey": KEY, "secretKey": SECRET}],
        "actions": ["Admin", "Read", "Write", "List"],
    }
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    parts = ["master.port", "volume.port", "filer.port"]
    names = [*parts, *(f"{name}.grpc" for name in [*parts, "s3.port"])]
    return [
        *(weed, "server", "-s3", f"-dir={folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"),
        *(f"-s3.port={port}", "-s3.port.iceberg=0", f"-s3.config={folder / 's3.json'}"),
        *(f"-{name}={spare}" for name, spare in zip(names, spare_ports, strict=True)),
        *("-master.telemetry=false", "-master.peers=none", "-master.resumeState=false"),
        *("-master.volumeSizeLimitMB=1024", "-volume.max=32", "-volume.minFreeSpace=0"),
    ]


class S3Server:
    """`options` are the `storage_options` that reach it, and `client` is an s3fs of its own."""

    def __init__(self, folder):
        isolation.require()
        weed = shutil.which("weed", path=ROOT / ".venv/seaweedfs/bin")
        self.is_moto = weed is None
        port, *spare_ports = _free_ports(8)
        self.endpoint = f"http://127.0.0.1:{port}"
        self.options = {"key": KEY, "secret": SECRET, "endpoint_url": self.endpoint}
        self._log = folder / "log"
        command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)]
        if weed is not None:
            command = _seaweed_command(weed, folder, port, spare_ports)
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
        self._port, self._ports = port, [port, *spare_ports]

    def __enter__(self):
        try:
            self._wait_for_port()
            self.client = s3fs.S3FileSystem(**self.options, use_listings_cache=False)
            self.client.call_s3("create_bucket", Bucket=BUCKET)
            self.client.pipe_file(f"{BUCKET}/ready", b"yes")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *raised):
        self._process.kill()
        self._process.wait()
        for port in self._ports:  # SeaweedFS also listens there, whatever TMPDIR says
            for leftover in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
                leftover.unlink()

    def _wait_for_port(self):
        deadline = time.monotonic() + _PATIENCE
        while self._process.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self._port)):
                return
            time.sleep(0.05)
        raise AssertionError(f"The S3 server did not start:\n{self._log.read_text()}")

    @contextlib.contextmanager
    def checking_credentials(self):
        """SeaweedFS always does. moto has to be told to, and then knows no key at all."""

        def allow_unchecked(requests):
            if self.is_moto:
                url, headers = (
                    f"{self.endpoint}/moto-api/reset-auth",
                    {"Content-Type": "text/plain"},
                )
                urllib.request.urlopen(urllib.request.Request(url, requests, headers)).close()

        allow_unchecked(b"0")
        try:
            yield
        finally:
            allow_unchecked(b"inf")
