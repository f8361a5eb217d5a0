"""From the time on the wall to UTC, through the hour that repeats when clocks go back."""

from driftward.files.workspace import Workspace, literal
from driftward.times import HOUR, MINUTE

_SLOT = 15 * MINUTE  # no zone changes its offset at a finer grain
_LONGEST_CHANGE = 3 * HOUR


def in_utc(workspace: Workspace, rows: str, time: str, zone: str) -> str:
    """The same rows, which have `source` and `position`, with a column of times put in UTC.

    Offsets are looked up once for each quarter of an hour, since a lookup for each row is slow.
    """
    if zone == "UTC":
        return rows
    slot = f"{time} - ({time} % {_SLOT} + {_SLOT}) % {_SLOT}"
    offsets = workspace.store(f"""
        SELECT slot, late, if({_offset_at("slot - before", zone)} = before, before, late) AS early
        FROM (
            SELECT slot, {_offset_of("slot", zone)} AS late,
                {_offset_of(f"slot - {_LONGEST_CHANGE}", zone)} AS before
            FROM (SELECT DISTINCT {slot} AS slot FROM {rows} WHERE {time}_local AND {time} NOTNULL)
        )
    """)
    repeated = f"""
        SELECT position, source, {time} AS wall FROM {rows} JOIN {offsets} ON slot = {slot}
        WHERE {time}_local AND early <> late
    """
    again = workspace.store(_second_time_round(repeated))
    offset = (
        f"CASE WHEN NOT {time}_local THEN 0 WHEN again.position ISNULL THEN early ELSE late END"
    )
    return f"""(
        SELECT t.* REPLACE ({time} - {offset} AS {time})
        FROM {rows} AS t LEFT JOIN {offsets} ON slot = {slot}
        LEFT JOIN {again} AS again ON again.position = t.position
    )"""


def _second_time_round(repeated: str) -> str:
    """The rows of a repeated hour that belong to its second pass.

    In a file in order, forwards or backwards, the clock jumps once between the two passes.
    In any other, the second row with the same time is taken for the later one.
    """
    hour = f"PARTITION BY source, wall // {24 * HOUR}"
    return f"""
        SELECT position FROM (
            SELECT *, row_number() OVER (PARTITION BY source, wall ORDER BY position) AS occurrence,
                sign(wall - lag(wall) OVER ({hour} ORDER BY position)) AS step
            FROM ({repeated})
        )
        WINDOW whole AS ({hour}), so_far AS ({hour} ORDER BY position)
        QUALIFY CASE
            WHEN count(*) FILTER (step < 0) OVER whole = 1
                THEN count(*) FILTER (step < 0) OVER so_far = 1
            WHEN count(*) FILTER (step > 0) OVER whole = 1 AND min(step) OVER whole < 0
                THEN count(*) FILTER (step > 0) OVER so_far = 0
            ELSE occurrence > 1
        END
    """


def _offset_of(wall: str, zone: str) -> str:
    """The offset of a time on the wall; of its later pass, if it has two."""
    return f"({wall}) - epoch_us(timezone({literal(zone)}, make_timestamp({wall})))"


def _offset_at(moment: str, zone: str) -> str:
    return f"epoch_us(timezone({literal(zone)}, make_timestamptz({moment}))) - ({moment})"
