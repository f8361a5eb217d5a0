"""Golden sets in the database, so that every worker judges by the very same one."""

from collections.abc import Mapping

import sqlalchemy as sa
from msgspec.structs import replace

from driftward.monitors.scan.golden import Golden
from driftward.packing import pack, unpack
from driftward.records.clinic import ReferenceSet
from driftward.store import rows
from driftward.store.database import hold_lock
from driftward.store.schema import table


def share(
    connection: sa.Connection, monitor: str, goldens: Mapping[str, Golden]
) -> dict[str, Golden]:
    """The stored form of each model version's golden set. One that has changed gets a new version.

    A worker takes the stored fit over its own, which another CPU might round differently.
    """
    hold_lock(connection, f"references of {monitor}")
    return {model: _share(connection, monitor, model, golden) for model, golden in goldens.items()}


def _share(connection: sa.Connection, monitor: str, model: str, golden: Golden) -> Golden:
    own = rows.select(ReferenceSet, monitor=monitor, model_version=model)
    newest = own.order_by(table(ReferenceSet).c.version.desc()).limit(1)
    stored = next(iter(rows.fetch(connection, ReferenceSet, newest)), None)
    if stored and stored.digest == golden.digest:
        return unpack(stored.content, Golden)
    golden = replace(golden, version=stored.version + 1 if stored else 1)
    rows.write(connection, [_record(monitor, model, golden)])
    return golden


def _record(monitor: str, model: str, golden: Golden) -> ReferenceSet:
    record = ReferenceSet(
        monitor,
        model,
        golden.version,
        golden.digest,
        len(golden.scores),
        pack(golden),
        golden.cutoff,
    )
    if validation := golden.validation:
        record.calibration = type(validation.calibration).__name__.lower()
        record.cutoff = validation.assumed_cutoff if golden.cutoff is None else golden.cutoff
        record.sensitivity, record.specificity, record.prevalence = validation.at(record.cutoff)
    return record
