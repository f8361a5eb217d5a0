"""One source's messages that have been read and not yet stored."""

from array import array
from bisect import bisect_left

import cramjam

_BYTES_WORTH_COMPRESSING = 4_096


class Inbox:
    """Its messages lie end to end: as objects strewn over the heap they took twice as long.

    One source's messages are much alike, so the older ones wait compressed.
    """

    __slots__ = (
        "_compressed",
        "_loose",
        "_packed",
        "_unpacked",
        "offsets",
        "sent",
        "since",
        "source_id",
    )

    def __init__(self, source_id: str, since: float, sent: int) -> None:
        self.source_id, self.since, self.sent = source_id, since, sent  # of its first message
        self.offsets = array("q")
        self._compressed: list[bytes] = []
        self._packed = self._unpacked = 0  # the size of those, in bytes
        self._loose = bytearray()  # Each is followed by a NUL, which valid JSON never holds.

    @property
    def bytes_held(self) -> int:
        return self._packed + len(self._loose) + 8 * len(self.offsets)

    @property
    def size(self) -> int:
        """Of its messages once they are taken out, in bytes."""
        return self._unpacked + len(self._loose)

    @property
    def payloads(self) -> list[bytes]:
        runs = map(cramjam.lz4.decompress_block, self._compressed)
        return b"".join([*runs, self._loose]).split(b"\0")[:-1]

    def last_payload(self) -> bytes:
        start = self._start_of_last(1)
        return bytes(self._loose[start:-1])

    def add(self, offset: int, payload: bytes) -> None:
        self._loose += payload
        self._loose.append(0)
        self.offsets.append(offset)

    def compress(self) -> None:
        if len(self._loose) >= _BYTES_WORTH_COMPRESSING:
            self._compressed.append(bytes(cramjam.lz4.compress_block(self._loose)))
            self._packed += len(self._compressed[-1])
            self._unpacked += len(self._loose)
            self._loose = bytearray()

    def drop_before(self, offset: int) -> None:
        del self.offsets[: bisect_left(self.offsets, offset)]
        start = self._start_of_last(len(self.offsets))
        self._compressed, self._packed, self._unpacked = [], 0, 0
        self._loose = self._loose[start:]

    def between(self, first: int, end: int) -> slice:
        return slice(bisect_left(self.offsets, first), bisect_left(self.offsets, end))

    def _start_of_last(self, messages: int) -> int:
        """Where so many last messages begin among the loose ones, which they are made to be."""
        start = len(self._loose)
        for _ in range(messages):
            if not start:
                self._packed -= len(self._compressed[-1])
                run = cramjam.lz4.decompress_block(self._compressed.pop())
                self._unpacked -= len(run)
                self._loose[:0], start = memoryview(run), len(run)
            start = self._loose.rfind(0, 0, start - 1) + 1
        return start
