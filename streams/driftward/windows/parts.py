"""A source's state as named parts, so that a commit writes only those that changed."""

from typing import Any, TypeVar

from driftward.packing import pack, unpack

T = TypeVar("T")


class Parts:
    """Between commits each part is held only in its packed form, which keeps a fleet small."""

    def __init__(self, stored: dict[str, bytes] | None = None) -> None:
        self._packed = stored or {}
        self._live: dict[str, Any] = {}
        self._changed: set[str] = set()
        self.packed_bytes = sum(map(len, self._packed.values()))

    def find(self, name: str, kind: type[T]) -> T | None:
        """The part, if there is one. After changing it in place, `put` it back."""
        if name not in self._live and name in self._packed and name not in self._changed:
            self._live[name] = unpack(self._packed[name], kind)
        return self._live.get(name)

    def get(self, name: str, kind: type[T]) -> T:
        part = self.find(name, kind)
        if part is None:
            raise KeyError(name)
        return part

    def put(self, name: str, part: object) -> None:
        self._live[name] = part
        self._changed.add(name)

    def drop(self, name: str) -> None:
        self._live.pop(name, None)
        self._changed.add(name)

    def flush(self) -> dict[str, bytes | None]:
        """What the store must write; None stands for a part to delete."""
        changes: dict[str, bytes | None] = {}
        for name in self._changed:
            if name in self._live:
                blob = pack(self._live[name])
                if blob != self._packed.get(name):
                    changes[name] = self._packed[name] = blob
            elif self._packed.pop(name, None) is not None:
                changes[name] = None
        self._live, self._changed = {}, set()
        self.packed_bytes = sum(map(len, self._packed.values()))
        return changes
