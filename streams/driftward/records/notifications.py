"""Alarm messages on their way to webhooks."""

from datetime import datetime
from typing import Annotated

from driftward.records.base import MonitorName, Record, SourceId, doc


class Delivery(Record):
    """A message that a webhook has yet to accept."""

    table = "deliveries"
    key = ("webhook", "alarm_id", "sequence")
    indexes = (("webhook", "due_at"),)

    webhook: Annotated[str, doc("Its name in the configuration")]
    alarm_id: Annotated[str, doc("The alarm")]
    sequence: Annotated[int, doc("The message's number in `alarm_events`")]
    monitor: MonitorName
    source_id: SourceId
    queued_at: Annotated[datetime, doc("Clock time")]
    due_at: Annotated[datetime | None, doc("When to try next; NULL once it has been given up")]
    attempts: Annotated[int, doc("How many have begun")] = 0
    failure: Annotated[str | None, doc("Why the latest one failed")] = None
