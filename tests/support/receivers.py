"""An HTTP server on loopback that notes what it is sent, and answers as it is told."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

TRICKLE = "trickle"  # Begin an answer and never finish it, so that no single read times out.


class Request(NamedTuple):
    path: str
    headers: dict
    body: bytes


class Receiver:
    """`statuses` answer the first requests in turn, and the last of them all the rest."""

    def __init__(self, *statuses, body=b"", headers=None):
        self.statuses, self.body, self.headers = list(statuses or [200]), body, headers or {}
        self.requests, self.closed = [], threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.receiver = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closed.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def messages(self):
        return [json.loads(request.body) for request in self.requests]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        receiver = self.server.receiver
        body = self.rfile.read(int(self.headers["content-length"]))
        headers = {name.lower(): value for name, value in self.headers.items()}
        receiver.requests.append(Request(self.path, headers, body))
        status = receiver.statuses.pop(0) if receiver.statuses[1:] else receiver.statuses[0]
        try:
            self._trickle() if status == TRICKLE else self._answer(status)
        except ConnectionError:
            return

    def _answer(self, status):
        self.send_response(status)
        for name, value in self.server.receiver.headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(self.server.receiver.body)

    def _trickle(self):
        self.wfile.write(b"HTTP/1.0 200 OK\r\nX-Slow: ")
        while not self.server.receiver.closed.wait(0.05):
            self.wfile.write(b".")

    def log_message(self, *_):
        """Quiet."""
