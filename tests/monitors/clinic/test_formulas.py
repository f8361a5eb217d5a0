"""Each expected value is worked out by hand or by another route, never by the code under test."""

from datetime import date
from itertools import product

import numpy as np
import pytest
from msgspec.structs import replace
from scipy import stats

from driftward.config.clinic import Costs, DriftWatch, Safety
from driftward.monitors.clinic.decision import believe, decide, expected_harm, trust_in
from driftward.monitors.clinic.estimate import Rate, estimate_catch_rate, pool, weeks_to_pool
from driftward.records.clinic import WeeklyEvidence

WEEK = WeeklyEvidence(
    week=date(2026, 1, 5),
    monitor="scan",
    source_id="c",
    scans=50,
    referrals=12,
    expected_cases=8,
    pooled_rate=0.9,
    pooled_sd=0.05,
    pooled_cases=30,
    caught=0,
    missed=0,
    trust=1,
    drifted=False,
    cutoff_moved=False,
    reference_rate=0.9,
    specificity=0.9,
    prevalence=0.2,
)


def test_band_matches_the_distribution_of_all_labellings():
    chances = np.array([0.95, 0.9, 0.9, 0.8, 0.7, 0.6, 0.3, 0.3, 0.2, 0.1])
    referred = chances > 0.5
    labellings = np.array(list(product([0, 1], repeat=10)))[1:]
    weights = np.where(labellings, chances, 1 - chances).prod(axis=1)
    rates = labellings @ referred / labellings.sum(axis=1)
    low, high = np.quantile(rates, [0.05, 0.95], weights=weights, method="inverted_cdf")

    found = estimate_catch_rate(chances, referred, 10_000)

    assert found.rate.mean == pytest.approx(4.85 / 5.75)
    assert found.rate.sd == pytest.approx(
        np.sqrt(np.cov(rates, aweights=weights, ddof=0)), rel=0.03
    )
    assert (found.low, found.high) == pytest.approx((low, high))


def test_a_large_week_has_the_spread_of_the_delta_method():
    chances = np.repeat([0.8, 0.05], [10_000, 40_000])  # 8,000 ± 40 caught, 2,000 ± 43.6 missed
    found = estimate_catch_rate(chances, chances > 0.5, 4000)
    assert found.rate.sd == pytest.approx(np.hypot(0.2 * 40, 0.8 * 43.6) / 10_000, rel=0.05)


def test_band_depends_on_the_scans_and_not_on_their_order():
    chances = np.random.default_rng(0).random(50)
    forwards = estimate_catch_rate(chances, chances > 0.3, 400)
    assert estimate_catch_rate(chances[::-1], chances[::-1] > 0.3, 400) == forwards


def test_a_week_without_a_possible_case_says_nothing():
    found = estimate_catch_rate(np.zeros(5), np.zeros(5, bool), 400)
    assert (found.low, found.high, found.rate.cases) == (0, 1, 0)


def test_weeks_pool_by_expected_cases():
    # (0.9 × 30 + 0.5 × 10) / 40, and √(3² + 4²) / 40
    assert pool([Rate(0.9, 0.1, 30), Rate(0.5, 0.4, 10)]) == pytest.approx((0.8, 0.125, 40))


@pytest.mark.parametrize(("cases_a_week", "pooled"), [(10, 30), (1, 8)])
def test_pool_is_three_weeks_unless_they_hold_too_few_cases(cases_a_week, pooled):
    weeks = dict.fromkeys(range(20), Rate(0.9, 0.1, cases_a_week))
    assert pool(weeks_to_pool(weeks, Safety()).values()).cases == pooled


@pytest.mark.parametrize(("auc", "trust"), [(0.4, 1), (0.7, 1), (0.85, 0.25), (0.9, 0), (1, 0)])
def test_trust(auc, trust):
    assert trust_in(auc, DriftWatch()) == pytest.approx(trust)


@pytest.mark.parametrize(
    ("changes", "alpha", "beta"),
    [
        ({}, 31.5, 3.5),  # k = 0.09 / 0.0025 − 1 = 35
        ({"caught": 3, "missed": 2}, 34.5, 5.5),
        ({"trust": 0}, 1, 1),
        # μ = 0.7, v = 0.00125 + 1/24 + 0.04, k = 0.21 / v − 1 = 305/199
        ({"trust": 0.5}, 0.7 * 305 / 199, 0.3 * 305 / 199),
        ({"pooled_rate": 1, "pooled_sd": 0.2}, 0.495, 0.005),  # both clips
    ],
)
def test_belief(changes, alpha, beta):
    belief = believe(replace(WEEK, **changes))
    assert belief == pytest.approx((alpha, beta))
    assert belief.below(0.8) == pytest.approx(stats.beta(alpha, beta).cdf(0.8))


@pytest.mark.parametrize(
    ("trust", "harm"),
    [
        (1, 6 * (10_000 * 2.4 + 150 * 3.2)),  # n = 8; Δ = 12 − 4.8 − 4
        (0, 6 * (10_000 * 3.0 + 150 * 2.0)),  # n = 0.2 × 50
        (0.5, 6 * (10_000 * 2.7 + 150 * 2.6)),
    ],
)
def test_harm(trust, harm):
    assert expected_harm(replace(WEEK, trust=trust), 0.6, Costs()) == pytest.approx(harm)


SMALL = {"scans": 5, "referrals": 1, "expected_cases": 0.8}
ALL_GRADED = {"pooled_cases": 0, "pooled_sd": 0.5}
DRIFTED = {"trust": 0.2, "drifted": True}


@pytest.mark.parametrize(
    ("changes", "action"),
    [
        ({}, "keep"),
        ({"pooled_rate": 0.78}, "keep"),
        ({"pooled_rate": 0.7}, "pull"),
        ({"caught": 10, "missed": 15}, "pull"),
        # At a rate of 0.9, 16 cases hold five misses or more 1 time in 59; eight, 1 in 16,000.
        ({"caught": 11, "missed": 5} | ALL_GRADED, "too_few"),
        ({"caught": 8, "missed": 8} | ALL_GRADED, "pull"),
        ({"pooled_rate": 0.6} | SMALL, "warn"),
        ({"pooled_rate": 0.3, "pooled_cases": 2}, "too_few"),
        ({"cutoff_moved": True}, "warn"),
        ({"pooled_rate": 0.69, "reference_rate": 0.72, "expected_cases": 200}, "watch"),
        ({"pooled_rate": 0.75, "pooled_sd": 0.1, "reference_rate": 0.6}, "watch"),
        ({"pooled_rate": 0.85, "pooled_sd": 0.1, "reference_rate": 0.6}, "keep"),
        (DRIFTED, "pull"),
        (DRIFTED | SMALL, "cannot_verify"),
    ],
)
def test_decision(changes, action):
    assert decide(replace(WEEK, **changes), Costs(), Safety()).action == action


def test_under_drift_a_decision_holds_no_catch_rate():
    decision = decide(replace(WEEK, **DRIFTED), Costs(), Safety())
    assert (decision.belief, decision.p_below) == (None, None)
    assert "cannot verify" in decision.reason
