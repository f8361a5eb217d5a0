"""Reading alarms and their messages."""

from collections.abc import Iterator

import sqlalchemy as sa

from driftward.records.alarms import Alarm, AlarmEvent
from driftward.store import rows
from driftward.store.schema import table


def alarm_messages(connection: sa.Connection, *where: sa.ColumnElement[bool]) -> list[AlarmEvent]:
    """In event time."""
    query = rows.select(AlarmEvent).where(*where)
    return rows.fetch(connection, AlarmEvent, query.order_by("time", "sequence", "alarm_id"))


def messages_of(connection: sa.Connection, alarm_id: str) -> list[AlarmEvent]:
    query = rows.select(AlarmEvent, alarm_id=alarm_id).order_by("sequence")
    return rows.fetch(connection, AlarmEvent, query)


def find_message(connection: sa.Connection, alarm_id: str, sequence: int) -> AlarmEvent | None:
    query = rows.select(AlarmEvent, alarm_id=alarm_id, sequence=sequence)
    return next(iter(rows.fetch(connection, AlarmEvent, query)), None)


def is_open() -> sa.ColumnElement[bool]:
    alarms = table(Alarm).c
    still_open = sa.select(alarms.alarm_id).where(alarms.state != "resolved")
    return table(AlarmEvent).c.alarm_id.in_(still_open)


class AlarmFollower:
    """Finds the messages that were stored since it last looked, whatever their event time."""

    def __init__(self, *where: sa.ColumnElement[bool]) -> None:
        self._where = where
        self._seen: dict[str, int] = {}

    def new_messages(self, connection: sa.Connection) -> Iterator[AlarmEvent]:
        alarms, seen = table(Alarm).c, self._seen
        latest = dict(connection.execute(sa.select(alarms.alarm_id, alarms.sequence)).all())
        changed = [(id_,) for id_, sequence in latest.items() if seen.get(id_) != sequence]
        self._seen = latest
        if changed:
            wanted = rows.among(connection, [table(AlarmEvent).c.alarm_id], changed)
            for message in alarm_messages(connection, wanted, *self._where):
                if seen.get(message.alarm_id, 0) < message.sequence <= latest[message.alarm_id]:
                    yield message
