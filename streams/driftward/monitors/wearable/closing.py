"""What is done with a device's day once it is over."""

import math
from collections.abc import Iterator

import numpy as np

from driftward.config.wearable import WearableSettings
from driftward.monitors.judge import Source
from driftward.monitors.wearable.budget import level_bars, spread_bars
from driftward.monitors.wearable.change import Change
from driftward.monitors.wearable.day import Day
from driftward.monitors.wearable.episodes import Episodes
from driftward.monitors.wearable.history import History
from driftward.monitors.wearable.series import Learning
from driftward.monitors.wearable.track import Measure, Track
from driftward.records.drift import Status
from driftward.records.wearable import DailyLevel
from driftward.times import to_date

_NEW_HOURS = 3  # worn at this many unfamiliar hours, a habit has changed
_ORDINARY_Z = 1.96


class Closing:
    """Call `take_in`, then `judge`. Between the two, an acute change may claim some features."""

    def __init__(
        self,
        source: Source,
        settings: WearableSettings,
        history: History,
        day: Day,
        episodes: Episodes,
    ) -> None:
        self._source, self._settings, self._history = source, settings, history
        self._day, self._episodes = day, episodes
        self._learning = Learning.of(settings)
        self._logged: set[str] = set()
        self._spoiled: set[str] = set()
        self.measures: dict[str, Measure] = {}

    def take_in(self) -> None:
        """Log every feature's day before any is judged, as each is a witness for the others."""
        day, history = self._day, self._history
        for name, series in history.covariates.items():
            cells = day.cells[name]
            if len(numbers := cells[np.isfinite(cells)]):
                series.add(day.number, float(np.median(numbers)))
        for name, gaps in history.gaps.items():
            if gaps.is_daily and self._unworn():
                continue
            if change := gaps.observe(day.number, day.cells[name], self._learning):
                self._episodes.gaps_grew(name, change)
        for name, track in history.tracks.items():
            self.measures[name] = measure = track.measure(day)
            fault = track.find_fault(day, measure)
            self._episodes.follow_fault(track, fault)
            if fault and fault.name != "sentinel":
                self._spoiled.add(name)
            elif not math.isnan(measure.level):
                track.level.add(day.number, measure.level)
                self._logged.add(name)

    def judge(self) -> Iterator[DailyLevel]:
        history, number = self._history, self._day.number
        doing = {name: each.recent_direction() for name, each in history.activities.items()}
        more_active = any(direction > 0 for direction in doing.values())
        for name, track in history.tracks.items():
            if name in self._logged:
                self._judge_level(track)
                self._judge_spread(track, more_active)
        self._episodes.resolve_ended()
        for name, track in history.tracks.items():
            yield self._record(track, more_active)
            if name not in self._spoiled:
                track.learn_habits(number, self.measures[name])
                track.learn_baselines(number, self._learning, self._settings.min_effect.get(name))
        for name, activity in history.activities.items():
            reported = activity.days and activity.days[-1] == number
            status: Status = "behavioural" if doing[name] else "context"
            status = "data_quality" if self._episodes.has_fault(name) else status
            yield self._row(name, activity.totals[-1] if reported else None, status)

    def _unworn(self) -> bool:
        """Several features, all empty: the device was off the wrist, which is no sensor's fault."""
        names, cells = self._history.gaps, self._day.cells
        return len(names) > 1 and not any(np.isfinite(cells[name]).any() for name in names)

    def _judge_level(self, track: Track) -> None:
        bars = level_bars(self._settings.alert_budget, len(self._history.tracks), track.vital)
        change = track.level.judge(bars, self._learning)
        track.calm_days = 0 if change else track.calm_days + 1
        if track.level.hold:
            self._episodes.reconsider(track, bars)
        elif change and self._is_news(track, change):
            self._episodes.level_changed(track, change)

    def _is_news(self, track: Track, change: Change) -> bool:
        if change.grade == "small":
            return track.level.frozen and not self._episodes.is_trending(track)
        return change.grade == "clear"

    def _judge_spread(self, track: Track, more_active: bool) -> None:
        """A change of level or of habit brings one of spread, which is then nothing new."""
        measure = self.measures[track.name]
        overshadowed = track.level.hold or more_active or measure.unfamiliar_hours >= _NEW_HOURS
        if not measure.spread > 0 or (overshadowed and not track.spread.hold):
            return
        track.spread.add(self._day.number, math.log(measure.spread))
        bars = spread_bars(self._settings.alert_budget, len(self._history.tracks))
        change = track.spread.judge(bars, self._learning)
        if change and change.grade == "clear":
            self._episodes.spread_changed(track, change)

    def _status(self, track: Track, more_active: bool) -> Status:
        name, measure = track.name, self.measures[track.name]
        if name in self._spoiled:
            return "data_quality"
        if name in self._logged and (track.level.hold or track.spread.hold):
            return "drifted"
        if self._episodes.has_fault(name):
            return "data_quality"
        if not measure.usable:
            return "no_data"
        if not track.level.baseline:
            return "warming_up"
        if name not in self._logged:
            # With plenty of readings, none was at rest or at a familiar hour.
            return "behavioural" if measure.usable >= track.usual_readings / 4 else "too_few"
        if track.level.unclear_days:
            return "trending"
        responds = more_active and (not track.vital or track.vital.per_doubling)
        excused = track.level.baseline.since > self._day.number
        new_habit = responds or excused or measure.unfamiliar_hours >= _NEW_HOURS
        return "behavioural" if new_habit else "stable"

    def _record(self, track: Track, more_active: bool) -> DailyLevel:
        level = self.measures[track.name].level if track.name in self._logged else None
        row = self._row(track.name, level, self._status(track, more_active))
        if baseline := track.level.baseline:
            margin = _ORDINARY_Z * baseline.sd
            row.baseline, row.baseline_version = baseline.level, baseline.version
            row.low, row.high = baseline.level - margin, baseline.level + margin
            row.z = None if level is None else baseline.z(level)
            row.frozen = track.level.frozen
            if baseline.version != track.reported_version:
                row.baseline_reason, track.reported_version = baseline.reason, baseline.version
        return row

    def _row(self, name: str, level: float | None, status: Status) -> DailyLevel:
        source = self._source
        return DailyLevel(
            to_date(self._day.number), source.monitor.name, source.id, name, status, level
        )
