"""A source's rows in `weekly_drift`, `baselines` and `sources`."""

from collections.abc import Sequence
from typing import Any

from driftward.events.rows import Rows
from driftward.monitors.judge import Judge, Source, Warmup
from driftward.monitors.roles import JUDGED_FEATURES, is_judged
from driftward.records.drift import Baseline, SourceStatus, Status
from driftward.stats.tables import add, tabulate
from driftward.times import DAY, NEVER, to_date, to_datetime
from driftward.windows.calendar import Calendar
from driftward.windows.gate import Gate
from driftward.windows.source_windows import WindowsState
from driftward.windows.weeks import Week, graver, weekly_rows

# Nearer than this, an unconfirmed jump is more likely a gap in the data than a wrong clock.
_LIKELY_GAP = 300 * DAY


def provisional_rows(gate: Gate) -> Rows | None:
    """The held event, if the tables should show it while it waits."""
    held = gate.held
    if held and (gate.clock == NEVER or held.time[0] - gate.clock < _LIKELY_GAP):
        return held
    return None


def report_week(
    source: Source, week: Week, preview: dict[str, Status], held: Rows | None = None
) -> None:
    windows, settings = source.windows, source.monitor.settings
    tables = windows.week_tables(week)
    if held:
        tables = add(tables, tabulate(held.aligned(windows.names).values))
    unjudged: Status = "too_few" if windows.reference.ready else "warming_up"
    verdicts = {
        name: week.verdicts.get(name, unjudged if is_judged(name, settings) else "context")
        for name in windows.names
    }
    verdicts |= {
        name: graver(verdicts[name], preview[name]) for name in preview if name in verdicts
    }
    reference = week.reference(windows.reference, source.parts)
    partial = week.end > windows.state.now
    for row in weekly_rows(
        source.monitor.name, source.id, week, windows.names, tables, reference, verdicts, partial
    ):
        source.emit(row)


def baseline_row(
    monitor: str, source_id: str, windows: WindowsState, calendar: Calendar, reason: str
) -> Baseline:
    state = windows.reference
    first_day = last_day = None
    if state.origin == "learned" and (starts := state.starts.values()):
        first_day, last_day = (to_date(calendar.day_of(end(starts))) for end in (min, max))
    return Baseline(
        monitor=monitor,
        source_id=source_id,
        version=state.version,
        time=to_datetime(windows.now),
        reason=reason,
        frozen=state.frozen,
        first_day=first_day,
        last_day=last_day,
    )


def report_status(source: Source, gate: Gate, judges: Sequence[Judge[Any]]) -> None:
    windows, started = source.windows, gate.clock != NEVER
    warmup = _warmup(source, judges)
    source.emit(
        SourceStatus(
            monitor=source.monitor.name,
            source_id=source.id,
            latest=to_datetime(gate.clock) if started else None,
            week=to_date(windows.calendar.week_of(gate.clock).number) if started else None,
            events=gate.events,
            repeats=gate.repeats,
            unconfirmed=to_datetime(int(gate.held.time[0])) if gate.held else None,
            warmup_done=min(warmup.done, warmup.needed),
            warmup_needed=warmup.needed,
            warmup_unit=warmup.unit,
            cohort=windows.state.cohort.fields,
        )
    )


def _warmup(source: Source, judges: Sequence[Judge[Any]]) -> Warmup:
    if own := next((own for judge in judges if (own := judge.warmup)), None):
        return own
    if _sends_only_context(source, judges):  # Nothing of it is judged, so it is never ready.
        return Warmup(0, 1, JUDGED_FEATURES)
    return _panes_gathered(source)


def _sends_only_context(source: Source, judges: Sequence[Judge[Any]]) -> bool:
    windows, settings = source.windows, source.monitor.settings
    if not windows.state.panes_opened or any(is_judged(name, settings) for name in windows.names):
        return False
    return not any(judge.has_output for judge in judges)


def _panes_gathered(source: Source) -> Warmup:
    sizes, windows = source.monitor.settings.windows, source.windows
    done = sizes.warmup if windows.reference.ready else len(windows.reference.panes)
    if isinstance(sizes.pane, int):
        filling = len(windows.state.open.log) if windows.state.open else 0
        return Warmup(done * sizes.pane + filling, sizes.warmup * sizes.pane, "readings")
    return Warmup(done, sizes.warmup, {"1d": "days", "1w": "weeks"}.get(sizes.pane, "panes"))
