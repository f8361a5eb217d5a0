"""The bar on erased ids, which both drivers check before they store anything."""

import hmac
import re
import secrets
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple, Self

import msgspec
import numpy as np
import sqlalchemy as sa

from driftward.arrays import Bools
from driftward.config.common import Kind
from driftward.config.loading import environment
from driftward.errors import InputError, StateError
from driftward.events.rows import Rows
from driftward.records.cases import Label
from driftward.records.privacy import Erasure, ErasureKey, Scope
from driftward.store import rows
from driftward.store.schema import table

DETAIL = "its source or subject has been erased"

_SHORTEST_KEY = 32
_FIELDS: dict[str, Scope] = {"subject_id": "subject", "id": "case"}
# Each JSON string, and each whole number that is given as an id. The JSON need not be sound.
_POSSIBLE_ID = re.compile(rb'"(?:[^"\\]|\\.)*+"|(?<=id":) ?-?\d+')


class Name(NamedTuple):
    scope: Scope
    text: str
    clinic: str | None = None  # Subjects and scans may have their ids only within a clinic.


class Bar:
    """A copy of the table `erasures`. While that is empty, no check costs a hash."""

    def __init__(self) -> None:
        self.number = 0  # of the latest erasure that it knows of
        self._key = b""
        self._barred: dict[bytes, set[tuple[Scope, bytes]]] = defaultdict(set)

    def refresh(self, connection: sa.Connection) -> Self:
        """Within a write transaction it then stays true, since an erasure writes alone."""
        number = table(Erasure).c.number
        new = rows.fetch(connection, Erasure, rows.select(Erasure).where(number > self.number))
        if new:
            self._key = self._key or _key(connection)
        for erasure in new:
            self._barred[erasure.digest].add((erasure.scope, erasure.within))
            self.number = max(self.number, erasure.number)
        return self

    def add(self, connection: sa.Connection, names: Iterable[Name]) -> None:
        self.refresh(connection)
        self._key = self._key or _key(connection)
        stamp = self.number + 1, datetime.now(UTC)
        erasures = (
            Erasure(self._digest(name.text), name.scope, self._within(name.clinic), *stamp)
            for name in names
        )
        rows.write(connection, erasures, replace=False)

    def __contains__(self, name: Name) -> bool:
        if not self._barred or not (places := self._barred.get(self._digest(name.text))):
            return False
        return (name.scope, b"") in places or (name.scope, self._within(name.clinic)) in places

    def has_source(self, kind: Kind, source_id: str) -> bool:
        return Name(kind, source_id) in self

    def has_label(self, label: Label) -> bool:
        return self.has_source(label.kind, label.source_id) or (
            label.kind == "scan" and Name("case", label.case_id, label.source_id) in self
        )

    def subjects_among(self, kind: Kind, source_id: str, events: Rows) -> Bools:
        """Which of a source's events are an erased subject's, by subject id or by scan id."""
        barred: Bools = np.zeros(len(events), bool)
        if self._barred and kind == "scan":
            for field in _FIELDS.keys() & events.fields.keys():
                ids = events.fields[field].tolist()
                hit = {i for i in set(ids) if i and Name(_FIELDS[field], i, source_id) in self}
                barred |= np.fromiter(map(hit.__contains__, ids), bool, len(ids))
        return barred

    def is_named_in(self, key: bytes | None, payload: bytes | None) -> bool:
        """Whether a message, however malformed, may hold an erased source's or subject's id."""
        if not self._barred:
            return False
        texts = {(key or b"").decode(errors="replace")}
        for token in set(_POSSIBLE_ID.findall(payload or b"")):
            with suppress(ValueError):
                texts.add(str(msgspec.json.decode(token)))
        places = (self._barred.get(self._digest(text), ()) for text in texts)
        return any(scope != "case" for each in places for scope, _ in each)

    def _digest(self, text: str) -> bytes:
        return hmac.digest(self._key, text.encode(), "sha256")

    def _within(self, clinic: str | None) -> bytes:
        return b"" if clinic is None else self._digest(clinic)


def _key(connection: sa.Connection) -> bytes:
    """The database's key, made if need be. To go on with another would let the erased back in."""
    given = (environment("ERASURE_KEY") or "").encode(errors="surrogateescape")
    for stored in rows.fetch(connection, ErasureKey):
        key = stored.secret or given
        if _fingerprint(key) != stored.fingerprint:
            raise StateError(
                "This database's erasures were made with a key that it does not hold. "
                "Set DRIFTWARD_ERASURE_KEY to that key."
            )
        return key
    if given and len(given) < _SHORTEST_KEY:
        raise InputError(
            f"DRIFTWARD_ERASURE_KEY needs {_SHORTEST_KEY} characters or more. "
            "`openssl rand -base64 32` makes one."
        )
    key = given or secrets.token_bytes(_SHORTEST_KEY)
    rows.write(connection, [ErasureKey(_fingerprint(key), None if given else key)])
    return key


def _fingerprint(key: bytes) -> bytes:
    return hmac.digest(key, b"", "sha256")
