"""An append-only run of rows, kept in blocks so that a commit rewrites only the last."""

import msgspec

from driftward.events.rows import Rows, concatenate
from driftward.windows.parts import Parts

BLOCK_EVENTS = 1_024


class Block(msgspec.Struct, array_like=True):
    number: int
    events: int
    latest: int


class RowLog(msgspec.Struct, array_like=True):
    """The index of a log. The rows themselves are parts named after it."""

    name: str
    blocks: list[Block] = []

    def __len__(self) -> int:
        return sum(block.events for block in self.blocks)

    def append(self, parts: Parts, rows: Rows) -> None:
        if self.blocks and self.blocks[-1].events < BLOCK_EVENTS:
            block = self.blocks.pop()
            number, rows = block.number, concatenate([self._rows(parts, block), rows])
        else:
            number = self.blocks[-1].number + 1 if self.blocks else 0
        self.blocks.append(Block(number, len(rows), int(rows.time.max())))
        parts.put(f"{self.name}/{number}", rows)

    def read(self, parts: Parts, since: int | None = None) -> Rows:
        """All the rows or, with `since`, at least those from that time on."""
        wanted = (block for block in self.blocks if since is None or block.latest >= since)
        return concatenate([self._rows(parts, block) for block in wanted])

    def read_last(self, parts: Parts, count: int) -> Rows:
        first, held = len(self.blocks), 0
        while first and held < count:
            first -= 1
            held += self.blocks[first].events
        rows = concatenate([self._rows(parts, block) for block in self.blocks[first:]])
        return rows[max(held - count, 0) :]

    def expire(self, parts: Parts, before: int | None = None) -> None:
        """Drop all the rows or, with `before`, the blocks that lie wholly before that time."""
        kept = []
        for block in self.blocks:
            if before is None or block.latest < before:
                parts.drop(f"{self.name}/{block.number}")
            else:
                kept.append(block)
        self.blocks = kept

    def _rows(self, parts: Parts, block: Block) -> Rows:
        return parts.get(f"{self.name}/{block.number}", Rows)
