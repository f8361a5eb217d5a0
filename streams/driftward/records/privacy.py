"""Who has been erased, in a form that does not say who."""

from datetime import datetime
from typing import Annotated, Literal

from driftward.records.base import Record, doc

Scope = Literal["wearable", "scan", "subject", "case"]


class Erasure(Record):
    """An erased id, as a keyed hash. Events and labels that carry it are refused."""

    table = "erasures"
    key = ("digest", "scope", "within")
    indexes = (("number",),)

    digest: Annotated[bytes, doc("HMAC-SHA256 of the id")]
    scope: Annotated[Scope, doc("What it names: a device, a clinic, a patient or a patient's scan")]
    within: Annotated[bytes, doc("The like hash of the clinic that it is barred at; empty for all")]
    number: Annotated[
        int, doc("Counts the requests to erase, so that a worker reads only new ones")
    ]
    erased_at: Annotated[datetime, doc("Clock time")]


class ErasureKey(Record):
    """The one key of the hashes in `erasures`, fixed by the first erasure."""

    table = "erasure_key"
    key = ("fingerprint",)

    fingerprint: Annotated[bytes, doc("Its hash of the empty text, by which it is recognised")]
    secret: Annotated[bytes | None, doc("NULL where DRIFTWARD_ERASURE_KEY holds it")]
