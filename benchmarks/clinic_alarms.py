"""How often small clinics and clinicians' overrides raise an alarm, on simulated scores."""

from functools import partial
from statistics import median_high

import numpy as np

from benchmarks.harness.report import show
from driftward.config.scan import ScanSettings
from driftward.monitors.scan.golden import prepare_golden
from tests.support.clinics import CUTOFF, RAISED, Clinic, scans, validation

SEEDS = range(1000, 1200)
WEEKS = 20


def overridden_at_random(rng, count, week):
    rows = scans(rng, count, week)
    turned = rng.random(count) < 0.04
    rows.fields["referred"][turned] = 1 - rows.fields["referred"][turned]
    return rows


def closest_calls_withheld(rng, count, week):
    rows = scans(rng, count, week)
    due = np.flatnonzero(rows.fields["referred"])
    rows.fields["referred"][due[rows.fields["score"][due].argsort()[:2]]] = 0
    return rows


def raised_in_week_six(rng, count, week):
    return scans(rng, count, week, cutoff=RAISED if week >= 6 else CUTOFF)


CLINICS = (
    ("Stable", 5, scans),
    ("Stable", 50, scans),
    ("Stable, with one feature", 50, partial(scans, features=1)),
    ("4% of decisions overridden at random", 50, overridden_at_random),
    ("The two lowest referrals withheld each week", 50, closest_calls_withheld),
    ("Cut-off raised in week 6", 5, raised_in_week_six),
    ("Cut-off raised in week 6", 50, raised_in_week_six),
)


def row(name, count, make_week, goldens):
    first_weeks, moves = [], 0
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        weeks = [make_week(rng, count, week) for week in range(1, WEEKS + 1)]
        clinic = Clinic(goldens=goldens).feed(*weeks).end(WEEKS)
        first_weeks += [week for week, _, severity in clinic.story if severity != "info"][:1]
        moves += any("cutoff" in alarm.evidence for alarm in clinic.alarms)
    shares = f"{len(first_weeks) / len(SEEDS):.1%}", f"{moves / len(SEEDS):.1%}"
    return name, str(count), *shares, str(median_high(first_weeks)) if first_weeks else ""


def main():
    goldens = {"": prepare_golden(validation(features=1), CUTOFF, ScanSettings())}
    show(
        f"{len(SEEDS)} runs of {WEEKS} weeks each",
        ("Clinic", "Scans a week", "Any alarm", "Called a moved cut-off", "Median week"),
        [row(*clinic, goldens) for clinic in CLINICS],
    )


if __name__ == "__main__":
    main()
