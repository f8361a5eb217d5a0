import numpy as np
import pytest
from scipy.special import expit
from sklearn.isotonic import IsotonicRegression

from driftward.stats.calibration import (
    Isotonic,
    Temperature,
    cutoff_for,
    fit_calibration,
    fit_isotonic,
    fit_temperature,
)

RNG = np.random.default_rng(0)
LOGITS = RNG.normal(-1.5, 2, 20_000)
LABELS = RNG.random(len(LOGITS)) < expit(LOGITS)


def test_temperature_undoes_overconfidence():
    fitted = fit_temperature(expit(1.7 * LOGITS), LABELS)
    assert fitted.temperature == pytest.approx(1.7, abs=0.05)


def test_temperature_follows_its_formula_and_takes_scores_of_zero_and_one():
    # Odds of 9 at a temperature of 2 become odds of 3.
    assert Temperature(2)(np.array([0, 0.9, 1])) == pytest.approx([0, 0.75, 1], abs=1e-3)


def test_isotonic_equals_scikit_learn_on_tied_scores():
    scores, grid = LOGITS[:2000].round(1), np.linspace(-12, 12, 500)
    expected = IsotonicRegression(out_of_bounds="clip").fit(scores, LABELS[:2000]).predict(grid)
    assert fit_isotonic(scores, LABELS[:2000])(grid) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("scores", "method"),
    [(expit(2 * LOGITS), Temperature), (expit(LOGITS + 1.4), Isotonic), (LOGITS, Isotonic)],
    ids=["overconfident", "class weights", "not probabilities"],
)
def test_temperature_is_chosen_only_where_it_fits(scores, method):
    assert isinstance(fit_calibration(scores, LABELS), method)


def test_cutoff_is_the_highest_that_catches_enough():
    scores = np.arange(1, 21) / 20
    assert cutoff_for(scores, np.ones(20, bool), 0.9) == 0.15
    assert cutoff_for(scores, np.ones(20, bool), 1) == 0.05
