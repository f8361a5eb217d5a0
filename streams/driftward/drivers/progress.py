"""Why nothing has fired yet, in words: for `status`, `replay` and the worker's log."""

from collections.abc import Iterator

from driftward.store.status import MonitorStatus


def warmup_lines(status: MonitorStatus) -> Iterator[str]:
    for source in status.nearest_to_ready:
        progress = f"{source.warmup_done} of {source.warmup_needed} {source.warmup_unit}"
        yield f"{status.monitor} {source.source_id}: warming up, {progress}"
    if more := status.warming_up - len(status.nearest_to_ready):
        yield f"{status.monitor}: {more:,} more are warming up"
    if status.warming_up and not status.by_count:
        yield (
            "No drift alarm can fire during warm-up. For a first try, `--preset quick` judges by "
            "count instead (on a new database, or after `driftward reset`)."
        )
    if status.unconfirmed:
        yield (
            f"{status.monitor}: {status.unconfirmed:,} source(s) have an event that jumped ahead "
            "in time, and waits for a second one to confirm it"
        )
