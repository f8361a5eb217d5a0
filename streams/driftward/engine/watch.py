"""The engine's watch over one source: its events through the gate, the panes and the judges."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from driftward import limits
from driftward.alarms.book import AlarmBook
from driftward.arrays import Ints
from driftward.engine import reporting
from driftward.engine.blueprint import Blueprint
from driftward.engine.cases import cases_of
from driftward.engine.changes import Changes, Retraction
from driftward.engine.head import STATE_FORMAT, Head, read_head
from driftward.events.refusals import Reason, Refusal
from driftward.events.rows import Rows, concatenate
from driftward.monitors.judge import Source, Urgency
from driftward.monitors.ledger import Ledger
from driftward.records.cases import Prediction, Scan
from driftward.records.drift import CohortChange, Status, WeeklyDrift
from driftward.times import WEEK, to_date, to_datetime
from driftward.windows.calendar import Span, split_by
from driftward.windows.gate import Admission, Gate
from driftward.windows.panes import Pane
from driftward.windows.parts import Parts
from driftward.windows.source_windows import SourceWindows, WindowsState
from driftward.windows.weeks import graver

_LONGEST_WAIT_FOR_A_REFERENCE = 26 * WEEK


class Outcome(NamedTuple):
    """What became of the rows that did not count."""

    refusals: list[Refusal]
    repeats: int
    wrong_clock: Rows  # given up during this call, though perhaps offered in an earlier one


class Watch:
    def __init__(
        self, blueprint: Blueprint, source_id: str, parts: Parts, changes: Changes, ledger: Ledger
    ) -> None:
        self._blueprint, self._changes = blueprint, changes
        self._head = head = read_head(parts) or Head(
            STATE_FORMAT, WindowsState(blueprint.new_catalog())
        )
        monitor, calendar, emit = blueprint.monitor, blueprint.calendar, changes.records.append

        # Nothing here refers back to the watch, so its state is freed the moment it is dropped.
        def on_baseline(reason: str) -> None:
            emit(reporting.baseline_row(monitor.name, source_id, head.windows, calendar, reason))

        def cohort() -> dict[str, str]:
            return head.windows.pane_cohort.fields

        file = blueprint.file_tables(head.windows.catalog)
        self._windows = windows = SourceWindows(
            monitor.settings, calendar, head.windows, parts, file, on_baseline
        )
        alarms = AlarmBook(monitor.name, source_id, head.alarms, emit, cohort)
        self.source = Source(monitor, source_id, windows, alarms, parts, emit, ledger)
        self.judges = blueprint.judges(self.source)

    @property
    def gate(self) -> Gate:
        return self._head.gate

    @property
    def open_pane(self) -> Pane | None:
        return self._head.windows.open

    @property
    def urgency(self) -> Urgency:
        least = Urgency.POSSIBLE if self.source.alarms.open else Urgency.CALM
        return max([least, *(judge.urgency for judge in self.judges)])

    def would_close(self, time: float, events: int) -> bool:
        """Whether so many more events, up to this time, would end the open pane."""
        pane, count = self.open_pane, self._blueprint.pane_count
        if count:
            return events + (len(pane.log) if pane else 0) >= count
        return pane is not None and time >= pane.end

    def absorb(self, rows: Rows) -> Outcome:
        self.hear_reviews()
        rows = self._blueprint.respelled(rows)
        catalog, gate = self._head.windows.catalog, self._head.gate
        refusals: list[Refusal] = []
        wrong_clock, repeats = [], gate.repeats
        # A pane by count is sealed as soon as it is full.
        recall = None if self._blueprint.pane_count else self._windows.rows_since
        for run in catalog.runs(rows):
            piece, positions = rows[run], np.arange(run.start, run.stop)
            if misfits := catalog.learn(piece):
                refusals += (each._replace(position=run.start + each.position) for each in misfits)
                fitting = np.setdiff1d(np.arange(len(piece)), [each.position for each in misfits])
                piece, positions = catalog.fitted(piece[fitting]), positions[fitting]
            if not len(piece):
                continue
            bounds = self._blueprint.lateness, catalog.most_events_a_day
            admission = gate.admit(piece.aligned(catalog.names), *bounds, self.source.parts, recall)
            self._place(admission.accepted)
            refusals += self._turned_away(admission, positions)
            if admission.wrong_clock:
                self._retract(admission.wrong_clock)
                wrong_clock.append(admission.wrong_clock)
        return Outcome(refusals, gate.repeats - repeats, concatenate(wrong_clock))

    def hear_reviews(self) -> None:
        reviews, self._head.reviews = self._head.reviews, []
        for rule, new_normal in reviews:
            if new_normal:
                self._windows.rebase()
            for judge in self.judges:
                judge.reviewed(rule, new_normal)

    def report(self) -> None:
        """Emit the rows of every week that changed, the running one included. Closes nothing."""
        windows, pane, gate = self._windows, self.open_pane, self._head.gate
        preview: dict[str, Status] = {}
        for judge in self.judges if pane else ():
            for name, status in judge.preview(pane).items():  # type: ignore[arg-type]
                preview[name] = graver(preview.get(name, status), status)
        running = pane.weeks if pane else []
        weeks = {
            monday: windows.state.weeks[monday] for monday in windows.stale_weeks.union(running)
        }
        held, held_week = reporting.provisional_rows(gate), None
        if held:
            span = windows.calendar.week_of(int(held.time[0]))
            held_week = windows.state.weeks.get(span.number) or windows.new_week(span, held)
            weeks[span.number] = held_week
            self.source.ledger.record(cases_of(self.source, held))
        for monday, week in weeks.items():
            verdicts = preview if monday in running else {}
            reporting.report_week(self.source, week, verdicts, held if week is held_week else None)
        if held_week and held_week.monday not in windows.state.weeks:
            held_week.drop(self.source.parts)
        windows.stale_weeks.clear()
        reporting.report_status(self.source, gate, self.judges)

    def flush(self) -> dict[str, bytes | None]:
        parts, self._head.format = self.source.parts, STATE_FORMAT
        parts.put("head", self._head)
        for judge in self.judges:
            parts.put(judge.name, judge.state)
        return parts.flush()

    def _turned_away(self, admission: Admission, positions: Ints) -> Iterator[Refusal]:
        too_late = f"older than the allowed lateness of {self.source.monitor.settings.lateness}"
        too_many = f"a source may have {limits.CELLS_PER_DAY} readings in a day, gaps included"
        for position in positions[admission.late].tolist():
            yield Refusal(position, Reason.TOO_LATE, too_late)
        for position in positions[admission.excess].tolist():
            yield Refusal(position, Reason.OVER_LIMIT, too_many)

    def _place(self, rows: Rows) -> None:
        by_count = self._blueprint.pane_count
        for run in self._runs_by_count(rows, by_count) if by_count else self._runs_by_time(rows):
            pane = self.open_pane
            assert pane is not None
            self.source.ledger.record(cases_of(self.source, run))
            if not by_count and run.time.min() < pane.start:
                is_late = run.time < pane.start
                for span, late in split_by(run[is_late], self._pane_of):
                    self._windows.append_late(span, late)
                run = run[~is_late]
            if len(run):
                self._windows.append(pane, run)
                for judge in self.judges:
                    judge.glance(pane, run)

    def _runs_by_time(self, rows: Rows) -> Iterator[Rows]:
        """Each run leaves the clock within one pane, which is open while the run is placed."""
        clock, start = np.maximum.accumulate(rows.time), 0
        while start < len(rows):
            time, pane = int(rows.time[start]), self.open_pane
            if pane is None or time >= pane.end:
                if pane:
                    self._close(pane, time)
                pane = self._windows.open_pane(self._pane_of(time), rows[start : start + 1])
            end = int(clock.searchsorted(pane.end))
            yield rows[start:end]
            start = end

    def _runs_by_count(self, rows: Rows, count: int) -> Iterator[Rows]:
        state, start = self._head.windows, 0
        while start < len(rows):
            first = rows[start : start + 1]
            span = Span(state.panes_opened, int(first.time[0]), int(first.time[0]))
            pane = state.open or self._windows.open_pane(span, first)
            end = start + count - len(pane.log)
            yield rows[start:end]
            start, pane.end = end, state.now
            if len(pane.log) == count:
                self._close(pane, state.now)

    def _close(self, pane: Pane, now: int) -> None:
        windows = self._windows
        windows.state.now = pane.end
        windows.stale_weeks.update(pane.weeks)
        for amended in windows.take_amendments():
            for judge in self.judges:
                judge.amend(amended)
        windows.close(pane)
        self._report_cohort(pane)
        for judge in self.judges:
            judge.close(pane)
        for sealed in windows.sealable(now):
            for judge in self.judges:
                judge.seal(sealed)
            windows.seal(sealed)
        windows.roll_reference(next(filter(None, (j.freeze_reason for j in self.judges)), None))
        self._finish_weeks(now)

    def _finish_weeks(self, now: int) -> None:
        windows = self._windows
        windows.state.now = now
        unsealed = {monday for pane in windows.unsealed() for monday in pane.weeks}
        for week in list(windows.state.weeks.values()):
            waits = self._blueprint.lateness
            if week.reference_version is None:
                waits = max(waits, _LONGEST_WAIT_FOR_A_REFERENCE)
            if week.end <= now - waits and week.monday not in unsealed:
                reporting.report_week(self.source, week, {})
                windows.stale_weeks.discard(week.monday)
                windows.state.weeks.pop(week.monday).drop(self.source.parts)

    def _retract(self, rows: Rows) -> None:
        """Take back what `report` showed of events whose clock turned out to be wrong."""
        source, retract = self.source, self._changes.retractions.append
        own = {"monitor": source.monitor.name, "source_id": source.id}
        for time in rows.time.tolist():
            monday = self._windows.calendar.week_of(time).number
            retract(Retraction(WeeklyDrift, own | {"week": to_date(monday)}))
            cases = Scan if source.monitor.settings.kind == "scan" else Prediction
            retract(Retraction(cases, own | {"time": to_datetime(time)}))
            if monday in self._windows.state.weeks:
                self._windows.stale_weeks.add(monday)

    def _report_cohort(self, pane: Pane) -> None:
        source, cohort = self.source, self._head.windows.cohort
        if cohort.text != self._head.reported_cohort:
            self._head.reported_cohort = cohort.text
            since = to_datetime(pane.start)
            source.emit(CohortChange(source.monitor.name, source.id, since, cohort.fields))

    def _pane_of(self, time: int) -> Span:
        return self._blueprint.calendar.pane_of(time, self._blueprint.pane_length)
