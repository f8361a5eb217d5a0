"""The wearable judge: where the engine's calls meet a device's history."""

import math

import msgspec
import numpy as np

from driftward.arrays import Floats
from driftward.config.wearable import WearableSettings
from driftward.events.rows import Rows
from driftward.monitors.judge import Judge, Source, Urgency, Warmup
from driftward.monitors.roles import is_judged
from driftward.monitors.wearable.activity import Activity
from driftward.monitors.wearable.acute import Lookout, post_lookout
from driftward.monitors.wearable.budget import surge_bar
from driftward.monitors.wearable.closing import Closing
from driftward.monitors.wearable.day import Day
from driftward.monitors.wearable.episodes import Episodes, apply_review
from driftward.monitors.wearable.gaps import Gaps
from driftward.monitors.wearable.history import History
from driftward.monitors.wearable.hours import HOURS, MEAN
from driftward.monitors.wearable.series import Series
from driftward.monitors.wearable.track import Track
from driftward.records.drift import Status
from driftward.windows.panes import Pane

_HISTORY = "wearable/history"
_UNUSUAL_Z = 3
_LIGHT_ACTIVITY = 4  # times the limit of rest


class WearableState(msgspec.Struct, array_like=True):
    """What is needed between closes. The history is a part of its own, read about once a day."""

    lookout: Lookout | None = None
    frozen_for: str | None = None  # a feature
    days_learned: int | None = None
    urgency: Urgency = Urgency.CALM


class WearableJudge(Judge[WearableState]):
    """Judges numeric features in panes of one local day, against the device's own past."""

    name = "wearable"
    state_type = WearableState

    def __init__(self, source: Source, settings: WearableSettings) -> None:
        super().__init__(source)
        self._settings = settings

    @property
    def freeze_reason(self) -> str | None:
        return self.state.frozen_for and f"{self.state.frozen_for} has changed"

    @property
    def urgency(self) -> Urgency:
        return self.state.urgency

    @property
    def warmup(self) -> Warmup | None:
        done = self.state.days_learned
        return None if done is None else Warmup(done, self._settings.windows.warmup, "days")

    def glance(self, pane: Pane, fresh: Rows) -> None:
        if not (lookout := self.state.lookout):
            return
        for index, hour in lookout.suspects(pane.start, fresh):
            # Only the rows up to this one count, so it does not matter what else came with them.
            rows = self.source.windows.rows(pane)[: len(pane.log) - len(fresh) + index + 1]
            history = self._history()
            means = self._hourly_means(history, pane, rows, lookout.names)
            episodes = Episodes(self.source, history, pane.number, int(fresh.time[index]))
            if self._look_for_surge(means, hour, episodes):
                self._keep(history)
                return

    def amend(self, pane: Pane) -> None:
        """Late readings correct the day's level for later verdicts, and for the baseline."""
        history = self._history()
        day = self._day(history, pane, self.source.windows.rows(pane))
        for track in history.tracks.values():
            track.amend(day)
        for name, gaps in history.gaps.items():
            gaps.share.amend(day.number, gaps.share_of(day.cells[name]))
        self.source.parts.put(_HISTORY, history)

    def close(self, pane: Pane) -> None:
        source, history = self.source, self._history()
        day = Day(pane.number, pane.start, source.windows.rows(pane))
        history.last_day = day.number
        self._enrol(history, day)
        self._learn_rest(history, day)
        episodes = Episodes(source, history, day.number, pane.end)
        closing = Closing(source, self._settings, history, day, episodes)
        closing.take_in()
        # Channels that were sent one after another meet only now.
        means = {name: measure.hours[MEAN] for name, measure in closing.measures.items()}
        self._look_for_surge(means, HOURS, episodes)
        for record in closing.judge():
            source.emit(record)
            source.windows.mark(pane, record.feature, record.status)
        self._keep(history)

    def preview(self, pane: Pane) -> dict[str, Status]:
        history = self._history()
        day = self._day(history, pane, self.source.windows.rows(pane))
        return {name: _provisional(track, day) for name, track in history.tracks.items()}

    def reviewed(self, rule: str, new_normal: bool) -> None:
        history = self._history()
        apply_review(history, rule, new_normal)
        self._keep(history)
        # Today's hours were seen by the reviewer too. The lookout is posted again at the close.
        self.state.lookout = None

    def _history(self) -> History:
        return self.source.parts.find(_HISTORY, History) or History()

    def _keep(self, history: History) -> None:
        self.source.parts.put(_HISTORY, history)
        tracks, state = list(history.tracks.values()), self.state
        acute = any(alarm.kind == "acute_change" for alarm in self.source.alarms.open.values())
        state.lookout = None if acute else post_lookout(tracks, self.source.windows.names)
        state.frozen_for = next((track.name for track in tracks if track.is_frozen), None)
        state.urgency = _urgency(history)
        warmup = self._settings.windows.warmup
        learned = (warmup if track.level.baseline else len(track.level.log) for track in tracks)
        state.days_learned = max(learned, default=None)

    def _enrol(self, history: History, day: Day) -> None:
        """Give each feature its role, once a reading has shown what it holds."""
        settings, numeric = self._settings, self.source.windows.state.catalog.numeric
        if history.forget_other_roles(settings):
            self.state.lookout = None
        for name in day.cells:
            if name in settings.context:
                if name not in history.activities:
                    history.activities[name], history.gaps[name] = Activity(), Gaps()
            elif name in numeric and name in settings.covariates:
                if name not in history.covariates:
                    history.covariates[name] = Series(keep=84)
            elif name in numeric and is_judged(name, settings):
                if name not in history.tracks:
                    history.tracks[name], history.gaps[name] = Track(name), Gaps()
                history.tracks[name] = history.tracks[name].identify(day)

    def _learn_rest(self, history: History, day: Day) -> None:
        for name, activity in history.activities.items():
            texts = self.source.windows.categories.get(name, {})
            activity.note_categories(day.cells[name], texts)
            effort = activity.effort(day.minute, day.cells[name], texts)
            if activity.learn(day.number, effort, day.minute):
                # Rest now means something else, so levels at rest do too.
                for track in list(history.tracks.values()):
                    if not (track.is_spot or track.is_frozen):
                        history.tracks[track.name] = track.afresh().identify(day)
                self.state.lookout = None
            day.resting &= ~activity.exerting(effort)

    def _day(self, history: History, pane: Pane, rows: Rows, leeway: float = 1) -> Day:
        day = Day(pane.number, pane.start, rows)
        for name, activity in history.activities.items():
            texts = self.source.windows.categories.get(name, {})
            effort = activity.effort(day.minute, day.cells[name], texts)
            day.resting &= ~activity.exerting(effort, leeway)
        return day

    def _hourly_means(
        self, history: History, pane: Pane, rows: Rows, names: list[str]
    ) -> dict[str, Floats]:
        """At rest or, in an hour that had none, at light activity."""
        days = self._day(history, pane, rows), self._day(history, pane, rows, _LIGHT_ACTIVITY)
        means = {}
        for name in names:
            at_rest, at_ease = (history.tracks[name].measure(day).hours[MEAN] for day in days)
            means[name] = np.where(np.isnan(at_rest), at_ease, at_rest)
        return means

    def _look_for_surge(self, means: dict[str, Floats], hour: int, episodes: Episodes) -> bool:
        if not (lookout := self.state.lookout):
            return False
        bar = surge_bar(self._settings.alert_budget)
        surge = lookout.surge([means[name] for name in lookout.names], hour, bar)
        if surge:
            episodes.surged(surge, bar)
        return surge is not None


def _urgency(history: History) -> Urgency:
    """A change needs two days, and each must lie half a minimum effect from the baseline."""
    effects = max((series.strayed for series in history.judged_series()), default=0)
    return Urgency.LIKELY if effects >= 1 else Urgency.POSSIBLE if effects >= 0.5 else Urgency.CALM


def _provisional(track: Track, day: Day) -> Status:
    baseline = track.level.baseline
    if track.level.hold or track.spread.hold:
        return "drifted"
    if not baseline:
        return "warming_up"
    measure = track.measure(day)
    if track.fault_streak > 0:
        return "data_quality"
    if math.isnan(measure.level):
        return "too_few"
    unusual = abs(measure.level - baseline.level) >= max(
        _UNUSUAL_Z * baseline.sd, baseline.prior.min_rise
    )
    return "trending" if unusual or track.level.unclear_days else "stable"
