"""How often small clinics, overrides and prompt grades raise an alarm, on simulated scores."""

from collections.abc import Callable
from functools import partial
from statistics import median_high
from typing import NamedTuple

import numpy as np

from benchmarks.harness.report import show
from driftward.config.scan import ScanSettings
from driftward.monitors.scan.golden import prepare_golden
from tests.support.clinics import CUTOFF, RAISED, Clinic, chosen_for_grading, scans, validation

SEEDS = range(1000, 1200)
WEEKS = 20
ALL, REFERRED, UNREFERRED, AUDITED = (1, 1), (1, 0), (0, 1), (1, 0.1)


class Case(NamedTuple):
    name: str
    scans_a_week: int
    make_week: Callable = scans
    configured: float | None = CUTOFF
    graded: tuple[float, float] = (0, 0)  # the shares of referred scans and of the others
    others_later: int = 0  # weeks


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


def blind_from_week_six(rng, count, week):
    """More cases hide among the low scores, which takes the catch rate to 0.67."""
    rows = scans(rng, count, week)
    hidden = (rows.fields["referred"] == 0) & (rng.random(count) < 0.09) & (week >= 6)
    rows.fields["truth"][hidden] = 1
    return rows


always_raised = partial(scans, cutoff=RAISED)

CASES = (
    Case("Stable", 5),
    Case("Stable", 50),
    Case("Stable, with no cut-off configured", 5, configured=None),
    Case("Stable, with one feature", 50, partial(scans, features=1)),
    Case("Stable, with every scan graded in its week", 5, graded=ALL),
    Case("Stable, with every scan graded in its week", 50, graded=ALL),
    Case("Misses from week 6 that only those grades show", 5, blind_from_week_six, graded=ALL),
    Case("Misses from week 6 that only those grades show", 50, blind_from_week_six, graded=ALL),
    Case("Stable, with only referred scans graded", 50, graded=REFERRED),
    Case("Stable, with only unreferred scans graded", 50, graded=UNREFERRED),
    Case("Stable, with referred scans and a tenth of the rest graded", 200, graded=AUDITED),
    Case(
        "Misses from week 6 that only those grades show", 200, blind_from_week_six, graded=AUDITED
    ),
    Case("Stable, with referred scans graded first", 50, graded=ALL, others_later=6),
    Case("The same, with those misses", 50, blind_from_week_six, graded=ALL, others_later=6),
    Case("4% of decisions overridden at random", 50, overridden_at_random),
    Case("The two lowest referrals withheld each week", 50, closest_calls_withheld),
    Case("Cut-off raised in week 6", 5, raised_in_week_six),
    Case("Cut-off raised in week 6", 50, raised_in_week_six),
    Case("Cut-off too high from the start", 5, always_raised),
    Case("The same, with no cut-off configured", 5, always_raised, configured=None),
)


def row(case):
    goldens = {"": prepare_golden(validation(features=1), case.configured, ScanSettings())}
    first_weeks, moves = [], 0
    for seed in SEEDS:
        rng, clinic = np.random.default_rng(seed), Clinic(goldens=goldens)
        weeks = [case.make_week(rng, case.scans_a_week, week) for week in range(1, WEEKS + 1)]
        for week, rows in enumerate(weeks, 1):
            chosen = chosen_for_grading(rng, rows, *case.graded)
            is_referred = chosen.fields["referred"] == 1
            clinic.grade(chosen[is_referred], week)
            clinic.grade(chosen[~is_referred], week + case.others_later)
        clinic.feed(*weeks).end(WEEKS)
        first_weeks += [week for week, _, severity in clinic.story if severity != "info"][:1]
        moves += any("cutoff" in alarm.evidence for alarm in clinic.alarms)
    shares = f"{len(first_weeks) / len(SEEDS):.1%}", f"{moves / len(SEEDS):.1%}"
    median = str(median_high(first_weeks)) if first_weeks else ""
    return case.name, str(case.scans_a_week), *shares, median


def main():
    show(
        f"{len(SEEDS)} runs of {WEEKS} weeks each",
        ("Clinic", "Scans a week", "Any alarm", "Called a moved cut-off", "Median week"),
        list(map(row, CASES)),
    )


if __name__ == "__main__":
    main()
