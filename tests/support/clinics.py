"""One clinic on the real engine, and scans to give it."""

import itertools
from functools import cache

import numpy as np
import pandas as pd

from driftward.config.scan import ScanSettings
from driftward.engine.core import Engine
from driftward.events.reference import Reference
from driftward.events.rows import Rows
from driftward.monitors.judge import Monitor
from driftward.monitors.ledger import MemoryLedger
from driftward.records.cases import Label
from driftward.records.clinic import WeeklyPerformance
from driftward.simulate.clinic_cases import simulated_populations
from driftward.simulate.clinics import START
from driftward.stats.calibration import cutoff_for
from driftward.times import DAY, WEEK, to_datetime, to_micros

HOME = simulated_populations().home
CUTOFF = cutoff_for(*simulated_populations().validation, 0.9)
RAISED = cutoff_for(*HOME, 0.6)
_ids = itertools.count()


def scans(rng, count, week=1, *, features=0, width=0, cutoff=CUTOFF, cases=HOME, **fields):
    """Ordinary scans spread over a week's working days. The field `truth` has their labels."""
    drawn = cases.draw(rng, count)
    own = {
        "id": np.array([f"s-{next(_ids)}" for _ in range(count)], object),
        "score": drawn.scores,
        "truth": drawn.labels.astype(float),
    }
    if cutoff is not None:
        own["referred"] = (drawn.scores >= cutoff).astype(float)
    if width:
        own["embedding"] = rng.standard_normal((count, width), np.float32)
    own |= {name: np.broadcast_to(np.array(text, object), count) for name, text in fields.items()}
    times = START + (week - 1) * WEEK + np.linspace(0, 5 * DAY, count, dtype=np.int64)
    names = tuple(f"f{number}" for number in range(features))
    return Rows(times, names, rng.normal(size=(features, count)), fields=own)


def chosen_for_grading(rng, rows, share_of_referred, share_of_others):
    shares = np.where(rows.fields["referred"], share_of_referred, share_of_others)
    return rows[rng.random(len(rows)) < shares]


def reference_of(rows):
    return Reference(rows, rows.fields["truth"])


@cache
def validation(features=0, width=0):
    return reference_of(scans(np.random.default_rng(99), 4000, features=features, width=width))


class Clinic:
    """Keeps the latest row for each key, as a database would."""

    def __init__(self, reference=None, goldens=None, **settings):
        self.monitor = Monitor("scan", ScanSettings(**settings), reference, goldens or {})
        self.ledger, self.rng = MemoryLedger(), np.random.default_rng(0)
        self.engine, self.parts = Engine(self.monitor, self.ledger), {}
        self.tables, self.alarms = {}, []

    def feed(self, *pieces):
        for rows in pieces:
            self.engine.absorb("c", rows)
        changes = self.engine.settle()
        for record in changes.records:
            key = tuple(getattr(record, name) for name in record.key)
            self.tables.setdefault(type(record), {})[key] = record
        self.alarms += changes.alarms
        return self

    def end(self, week):
        """Close a week with the first scans of the next."""
        return self.feed(scans(self.rng, 2000, week + 1)[:2])

    def grade(self, rows, week, labels=None):
        """Labels that become known in the middle of a week."""
        known = to_datetime(START + (week - 1) * WEEK + 3 * DAY)
        labels = rows.fields["truth"] if labels is None else np.broadcast_to(labels, len(rows))
        self.ledger.add_labels(
            Label("scan", "c", scan_id, "", known, int(label))
            for scan_id, label in zip(rows.fields["id"], labels, strict=True)
        )

    def restart(self):
        """Go on in a new engine, from stored state alone."""
        for parts in self.engine.flush().values():
            self.parts = {name: blob for name, blob in (self.parts | parts).items() if blob}
        self.engine = Engine(self.monitor, self.ledger)
        self.engine.restore("c", dict(self.parts))

    def review(self, rule, *, new_normal):
        watch = self.engine.touch("c")
        watch.source.alarms.resolve(rule, watch.source.windows.state.now, "Reviewed.")
        for judge in watch.judges:
            judge.reviewed(rule, new_normal)
        self.feed()
        self.alarms.clear()

    def rows(self, kind):
        return [row for _, row in sorted(self.tables.get(kind, {}).items())]

    @property
    def weeks(self):
        """The rows of `weekly_performance` by week, counted from 1."""
        first = to_datetime(START).date()
        return {(row.week - first).days // 7 + 1: row for row in self.rows(WeeklyPerformance)}

    @property
    def story(self):
        """Each alarm message as (week, kind, severity)."""
        return [
            ((to_micros(alarm.time) - 1 - START) // WEEK + 1, alarm.kind, alarm.severity)
            for alarm in self.alarms
        ]


def write_network(network, folder):
    """The simulated clinics as a user's files: validation.csv, scans.csv and grades.csv.

    Returns the configuration that goes with them.
    """

    def frame(rows):
        embedding = pd.DataFrame(rows.fields["embedding"]).add_prefix("embedding_")
        columns = dict(zip(rows.names, rows.values, strict=True), score=rows.fields["score"])
        return pd.DataFrame(columns).join(embedding)

    def named(table, clinic, scan_ids, times):
        time = pd.to_datetime(times, unit="us", utc=True)
        return table.assign(clinic_id=clinic.site.name, scan_id=scan_ids, time=time)

    scanned, graded = [], []
    for clinic in network.clinics:
        rows, grades = clinic.scans, clinic.grades
        table = frame(rows).assign(referred=rows.fields["referred"] == 1)
        scanned.append(named(table, clinic, rows.fields["id"], rows.time))
        graded.append(
            named(pd.DataFrame({"label": grades.label}), clinic, grades.scan_id, grades.time)
        )
    golden = frame(network.validation.rows).assign(label=network.validation.labels.astype(int))
    golden.to_csv(folder / "validation.csv", index=False)
    pd.concat(scanned).to_csv(folder / "scans.csv", index=False)
    pd.concat(graded).to_csv(folder / "grades.csv", index=False)
    return (
        f'[monitors.scan]\nkind = "scan"\nreference = "{folder / "validation.csv"}"\n'
        f"cutoff = {network.cutoff}\n"
    )
