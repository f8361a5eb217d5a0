"""Grades that favour referred scans, or the others, must not pass for a fair sample."""

import numpy as np
import pytest

from driftward.monitors.clinic.sampling import Skew, find_skew
from driftward.records.clinic import WeeklyEvidence
from driftward.records.governance import Decision
from tests.support.clinics import CUTOFF, Clinic, chosen_for_grading, scans, validation

SKEWED = (1, "data_quality", "info")


def run(choose, count=200, weeks=8, hidden=0.0):
    """Each week's grades come in that week. `hidden` of the unreferred scans are cases too."""
    rng, clinic = np.random.default_rng(3), Clinic(validation(), cutoff=CUTOFF)
    for week in range(1, weeks + 1):
        rows = scans(rng, count, week)
        rows.fields["truth"][(rows.fields["referred"] == 0) & (rng.random(count) < hidden)] = 1
        clinic.grade(choose(rng, rows, week), week)
        clinic.feed(rows).restart()
    return clinic.end(weeks)


def shares(referred, others):
    return lambda rng, rows, _: chosen_for_grading(rng, rows, referred, others)


def test_the_favoured_side_is_thinned_to_the_others_rate():
    # Of 1,000 scans, 200 were referred: all of those were graded, and a tenth of the others.
    assert Skew(280, 200, 0.2).share_to_keep == pytest.approx(0.1)
    assert Skew(420, 20, 0.2).share_to_keep == pytest.approx(0.2)


def test_a_model_that_refers_the_healthy_more_than_the_ill_is_not_taken_for_a_skew():
    label = np.repeat([0.0, 0, 1, 1], [400, 100, 100, 400])
    referred = np.repeat([1.0, 0, 1, 0], [400, 100, 100, 400])
    assert find_skew(referred, label, np.full(1000, 0.49)) is None


@pytest.mark.parametrize("chosen", [(1, 0), (0, 1)], ids=["referred", "unreferred"])
def test_grades_of_one_side_alone_prove_nothing(chosen):
    clinic = run(shares(*chosen))

    assert clinic.story == [SKEWED]
    assert "only 0% of the" in clinic.alarms[0].summary
    assert clinic.weeks[8].belief == run(shares(0, 0)).weeks[8].belief
    assert not clinic.rows(Decision)


def test_an_audit_of_a_tenth_gives_the_figures_that_grading_all_would():
    audited, whole = (run(shares(1, others), 2000).rows(Decision)[-2] for others in (0.1, 1))

    assert audited.specificity == pytest.approx(whole.specificity, abs=0.04)
    assert audited.sensitivity_low < whole.sensitivity < audited.sensitivity_high


def test_grading_every_referral_does_not_hide_the_misses_that_an_audit_finds():
    clinic = run(shares(1, 0.1), 1000, hidden=0.09)

    assert clinic.story == [SKEWED, (2, "performance", "warning")]
    assert clinic.rows(Decision)[-2].sensitivity == pytest.approx(0.67, abs=0.1)


@pytest.mark.parametrize(
    "kept",
    [
        lambda rng, truth, referred: rng.random(len(truth)) < 0.3,
        lambda rng, truth, referred: truth == 1,
        lambda rng, truth, referred: (truth == 1) | (rng.random(len(truth)) < 0.1),
        lambda rng, truth, referred: (truth == 1) & (referred == 0),
    ],
    ids=["at random", "cases", "cases and some controls", "missed cases"],
)
def test_grades_chosen_in_other_ways_all_count(kept):
    cases = []

    def choose(rng, rows, _):
        graded = rows[kept(rng, rows.fields["truth"], rows.fields["referred"])]
        cases.append(graded.fields["truth"].sum())
        return graded

    clinic = run(choose)

    evidence = clinic.rows(WeeklyEvidence)[7]
    assert evidence.caught + evidence.missed == sum(cases)
    assert all(kind != "data_quality" for _, kind, _ in clinic.story)


def test_the_alarm_ends_once_grading_has_become_fair():
    clinic = run(lambda rng, rows, week: chosen_for_grading(rng, rows, 1, week > 2))

    assert [(each.kind, each.state) for each in clinic.alarms] == [
        ("data_quality", "raised"),
        ("data_quality", "resolved"),
    ]
