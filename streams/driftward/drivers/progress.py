"""Why nothing has fired yet, in words: for `status`, `replay` and the worker's log."""

from collections.abc import Iterator

from driftward.store.status import MonitorStatus

_UNITS_OF_TIME = ("days", "weeks", "panes")


def warmup_lines(status: MonitorStatus, *, name_sources: bool = True) -> Iterator[str]:
    shown = status.nearest_to_ready if name_sources else status.nearest_to_ready[:1]
    for source in shown:
        progress = f"{source.warmup_done} of {source.warmup_needed} {source.warmup_unit}"
        name = source.source_id if name_sources else "source nearest to ready"
        yield f"{status.monitor} {name}: warming up, {progress}"
    if more := status.warming_up - len(shown):
        yield f"{status.monitor}: {more:,} more are warming up"
    if status.learns_by_time and any(source.warmup_unit in _UNITS_OF_TIME for source in shown):
        yield (
            "No drift alarm can fire during warm-up. For a first try, `--preset quick` judges by "
            "count instead (on a new database, or after `driftward reset`)."
        )
    if status.unconfirmed:
        yield (
            f"{status.monitor}: {status.unconfirmed:,} source(s) have an event that jumped ahead "
            "in time, and waits for a second one to confirm it"
        )
