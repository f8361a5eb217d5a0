"""One source's panes as they open, close, seal and retire, and the windows made of them."""

from bisect import insort
from collections.abc import Callable, Iterable, Iterator
from functools import partial, reduce
from operator import attrgetter

import msgspec

from driftward.config.common import micros
from driftward.config.deployment import AnyMonitorSettings
from driftward.events.rows import Rows, concatenate
from driftward.records.drift import Status
from driftward.stats.contrast import Contrast, contrast
from driftward.stats.tables import Tables, add, tabulate, thin
from driftward.times import NEVER
from driftward.windows.calendar import Calendar, Span, split_by
from driftward.windows.catalog import Catalog
from driftward.windows.cohorts import LatestCohort
from driftward.windows.panes import Pane, Window, tables_name
from driftward.windows.parts import Parts
from driftward.windows.reference import FileTables, ReferenceState, ReferenceWindow
from driftward.windows.rowlog import RowLog
from driftward.windows.weeks import Week


class WindowsState(msgspec.Struct):
    catalog: Catalog
    now: int = NEVER
    open: Pane | None = None
    closed: list[Pane] = []  # until they retire: sealed, and out of the current window
    panes_opened: int = 0
    current: Window = msgspec.field(default_factory=lambda: Window("current"))
    reference: ReferenceState = msgspec.field(default_factory=ReferenceState)
    weeks: dict[int, Week] = {}
    cohort: LatestCohort = LatestCohort()
    pane_cohort: LatestCohort = LatestCohort()  # as of the last pane's edge; alarms carry it


class SourceWindows:
    def __init__(
        self,
        settings: AnyMonitorSettings,
        calendar: Calendar,
        state: WindowsState,
        parts: Parts,
        file: FileTables | None,
        on_baseline: Callable[[str], None],
    ) -> None:
        self.calendar, self.state, self._parts = calendar, state, parts
        self._sizes = settings.windows
        self._learns = settings.kind == "wearable"  # A scan monitor's judge fixes its reference.
        self._lateness = micros(settings.lateness)
        self.stale_weeks: set[int] = set()
        on_change = partial(_reference_changed, state.weeks, self.stale_weeks, parts, on_baseline)
        self.reference = ReferenceWindow(state.reference, parts, file, on_change)

    # What judges use

    @property
    def names(self) -> tuple[str, ...]:
        """The source's features, in the order of every table and every pane's rows."""
        return self.state.catalog.names

    @property
    def categories(self) -> dict[str, dict[float, str]]:
        return self.state.catalog.categories

    @property
    def current(self) -> Tables:
        return self.state.current.total(self._parts)

    def contrast(self) -> Contrast:
        """The current window against the reference."""
        return contrast(self.reference.tables, self.current)

    def rows(self, pane: Pane) -> Rows:
        """An unsealed pane's events, in their order of arrival."""
        return pane.log.read(self._parts).aligned(self.names)

    def last_rows(self, pane: Pane, count: int) -> Rows:
        return pane.log.read_last(self._parts, count).aligned(self.names)

    def mark(self, pane: Pane, feature: str, status: Status) -> None:
        """Give a verdict. A week shows the gravest of its panes'."""
        for monday in pane.weeks:
            if week := self.state.weeks.get(monday):
                week.mark(feature, status)
                self.stale_weeks.add(monday)

    def fix_reference(self, rows: Rows, reason: str) -> None:
        self.reference.fix(tabulate(rows.aligned(self.names).values), reason)

    # What the engine drives

    def rows_since(self, time: int) -> Rows:
        """At least the unsealed events from this time on."""
        panes = (pane for pane in self.unsealed() if pane.end > time)
        return concatenate([pane.log.read(self._parts, time) for pane in panes])

    def open_pane(self, span: Span, first: Rows) -> Pane:
        state = self.state
        state.now = max(state.now, int(first.time[0]))
        state.pane_cohort = state.cohort.after(first)
        state.open = pane = self._new_pane(span)
        state.panes_opened += 1
        self.reference.follow_file()
        return pane

    def append(self, pane: Pane, rows: Rows) -> None:
        state = self.state
        state.now = max(state.now, int(rows.time.max()))
        for span, own in split_by(rows, self.calendar.week_of):
            week = state.weeks.get(span.number)
            if week is None:
                week = state.weeks[span.number] = self.new_week(span, own)
                self.stale_weeks.update(state.weeks)  # The others may be partial no more.
            week.cohort = week.cohort.after(own)
            self.stale_weeks.add(span.number)
            if span.number not in pane.weeks:
                insort(pane.weeks, span.number)
        state.cohort = state.cohort.after(rows)
        pane.log.append(self._parts, self._without_unused_texts(rows))

    def append_late(self, span: Span, rows: Rows) -> None:
        pane = next((pane for pane in self.state.closed if pane.number == span.number), None)
        if pane is None:
            pane = self._new_pane(span)
            insort(self.state.closed, pane, key=attrgetter("number"))
        pane.amended = True
        self.append(pane, rows)
        self._forget_closed_sums(pane)

    def new_week(self, span: Span, rows: Rows) -> Week:
        week = Week(span.number, span.end, LatestCohort(self.state.pane_cohort.text).after(rows))
        if self.reference.ready:
            week.pin(self.reference, self._parts)
        return week

    def take_amendments(self) -> list[Pane]:
        """Bring the closed panes that got late rows up to date, and say which they are."""
        amended = [pane for pane in self.state.closed if pane.amended]
        for pane in amended:
            pane.amended = False
            self.retabulate(pane)
        return amended

    def retabulate(self, pane: Pane) -> None:
        tables = tabulate(self.rows(pane).values)
        if self._parts.find(tables_name(pane.number), Tables) is not None:
            self._replace_tables(pane, tables)
            return
        self._parts.put(tables_name(pane.number), tables)
        reference, current = self.reference, self.state.current
        if self._learns and not reference.ready:
            reference.learn(pane)
            if len(reference.panes) >= self._sizes.warmup:
                reference.publish("learned from the first panes")
        elif self._learns:
            current.enter(self._parts, pane.number)
            for number in current.members[: -self._sizes.current]:
                current.leave(self._parts, number)

    def close(self, pane: Pane) -> None:
        self.state.open, self.state.pane_cohort = None, self.state.cohort
        self.state.closed.append(pane)
        self.retabulate(pane)
        for monday, tables in self._tables_by_week(pane):
            self.state.weeks[monday].take_closed(tables, self._parts)

    def sealable(self, now: int) -> list[Pane]:
        # A late event joins the open pane of a count, so a full one has nothing to wait for.
        before = now + 1 if isinstance(self._sizes.pane, int) else now - self._lateness
        return [pane for pane in self.state.closed if not pane.sealed and pane.end <= before]

    def seal(self, pane: Pane) -> None:
        for monday, tables in self._tables_by_week(pane):
            self.state.weeks[monday].take_sealed(thin(tables), self._parts)
        tables = self._parts.get(tables_name(pane.number), Tables)
        if (thinned := thin(tables)) is not tables:
            self._replace_tables(pane, thinned)
            self._forget_closed_sums(pane)
            self.stale_weeks.update(pane.weeks)
        pane.log.expire(self._parts)
        pane.sealed = True

    def roll_reference(self, freeze_reason: str | None) -> None:
        """Retire the panes that are sealed and no longer current: into the reference, if sound."""
        reference, closed = self.reference, self.state.closed
        reference.set_frozen(freeze_reason)
        before = list(reference.panes)
        for pane in list(closed):
            # A change begins before it is noticed, so no pane still at hand can be trusted.
            pane.learnable &= not freeze_reason
            if not pane.sealed or pane.number in self.state.current.members:
                continue
            closed.remove(pane)
            if pane.number in reference.panes:
                continue
            if pane.learnable and self._learns and reference.state.origin == "learned":
                reference.learn(pane)
            else:
                self._parts.drop(tables_name(pane.number))
        reference.trim(self._sizes.reference, {pane.number for pane in closed})
        if reference.ready and reference.panes != before:
            reference.publish("rolled forward")

    def rebase(self) -> None:
        """Accept a new normal: warm up again, from the latest pane on."""
        if not self._learns:
            return
        state, reference = self.state, self.reference
        reference.trim(0, {pane.number for pane in state.closed})
        latest = [pane for pane in state.closed if pane.number in state.current.members[-1:]]
        state.current.members.clear()
        for pane in state.closed:
            pane.learnable = False
        for pane in latest:
            reference.learn(pane)
        reference.state.origin, reference.state.frozen = "learned", False
        reference.publish("a review accepted the new normal")
        reference.state.ready = False

    def week_tables(self, week: Week) -> Tables:
        closed = (pane for pane in self.state.closed if not pane.sealed)
        total = week.closed(self._tables_in(week, closed), self._parts)
        return reduce(add, self._tables_in(week, filter(None, [self.state.open])), total)

    def unsealed(self) -> list[Pane]:
        panes = [pane for pane in self.state.closed if not pane.sealed]
        return [*panes, self.state.open] if self.state.open else panes

    def _tables_in(self, week: Week, panes: Iterable[Pane]) -> Iterator[Tables]:
        for pane in panes:
            if week.monday in pane.weeks:
                yield from (own for at, own in self._tables_by_week(pane) if at == week.monday)

    def _forget_closed_sums(self, pane: Pane) -> None:
        for monday in pane.weeks:
            self.state.weeks[monday].forget_closed(self._parts)

    def _tables_by_week(self, pane: Pane) -> Iterator[tuple[int, Tables]]:
        if len(pane.weeks) == 1 and not pane.amended and pane is not self.state.open:
            yield pane.weeks[0], self._parts.get(tables_name(pane.number), Tables)
        else:
            for span, rows in split_by(self.rows(pane), self.calendar.week_of):
                yield span.number, tabulate(rows.values)

    def _replace_tables(self, pane: Pane, tables: Tables) -> None:
        windows = self.state.current, self.reference.state.window
        holders = [window for window in windows if pane.number in window.members]
        for window in holders:
            window.leave(self._parts, pane.number)
        self._parts.put(tables_name(pane.number), tables)
        for window in holders:
            window.enter(self._parts, pane.number)

    def _without_unused_texts(self, rows: Rows) -> Rows:
        unused = ("cohort", "id") if self._learns else ("cohort",)
        fields = {name: column for name, column in rows.fields.items() if name not in unused}
        return Rows(rows.time, rows.names, rows.values, {}, fields)

    @staticmethod
    def _new_pane(span: Span) -> Pane:
        return Pane(*span, RowLog(f"pane/{span.number}"))


def _reference_changed(
    weeks: dict[int, Week],
    stale_weeks: set[int],
    parts: Parts,
    on_baseline: Callable[[str], None],
    reference: ReferenceWindow,
    reason: str,
) -> None:
    for week in weeks.values():
        from_old_file = week.uses_file and reference.state.origin == "file"
        if week.reference_version is None or from_old_file:
            week.pin(reference, parts)
            stale_weeks.add(week.monday)
    on_baseline(reason)
