"""The judge of the model on one wearable."""

import msgspec

from driftward.config.wearable import WearableSettings
from driftward.events.rows import Rows
from driftward.monitors.judge import Judge, Source
from driftward.monitors.model.calibration import (
    CALIBRATION,
    REFERENCE_WEEKS,
    WINDOWS,
    follow_calibration,
)
from driftward.monitors.model.output import PREDICTION, STATISTICS, DayOutput, Output
from driftward.monitors.model.prediction import Episode, follow_output
from driftward.monitors.model.reliability import Tally, tally
from driftward.monitors.wearable.budget import level_bars
from driftward.monitors.wearable.series import Learning
from driftward.records.drift import Status
from driftward.records.model import ScoreLevel
from driftward.times import DAY, WEEK, to_datetime
from driftward.windows.panes import Pane

LONGEST_LABEL_DELAY = 13 * WEEK

_HISTORY = "model/history"
_PREDICTION_SHARE, _CALIBRATION_SHARE = 0.05, 0.02  # of the alert budget
_WEEKS_RECOUNTED = 4  # a label may be sent some time after it became known


class ModelState(msgspec.Struct, array_like=True):
    has_output: bool = False


class History(msgspec.Struct, array_like=True):
    output: Output = msgspec.field(default_factory=Output)
    episode: Episode | None = None
    weeks: list[Tally] = []  # the reference's, then the latest
    first_monday: int = 0  # earlier labels are about a model that a review has put behind us
    next_monday: int = 0  # the first week that has not been judged


class ModelJudge(Judge[ModelState]):
    """Sits after the judges of the inputs, whose verdicts it reads. Idle until a score comes."""

    name = "model"
    state_type = ModelState

    def __init__(self, source: Source, settings: WearableSettings) -> None:
        super().__init__(source)
        self._settings = settings

    @property
    def has_output(self) -> bool:
        return self.state.has_output

    def glance(self, pane: Pane, fresh: Rows) -> None:
        if not self.state.has_output and ("score" in fresh.fields or "flagged" in fresh.fields):
            self.state.has_output = Output().measure(pane.number, fresh) is not None

    def amend(self, pane: Pane) -> None:
        if self.state.has_output:
            history = self._history()
            if day := self._measure(history.output, pane):
                history.output.amend(day)
                self.source.parts.put(_HISTORY, history)

    def close(self, pane: Pane) -> None:
        if self.state.has_output:
            history = self._history()
            self._judge_output(history, pane)
            self._judge_calibration(history, pane)
            self.source.parts.put(_HISTORY, history)

    def reviewed(self, rule: str, new_normal: bool) -> None:
        if rule not in (PREDICTION, CALIBRATION):
            return
        history = self._history()
        if rule == PREDICTION:
            history.output.release(new_normal)
            history.episode = None
        elif new_normal:
            history.first_monday, history.weeks = history.next_monday, []
        self.source.parts.put(_HISTORY, history)

    def _history(self) -> History:
        return self.source.parts.find(_HISTORY, History) or History()

    def _context(self) -> str:
        numeric = self.source.windows.state.catalog.numeric
        return next((name for name in self._settings.context if name in numeric), "")

    def _measure(self, output: Output, pane: Pane) -> DayOutput | None:
        return output.measure(pane.number, self.source.windows.rows(pane), self._context())

    def _judge_output(self, history: History, pane: Pane) -> None:
        source, output = self.source, history.output
        day = self._measure(output, pane)
        if day is None:
            return
        status: Status = "stable" if output.is_ready else "warming_up"
        bars = level_bars(self._settings.alert_budget * _PREDICTION_SHARE, len(STATISTICS), None)
        output.observe(day, bars, Learning.of(self._settings))
        if any(series.hold for series in output.series.values()):
            history.episode = history.episode or Episode()
            status = follow_output(source, pane, output, history.episode, self._context())
        else:
            history.episode = None
            source.alarms.resolve(PREDICTION, pane.end, "The model's output is as it was before.")
        figures = day.scores, day.mean_score, day.flag_rate, status
        source.emit(ScoreLevel(to_datetime(pane.start), source.monitor.name, source.id, *figures))

    def _judge_calibration(self, history: History, pane: Pane) -> None:
        """Once a week, if that week brought labels."""
        source, running = self.source, self.source.windows.calendar.week_of(pane.end).number
        unjudged = history.next_monday or running
        history.next_monday = running
        if running == unjudged:
            return
        first = max(min(unjudged, running - 7 * _WEEKS_RECOUNTED), history.first_monday)
        earlier = {week.monday: week for week in history.weeks}
        recounted = self._recount(first, running)
        weeks = [week for week in history.weeks if week.monday < first] + recounted
        has_news = False
        for week in recounted:
            if (old := earlier.get(week.monday)) and week.has_labels_of(old):
                week.status = old.status
            else:
                has_news = True
        if has_news:
            budget = self._settings.alert_budget * _CALIBRATION_SHARE
            weeks[-1].status = follow_calibration(source.alarms, weeks, pane.end, budget)
            for week in recounted:
                source.emit(week.record(source.monitor.name, source.id))
        del weeks[REFERENCE_WEEKS : -max(WINDOWS)]
        history.weeks = weeks

    def _recount(self, first_monday: int, end_monday: int) -> list[Tally]:
        midnight = self.source.windows.calendar.midnight
        since, until = midnight(first_monday) - LONGEST_LABEL_DELAY, midnight(end_monday)
        graded, weeks = self.source.graded(since, until - 1), []
        for monday in range(first_monday, end_monday, 7) if len(graded) else ():
            own = (graded.known >= midnight(monday)) & (graded.known < midnight(monday + 7))
            if week := tally(monday, graded.score[own], graded.label[own], graded.time[own] // DAY):
                weeks.append(week)
        return weeks
