"""One source's waiting messages into the engine, and back from its refusals to the messages."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from driftward.arrays import Floats, Ints
from driftward.config.common import Kind, micros
from driftward.engine import Engine
from driftward.events.decoding import Decoder, Run
from driftward.events.encoding import encode_rows
from driftward.events.refusals import WRONG_CLOCK_DETAIL, Reason, Refusal, refusals_of
from driftward.events.rows import Rows
from driftward.monitors.judge import Urgency
from driftward.store.barring import DETAIL, Bar
from driftward.worker.clocks import absorb_live
from driftward.worker.inbox import Inbox
from driftward.worker.parking import Release
from driftward.worker.shards import EventShard, Rejected


@dataclass
class Errand:
    """The messages of one source that the engine is to take now."""

    shard: EventShard
    source_id: str
    inbox: Inbox | None = None
    release: Release | None = None
    fault: str | None = None  # why all its messages are to be rejected

    @property
    def awaits_labels(self) -> bool:
        """Labels may have been sent before some of its messages, and not be stored yet."""
        return self.release is not None or bool(
            self.inbox and self.inbox.offsets[-1] >= self.shard.cleared
        )

    @property
    def is_likely_to_alarm(self) -> bool:
        return bool(self.inbox and self.shard.closing.get(self.inbox) is Urgency.LIKELY)


@dataclass
class Mail:
    """An errand's messages: those from its inbox, then those that were parked."""

    errand: Errand
    payloads: list[bytes]
    offsets: Sequence[int]  # of those from the inbox

    @classmethod
    def of(cls, errand: Errand, first_offset: int) -> Self:
        mail = cls(errand, [], [])
        if inbox := errand.inbox:
            new = inbox.between(first_offset, errand.shard.cleared)
            mail.payloads, mail.offsets = inbox.payloads[new], inbox.offsets[new]
        if errand.release:
            mail.payloads += (stray.payload for stray, _ in errand.release.messages)
        return mail

    def __len__(self) -> int:
        return len(self.payloads)

    def reject(self, position: int, reason: Reason, detail: str) -> Rejected:
        partition, release = self.errand.shard.partition, self.errand.release
        if release and position >= len(self.offsets):
            stray, number = release.messages[position - len(self.offsets)]
            origin = (partition[0], number), stray.offset, None
            return Rejected(*origin, stray.payload, reason, detail)
        key = self.errand.source_id.encode()
        return Rejected(
            partition, self.offsets[position], key, self.payloads[position], reason, detail
        )

    def reject_all(self, detail: str) -> list[Rejected]:
        return [self.reject(at, Reason.INTERNAL_ERROR, detail) for at in range(len(self))]

    def decode(self, decoder: Decoder, lateness: int) -> tuple[list[Run], list[Refusal]]:
        """In the order in which the engine is to take them."""
        if (order := self._interleaved(decoder, lateness)) is not None:
            return self._decode_in(order, decoder)
        runs, refusals = decoder.decode(self.payloads)
        if not self.errand.release:
            return runs, refusals
        if len(runs) > 1:  # Rows are sorted only within a run, so the messages are sorted first.
            order = self._as_sent(np.arange(len(self)), decoder.last_times(self.payloads))
            runs, refusals = self._decode_in(order, decoder)
        return list(map(self._in_order, runs)), refusals

    def _decode_in(self, order: Ints, decoder: Decoder) -> tuple[list[Run], list[Refusal]]:
        runs, refusals = decoder.decode([self.payloads[at] for at in order])
        refusals = [each._replace(position=int(order[each.position])) for each in refusals]
        return [Run(run.rows, order[run.messages]) for run in runs], refusals

    def _interleaved(self, decoder: Decoder, lateness: int) -> Ints | None:
        """The order of event time, if those from the inbox would make parked ones too late."""
        direct = len(self.offsets)
        if not 0 < direct < len(self):
            return None
        times = decoder.last_times(self.payloads)
        if (times[direct:] < np.fmax.reduce(times[:direct]) - lateness).any():
            return np.argsort(times, kind="stable")
        return None

    def _in_order(self, run: Run) -> Run:
        order = self._as_sent(run.messages, run.rows.time)
        return Run(run.rows[order], run.messages[order])

    def _as_sent(self, messages: Ints, times: Ints | Floats) -> Ints:
        """Parked messages sent in the same millisecond have no order but their events' times."""
        direct, parked = len(self.offsets), self.errand.release
        sent = [0] * direct + [stray.sent for stray, _ in (parked.messages if parked else ())]
        return np.lexsort((np.where(messages < direct, 0, times), np.array(sent)[messages]))


def deliver(mail: Mail, decoder: Decoder, engine: Engine, bar: Bar) -> tuple[list[Rejected], int]:
    """The messages to reject, and how many events were offered."""
    runs, refusals = mail.decode(decoder, micros(engine.monitor.settings.lateness))
    rejected = [mail.reject(*refusal) for refusal in refusals]
    kind, source_id = engine.monitor.settings.kind, mail.errand.source_id
    for run in runs:
        if (erased := bar.subjects_among(kind, source_id, run.rows)).any():
            rejected += _refused(mail, run, refusals_of(erased, Reason.ERASED, DETAIL))
            run = Run(run.rows[~erased], run.messages[~erased])
        outcome = absorb_live(engine.touch(source_id), run.rows)
        rejected += _refused(mail, run, outcome.refusals)
        for at in range(len(outcome.wrong_clock)):
            event = outcome.wrong_clock[at : at + 1]
            rejected.append(_wrong_clock(mail, runs, event, kind))
    return rejected, sum(len(run.rows) for run in runs)


def _refused(mail: Mail, run: Run, refusals: list[Refusal]) -> Iterator[Rejected]:
    if not refusals:
        return
    by_event = {refusal.position: refusal for refusal in refusals}.values()
    counts = Counter((int(run.messages[at]), reason, detail) for at, reason, detail in by_event)
    events = np.bincount(run.messages)
    for (message, reason, detail), count in counts.items():
        part = f" ({count} of its {events[message]} events)" if count < events[message] else ""
        yield mail.reject(message, reason, detail + part)


def _wrong_clock(mail: Mail, runs: list[Run], event: Rows, kind: Kind) -> Rejected:
    detail = WRONG_CLOCK_DETAIL
    for run in runs:
        if len(found := np.flatnonzero(run.rows.time == event.time[0])):
            return mail.reject(int(run.messages[found[0]]), Reason.WRONG_CLOCK, detail)
    (payload,) = encode_rows(kind, mail.errand.source_id, event, per_message=1)
    rejected = mail.reject(0, Reason.WRONG_CLOCK, f"{detail}; it came shortly before this offset")
    return rejected._replace(payload=payload)
