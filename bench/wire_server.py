"""A store on loopback that costs so little that the client is what gets measured.

It serves one local file under every name, by `sendfile`, in a process of its own.
"""

import contextlib
import multiprocessing
import os
import re
import socket
import socketserver
import threading
import time

import isolation

_RANGE = re.compile(rb"^range: bytes=(\d+)-(\d+)", re.IGNORECASE | re.MULTILINE)
_SIZE = re.compile(rb"\w+ \S*?/(\d+)/")
_PACED_BYTES = 1 << 20


class _Handler(socketserver.BaseRequestHandler):
    def handle(self):
        self.request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with contextlib.suppress(ConnectionError):
            while head := self.request.recv(65536):
                self._answer(head)

    def _answer(self, head):
        size, wanted = int(_SIZE.match(head)[1]), _RANGE.search(head)
        first, end = (int(wanted[1]), min(int(wanted[2]) + 1, size)) if wanted else (0, size)
        start = time.monotonic() + self.server.delay
        time.sleep(self.server.delay)
        status = b"206 Partial Content\r\nContent-Range: bytes %d-%d/%d" % (first, end - 1, size)
        self.request.sendall(
            b'HTTP/1.1 %s\r\nETag: "1"\r\nContent-Length: %d\r\n\r\n'
            % (status if wanted else b"200 OK", end - first)
        )
        if head.startswith(b"HEAD"):
            return
        sent, rate = first, self.server.rate
        while sent < end:
            count = min(end - sent, _PACED_BYTES) if rate else end - sent
            if rate:
                time.sleep(max(start + (sent + count - first) / rate - time.monotonic(), 0))
            sent += os.sendfile(self.request.fileno(), self.server.file.fileno(), sent, count)


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads, request_queue_size = True, 1024


def _serve(pipe, path, delay, rate):
    server = _Server(("127.0.0.1", 0), _Handler)
    with open(path, "rb") as server.file, contextlib.suppress(EOFError):
        server.delay, server.rate = delay, rate
        threading.Thread(target=server.serve_forever, daemon=True).start()
        pipe.send(server.server_address[1])
        pipe.recv()


class WireServer:
    """The name "bucket/SIZE/anything" holds the first SIZE bytes of `path`.

    `delay` seconds are added to each request, and a connection carries `rate` bytes a second.
    """

    def __init__(self, path, delay=0, rate=None):
        isolation.require()
        self._pipe, theirs = multiprocessing.Pipe()
        spawn = multiprocessing.get_context("spawn")
        self._process = spawn.Process(target=_serve, args=(theirs, path, delay, rate))
        self._process.start()
        theirs.close()
        self._port = self._pipe.recv()

    def url(self, name):
        return f"http://127.0.0.1:{self._port}/{name}"

    def close(self):
        self._pipe.close()
        self._process.join()
