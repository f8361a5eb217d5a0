"""A TCP proxy in front of PostgreSQL that can cut a connection in the middle of a commit."""

import contextlib
import select
import socket
import socketserver
import threading
from enum import Enum, auto

from sqlalchemy import make_url

from infra.servers.server import HOST
from tests.support.servers import changed_url


class Cut(Enum):
    BEFORE_COMMIT = auto()  # The server never sees the COMMIT, and rolls back.
    AFTER_COMMIT = auto()  # The server commits, and the client never hears that it did.
    SILENCE = auto()  # The COMMIT is lost but both ends stay open, so the locks are still held.


class DatabaseProxy(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, url):
        super().__init__((HOST, 0), _Relay)
        target = make_url(url)
        self.upstream = (target.host, target.port)
        self.url = changed_url(url, port=self.server_address[1], query={"sslmode": "disable"})
        self.has_cut = threading.Event()
        self._armed = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def cut_next_commit(self, cut):
        self.has_cut.clear()
        self._armed.append(cut)

    def take_cut(self):
        with contextlib.suppress(IndexError):
            return self._armed.pop()


class _Relay(socketserver.BaseRequestHandler):
    def handle(self):
        with contextlib.suppress(OSError), socket.create_connection(self.server.upstream) as server:
            for side in (self.request, server):
                side.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            self._relay(self.request, server)

    def _relay(self, client, server):
        other_end = {client: server, server: client}
        has_written = False
        while True:
            source = select.select(list(other_end), [], [])[0][0]
            if not (data := source.recv(1 << 16)):
                return
            if source is server:
                # Command tags, since a prepared statement's text crosses the wire only once.
                has_written |= b"INSERT 0 " in data or b"COPY " in data
            elif b"COMMIT\0" in data:
                if has_written and (cut := self.server.take_cut()):
                    self._cut(cut, server, data)
                    return
                has_written = False
            other_end[source].sendall(data)

    def _cut(self, cut, server, commit):
        if cut is Cut.AFTER_COMMIT:
            server.sendall(commit)
            server.recv(1 << 16)
        self.server.has_cut.set()
        if cut is Cut.SILENCE:
            select.select([self.request, server], [], [])
