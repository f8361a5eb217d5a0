"""Whether scores still mean what they did, by the labels of the latest weeks against the first.

The same rule serves one device and a whole fleet. Weeks go by when a label became known, so it
does not matter that positives are often confirmed sooner than negatives.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from driftward.alarms.book import AlarmBook, Finding
from driftward.alarms.wording import day_and_month
from driftward.monitors.model.reliability import CALIBRATED, Points, Tally, pool
from driftward.records.drift import Status
from driftward.times import to_date

CALIBRATION, UNCALIBRATED = "calibration", "uncalibrated"  # the rules
REFERENCE_WEEKS = 26
WINDOWS = (1, 2, 4, 8)  # in weeks that have labels
RESPONSE = {"route": "model_owner", "response": "Review the model."}

_LOOKS_A_YEAR = 52 * 2  # the windows overlap so much that they count as two
_SMALLEST_GAP = math.log(1.5)  # in the odds that a score stands for
_FEWEST_LABELS = 30
_FEWEST_EXPECTED = 5
_FIRST_WEEKS = _RECOVERY_WEEKS = 4


class Comparison(NamedTuple):
    before: Tally
    now: Tally
    p_value: float
    gap: float
    is_worse: bool

    @property
    def has_drifted(self) -> bool:
        return self.is_worse and self.gap >= _SMALLEST_GAP


def compare(before: Tally, now: Tally) -> Comparison:
    """A likelihood ratio test of one curve for both sides against a curve for each."""
    old, new, both = Points.of(before), Points.of(now), Points.of(before, now)
    old_curve, new_curve = old.fit(), new.fit()
    gain = old.log_likelihood(old_curve) + new.log_likelihood(new_curve)
    gain -= both.log_likelihood(both.fit())
    brier_rose = (new.positives - new.labels * new.chances(old_curve)) @ (1 - 2 * new.scores) > 0
    strayed = new.distance(new_curve, CALIBRATED) > new.distance(old_curve, CALIBRATED)
    p_value = _p_value(gain, pool([before, now]))
    return Comparison(
        before, now, p_value, new.distance(new_curve, old_curve), bool(brier_rose) or strayed
    )


def follow_calibration(book: AlarmBook, weeks: Sequence[Tally], time: int, budget: float) -> Status:
    """Judge the last of these weeks, within `budget` false alarms a year."""
    if alarm := book.open.get(CALIBRATION):
        if not _has_recovered(weeks, alarm.evidence["onset"]):
            return "drifted"
        book.resolve(CALIBRATION, time, "The scores match the labels as they did before.")
        return "stable"
    # The weeks of a past alarm are no reference, and no evidence for a new one.
    past = [at for at, week in enumerate(weeks[:-1]) if week.status == "drifted"]
    sound = [week for at, week in enumerate(weeks) if at not in past]
    longest = min(len(weeks) - 1 - max(past, default=0), len(sound) - 1)
    sides = [(sound[:-n][:REFERENCE_WEEKS], sound[-n:]) for n in WINDOWS if n <= longest]
    pooled = [(pool(before), pool(now)) for before, now in sides]
    tests = [compare(*pair) for pair in pooled if min(t.labels for t in pair) >= _FEWEST_LABELS]
    changed = [test for test in tests if test.has_drifted and test.p_value < budget / _LOOKS_A_YEAR]
    if changed:
        book.report(CALIBRATION, time, _drift_finding(min(changed, key=lambda t: t.p_value)))
        return "drifted"
    telling = any(min(t.before.expected, t.now.expected) >= _FEWEST_EXPECTED for t in tests)
    return "stable" if telling else "too_few"


def note_uncalibrated(book: AlarmBook, weeks: Sequence[Tally], time: int, budget: float) -> None:
    """Scores that never were true chances have not drifted, but their readers should know."""
    first = pool(weeks[:REFERENCE_WEEKS])
    points = Points.of(first)
    curve = points.fit()
    p_value = _p_value(points.log_likelihood(curve) - points.log_likelihood(CALIBRATED), first)
    gap = points.distance(curve, CALIBRATED)
    is_early = len(weeks) <= _FIRST_WEEKS and CALIBRATION not in book.open
    if gap < _SMALLEST_GAP / 2:
        book.resolve(UNCALIBRATED, time, "With more labels, the scores match them after all.")
    elif is_early and gap >= _SMALLEST_GAP and p_value < budget / _LOOKS_A_YEAR:
        summary = (
            f"The scores do not match their first labels: {_counts(first)}, with a "
            f"calibration error of {first.calibration_error:.3f}. Do not read them as chances."
        )
        evidence = _figures(first) | {"p_value": p_value, "reliability": first.reliability()}
        book.report(UNCALIBRATED, time, Finding("calibration_drift", "info", summary, evidence))


def _has_recovered(weeks: Sequence[Tally], onset: str) -> bool:
    earlier = [week for week in weeks if to_date(week.monday).isoformat() < onset]
    before = [week for week in earlier if week.status != "drifted"]
    if not before or len(weeks) - len(earlier) <= _RECOVERY_WEEKS:
        return False
    test = compare(pool(before[:REFERENCE_WEEKS]), pool(weeks[-_RECOVERY_WEEKS:]))
    is_like_before = not test.is_worse or test.gap < _SMALLEST_GAP / 2 or test.p_value > 0.3
    return is_like_before and test.now.labels >= _FEWEST_LABELS


def _p_value(gain: float, labels: Tally) -> float:
    """Twice the gain in log likelihood is chi-squared on two degrees, whose tail is this."""
    return math.exp(-max(gain, 0) / max(labels.dispersion, 1))


def _drift_finding(test: Comparison) -> Finding:
    before, now, onset = test.before, test.now, to_date(test.now.monday)
    summary = (
        f"The scores no longer match the labels. Since {day_and_month(onset)}, {_counts(now)}. "
        f"The calibration error is {now.calibration_error:.3f}, against "
        f"{before.calibration_error:.3f} before, and the Brier score {now.brier:.3f}, against "
        f"{before.brier:.3f}. {RESPONSE['response']}"
    )
    evidence = _figures(now) | {f"reference_{name}": x for name, x in _figures(before).items()}
    evidence |= {"onset": onset.isoformat(), "p_value": test.p_value, "size": test.gap}
    evidence |= {"reliability": now.reliability()} | RESPONSE
    return Finding("calibration_drift", "warning", summary, evidence)


def _counts(labels: Tally) -> str:
    return (
        f"{labels.positives:,} of {labels.labels:,} labels were positive where the scores "
        f"expected {labels.expected:,.0f}"
    )


def _figures(labels: Tally) -> dict[str, Any]:
    names = "labels", "positives", "expected", "brier", "calibration_error"
    return {name: getattr(labels, name) for name in names}
