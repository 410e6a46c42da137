"""The tests' S3 server, behind a relay that counts what it sends."""

import contextlib
import socket
import socketserver
import threading
from urllib.parse import urlsplit

from support.s3_server import BUCKET, KEY, SECRET

CREDENTIALS = {"AWS_ACCESS_KEY_ID": KEY, "AWS_SECRET_ACCESS_KEY": SECRET}


def upload(server, folder):
    """Returns the folder's URL."""
    for path in folder.glob("*/*"):
        server.client.put_file(str(path), f"{BUCKET}/{path.relative_to(folder.parent)}")
    return f"s3://{BUCKET}/{folder.name}"


class Relay(socketserver.ThreadingTCPServer):
    """Clients reach the server at `endpoint`. `sizes` has those of the pieces that they got."""

    daemon_threads = True
    request_queue_size = 256

    def __init__(self, server):
        super().__init__(("127.0.0.1", 0), _Connection)
        self.endpoint = f"http://127.0.0.1:{self.server_address[1]}"
        self.target = "127.0.0.1", urlsplit(server.endpoint).port
        self.sizes = []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def server_close(self):
        self.shutdown()
        super().server_close()


class _Connection(socketserver.BaseRequestHandler):
    def handle(self):
        with socket.create_connection(self.server.target) as store:
            threading.Thread(target=_copy, args=(self.request, store, []), daemon=True).start()
            _copy(store, self.request, self.server.sizes)


def _copy(source, target, sizes):
    buffer = memoryview(bytearray(1 << 20))
    with contextlib.suppress(OSError):
        target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        while size := source.recv_into(buffer):
            target.sendall(buffer[:size])
            sizes.append(size)
        target.shutdown(socket.SHUT_WR)
