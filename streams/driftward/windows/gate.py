"""Which of a source's events count: its clock, the allowed lateness, repeats, and floods.

The clock is the latest accepted time. An event further ahead of it than the allowed lateness is
held until a second one confirms the jump, so a single wrong time closes and expires nothing. A
source's very first event is such a jump.

An event without an id can only repeat one of its own time, whose row is still in a pane. So
fingerprints, which do not compress, are logged only once a source's panes cannot tell, and from
then on always.
"""

from collections.abc import Callable
from typing import NamedTuple

import msgspec
import numpy as np

from driftward.arrays import Hashes, Ints
from driftward.events.rows import Rows, concatenate
from driftward.stats.jit import kernel
from driftward.times import DAY, NEVER
from driftward.windows.fingerprints import all_new, as_log_rows, fingerprints, look_up
from driftward.windows.parts import Parts
from driftward.windows.rowlog import RowLog

PATIENCE = 16  # ordinary events that may pass before an unconfirmed jump is given up
_DAYS_COUNTED = 8
_REPEAT, _LATE, _WRONG_CLOCK, _EXCESS = 1, 2, 3, 4

Recall = Callable[[int], Rows]  # at least the accepted events from that time on


class Admission(NamedTuple):
    accepted: Rows  # in the order in which they count
    late: Ints  # positions among the rows offered
    excess: Ints  # likewise, of those past the day's limit
    wrong_clock: Rows | None  # these may have been offered earlier


class Gate(msgspec.Struct):
    clock: int = NEVER
    held: Rows | None = None
    patience: int = 0
    seen: RowLog = msgspec.field(default_factory=lambda: RowLog("seen"))
    events: int = 0
    repeats: int = 0
    horizon: int = NEVER  # All before it may be sealed, so a longer lateness cannot move it back.
    by_day: list[list[int]] = []  # a ring of (UTC day, events accepted), for the latest days

    def admit(
        self, rows: Rows, lateness: int, most_a_day: int, parts: Parts, recall: Recall | None
    ) -> Admission:
        """Give no `recall` where panes do not keep their rows for the whole lateness."""
        carried = int(self.held is not None)
        if self.held is not None:
            rows = concatenate([self.held.aligned(rows.names), rows])
        logs = not recall or "id" in rows.fields or bool(self.seen.blocks)
        if logs or rows.time[0] <= self.clock or (rows.time[1:] <= rows.time[:-1]).any():
            sightings = look_up(fingerprints(rows), self._earlier(rows, parts, recall))
        else:
            sightings = all_new(rows.time)
        by_day = np.array(self.by_day or [[0, 0]] * _DAYS_COUNTED, np.int64)
        fate, order = np.zeros((2, len(rows)), np.int64)
        self.clock, held, self.patience, count = _sort_out(
            np.ascontiguousarray(rows.time), *sightings,
            self.clock, carried - 1, self.patience, by_day,
            lateness, self.horizon, most_a_day, fate, order,
        )  # fmt: skip
        order, self.by_day = order[:count], by_day.tolist()
        self.held = rows[np.array([held])] if held >= 0 else None
        self.events += count
        if count:
            self.horizon = max(self.horizon, self.clock - lateness)
        if count and logs:
            self.seen.append(parts, as_log_rows(rows.time[order], sightings.keys[order]))
            self.seen.expire(parts, before=self.horizon)
        if count == len(rows) and not carried and order[0] == 0 and (np.diff(order) == 1).all():
            return Admission(rows, order[:0], order[:0], None)
        self.repeats += int(np.count_nonzero(fate == _REPEAT))
        wrong = fate == _WRONG_CLOCK
        late, excess = (np.flatnonzero(fate == each) - carried for each in (_LATE, _EXCESS))
        return Admission(rows[order], late, excess, rows[wrong] if wrong.any() else None)

    def _earlier(self, rows: Rows, parts: Parts, recall: Recall | None) -> Rows:
        """The log of all that these rows could repeat. A first id starts the stored one."""
        since = NEVER if "id" in rows.fields else int(rows.time.min())
        if self.seen.blocks or not recall:
            return self.seen.read(parts, since)
        recalled = recall(since)
        earlier = as_log_rows(recalled.time, fingerprints(recalled))
        if earlier and "id" in rows.fields:
            self.seen.append(parts, earlier)
        return earlier


@kernel
def _sort_out(
    times: Ints, keys: Hashes, slots: Ints, sighted: Ints,
    clock: int, held: int, patience: int, by_day: Ints,
    lateness: int, horizon: int, most_a_day: int, fate: Ints, order: Ints,
) -> tuple[int, int, int, int]:  # fmt: skip
    count = 0
    for event in range(held + 1, len(times)):
        time, first, second = times[event], -1, -1  # the events that this one lets in
        is_late = time < max(clock - lateness, horizon)
        is_repeat = sighted[slots[event]] >= clock - lateness > NEVER
        is_repeat |= held >= 0 and keys[event] == keys[held]
        if is_late or is_repeat or by_day[_slot_of_day(by_day, time), 1] >= most_a_day:
            fate[event] = _LATE if is_late else _REPEAT if is_repeat else _EXCESS
        elif time <= clock + lateness:
            first, patience = event, patience - 1
            if held >= 0 and times[held] <= time + lateness:
                second, held = held, -1
            elif held >= 0 and patience == 0:
                fate[held], held = _WRONG_CLOCK, -1
        elif held >= 0 and abs(time - times[held]) <= lateness:
            first, second, held = held, event, -1
        elif held >= 0 and patience < PATIENCE:  # Ordinary events have belied the earlier jump.
            fate[held], held, patience = _WRONG_CLOCK, event, PATIENCE
        elif held >= 0 and time < times[held]:  # Two jumps vouch for the shorter one.
            first = event
        else:
            first, held, patience = held, event, PATIENCE
        for accepted in (first, second):
            if accepted >= 0:
                order[count], sighted[slots[accepted]] = accepted, times[accepted]
                by_day[_slot_of_day(by_day, times[accepted]), 1] += 1
                clock, count = max(clock, times[accepted]), count + 1
    return clock, held, patience, count


@kernel
def _slot_of_day(by_day: Ints, time: int) -> int:
    """The ring's entry for this time's day, taken over from another day if need be."""
    day = time // DAY
    slot = day % _DAYS_COUNTED
    if by_day[slot, 0] != day:
        by_day[slot, 0], by_day[slot, 1] = day, 0
    return slot
