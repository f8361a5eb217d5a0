"""The look within the day: two kinds of vital far from their usual for that hour, twice running.

A cheap screen keeps running sums of the present hour. Only an hour that passes it is confirmed
from the pane's rows, at rest.
"""

import math
import statistics
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import msgspec
import numpy as np

from driftward.arrays import Floats, Ints
from driftward.events.rows import Rows
from driftward.monitors.wearable.hours import HOURS, is_usable
from driftward.monitors.wearable.track import Track
from driftward.stats.jit import kernel
from driftward.times import HOUR

_LEAST_SDS = 1.25
_LONGEST_BREAK = 3  # hours; the wearer may have been up and about between the two
_ROW, _LOW, _HIGH, _ADVERSE, _LEAST, _SD, _SUM, _COUNT, _EXPECTED = range(9)


class Surge(NamedTuple):
    hour: int  # the first of the two
    sizes: dict[str, float]  # by feature, the clearest first
    z: float


class Lookout(msgspec.Struct, array_like=True):
    """What to expect of each vital in the coming day. `table` has a row for each of `names`."""

    names: list[str]
    families: list[str]
    table: Floats
    hour: int = 0
    last_suspect: int = -HOURS

    def suspects(self, start: int, fresh: Rows) -> Iterator[tuple[int, int]]:
        """Each row that ends a second suspect hour: its index, and the hour that it begins."""
        time, values, index = (
            np.ascontiguousarray(fresh.time),
            np.ascontiguousarray(fresh.values),
            0,
        )
        while True:
            index, self.hour = _screen(time, values, index, start, self.hour, self.table)
            if index == len(time):
                return
            previous, self.last_suspect = self.last_suspect, self.hour
            if self.hour - previous <= _LONGEST_BREAK:
                yield index, self.hour

    def surge(self, means: list[Floats], before_hour: int, bar: float) -> Surge | None:
        """`means` are each vital's hourly means at rest."""
        table = self.table
        sizes = np.array(means) - table[:, _EXPECTED:]
        worse = sizes * table[:, _ADVERSE, None]
        far = worse >= table[:, _LEAST, None]
        if np.count_nonzero(far) < 4:  # two vitals in two hours
            return None
        suspect = np.flatnonzero(far[:, :before_hour].sum(axis=0) >= 2).tolist()
        for first, second in pairwise(suspect):
            both = np.flatnonzero(far[:, first] & far[:, second]).tolist()
            if second - first > _LONGEST_BREAK or len({self.families[row] for row in both}) < 2:
                continue
            z = (worse[:, first] + worse[:, second]) / 2 / table[:, _SD]
            if (joint := self._joint(z)) >= bar:
                both.sort(key=lambda row: -z[row])
                return Surge(first, {self.names[row]: sizes[row, second] for row in both}, joint)
        return None

    def _joint(self, z: Floats) -> float:
        """Stouffer's z over the families that have moved, each by its clearest vital."""
        clearest = {self.families[row]: z[row] for row in np.argsort(z) if z[row] >= _LEAST_SDS}
        return float(sum(clearest.values()) / math.sqrt(len(clearest) or 1))


def post_lookout(tracks: list[Track], names: tuple[str, ...]) -> Lookout | None:
    """None unless the device has two kinds of vital that it reads through the day."""
    ready = [
        (track, vital)
        for track in tracks
        if (vital := track.vital) and track.level.baseline and track.is_timed
        if track.fault_streak <= 0
    ]
    families = [vital.family for _, vital in ready]
    if len(set(families)) < 2:
        return None
    table = np.empty((len(ready), _EXPECTED + HOURS))
    for row, (track, vital) in zip(table, ready, strict=True):
        sd = max(math.sqrt(track.rhythm.hour_variance), vital.day_sd / 2)
        least = max(vital.acute_effect, _LEAST_SDS * sd)
        row[:_EXPECTED] = names.index(track.name), *track.bounds, vital.adverse, least, sd, 0, 0
        row[_EXPECTED:] = track.rhythm.expected(_recent_drift(track))
    return Lookout([track.name for track, _ in ready], families, table)


def _recent_drift(track: Track) -> float:
    """A channel that has drifted the adverse way is a witness only if it moves again."""
    series = track.level
    assert series.baseline is not None
    drift = statistics.median(series.values[-7:].tolist()) - series.baseline.level
    return drift if series.hold or drift * track.adverse > 0 else 0.0


@kernel
def _screen(
    time: Ints, values: Floats, index: int, start: int, hour: int, table: Floats
) -> tuple[int, int]:
    """Add rows to the hour's sums from `index` on, up to the end of an hour that looks bad."""
    for i in range(index, len(time)):
        now = min((time[i] - start) // HOUR, HOURS - 1)
        if now > hour:
            far = 0
            for f in range(len(table)):
                size = table[f, _SUM] / table[f, _COUNT] - table[f, _EXPECTED + hour]
                far += size * table[f, _ADVERSE] >= table[f, _LEAST]
                table[f, _SUM] = table[f, _COUNT] = 0
            hour = now
            if far >= 2:
                return i, hour
        if now == hour:
            for f in range(len(table)):
                cell = values[int(table[f, _ROW]), i]
                if is_usable(cell, table[f, _LOW], table[f, _HIGH]):
                    table[f, _SUM] += cell
                    table[f, _COUNT] += 1
    return len(time), hour
