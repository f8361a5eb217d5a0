"""Reading small files of our own making, in a form that is easy to assert on."""

import math
from pathlib import Path
from types import SimpleNamespace

from driftward.cells import ABSENT
from driftward.config.deployment import Config
from driftward.files.options import ReadOptions
from driftward.files.recording import open_recording
from driftward.times import to_datetime


def write(content, name="data.csv"):
    """A file in the working folder, which the suite keeps apart from the checkout."""
    path = Path(name)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def events_of(source, rows):
    """Each of the rows as (source, ISO time, {feature or field: value})."""
    for at in range(len(rows)):
        cells = dict(zip(rows.names, rows.values[:, at].tolist(), strict=True))
        values = {
            name: None if math.isnan(cell) else rows.texts.get(cell, cell)
            for name, cell in cells.items()
            if cell != ABSENT
        }
        for name, column in rows.fields.items():
            (field,) = column[at : at + 1].tolist()
            first = field[0] if isinstance(field, list) else field
            if first is not None and first == first:
                values[name] = field
        yield source, to_datetime(int(rows.time[at])).isoformat().removesuffix("+00:00"), values


def read(*files, config=None, **options):
    """Paths, or the contents of files, as `replay` and `send` see them."""
    paths = [
        file if isinstance(file, Path) else write(file, f"data{at}")
        for at, file in enumerate(files)
    ]
    with open_recording(paths, config or Config(), ReadOptions(**options)) as recording:
        pieces = list(recording.events())
        return SimpleNamespace(
            events=[event for _, source, rows in pieces for event in events_of(source, rows)],
            monitors={monitor for monitor, _, _ in pieces},
            labels=list(recording.labels()),
            roles=recording.sheets[0][1].roles if recording.sheets else {},
            tally=recording.tallies[0],
            without_context=recording.without_context(),
        )


def column(result, name):
    return [values.get(name, "absent") for _, _, values in result.events]


def times(result):
    return [time for _, time, _ in result.events]
