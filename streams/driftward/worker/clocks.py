"""Refusing the times of a source that kept real time, and is suddenly months ahead of it.

The gate reads no clock, so to it two such events confirm a jump, after which every true time would
be too late. A time beyond the present is no fault in itself: simulated streams walk there, and
de-identified ones start there.
"""

import time
from itertools import pairwise

import numpy as np

from driftward.engine.watch import Outcome, Watch
from driftward.events.refusals import Reason, Refusal
from driftward.events.rows import Rows, concatenate
from driftward.times import DAY, SECOND
from driftward.windows.gate import Gate

_DAYS_AHEAD = 60  # Monthly readings may step over the present.
_MOST_BEHIND, _MOST_AHEAD = 30 * DAY, DAY  # of a source that keeps real time, in any zone
_DETAIL = f"its source kept real time, and it is over {_DAYS_AHEAD} days in the future"


def absorb_live(watch: Watch, rows: Rows) -> Outcome:
    now = int(time.time() * SECOND)
    furthest = now + _DAYS_AHEAD * DAY
    if not rows or rows.time.max() <= furthest:
        return watch.absorb(rows)
    # Each stretch meets the gate as the earlier ones left it, so that batches play no part.
    is_ahead = rows.time > furthest
    turns = np.flatnonzero(np.diff(is_ahead)) + 1
    refusals: list[Refusal] = []
    repeats, wrong_clock = 0, []
    for start, end in pairwise([0, *turns.tolist(), len(rows)]):
        if is_ahead[start] and _keeps_real_time(watch.gate, now):
            refusals += (Refusal(at, Reason.WRONG_CLOCK, _DETAIL) for at in range(start, end))
        else:
            outcome = watch.absorb(rows[start:end])
            refusals += (each._replace(position=start + each.position) for each in outcome.refusals)
            repeats += outcome.repeats
            wrong_clock.append(outcome.wrong_clock)
    return Outcome(refusals, repeats, concatenate(wrong_clock))


def _keeps_real_time(gate: Gate, now: int) -> bool:
    latest = [gate.clock, *(gate.held.time if gate.held else ())]
    return any(now - _MOST_BEHIND <= each <= now + _MOST_AHEAD for each in latest)
