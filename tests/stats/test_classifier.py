import math

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.preprocessing import StandardScaler

from driftward.stats.classifier import assign_folds, auc_p_value, classifier_auc, rank_auc


def samples(width, shift, seed=0, sizes=(500, 50)):
    """Rows with up to 20 underlying factors, as embeddings have, shifted along the first."""
    rng = np.random.default_rng(seed)
    factors = rng.normal(size=(sum(sizes), min(width, 20)))
    factors[sizes[0] :, 0] += shift
    rows = factors @ rng.normal(size=(factors.shape[1], width))
    rows += 0.3 * rng.normal(size=rows.shape)
    return rows[: sizes[0]], rows[sizes[0] :]


def scikit_learn_auc(reference, current):
    pooled = StandardScaler().fit_transform(np.concatenate([reference, current]))
    projected = PCA(min(50, pooled.shape[1]), svd_solver="full").fit_transform(pooled)
    is_current = np.arange(len(pooled)) >= len(reference)
    margins = cross_val_predict(
        LogisticRegression(C=0.1, class_weight="balanced", tol=1e-9, max_iter=2000),
        projected,
        is_current,
        cv=PredefinedSplit(assign_folds(len(reference), len(current), 5)),
        method="decision_function",
    )
    return roc_auc_score(is_current, margins)


@pytest.mark.parametrize("shift", [0, 1.2, 4])
@pytest.mark.parametrize("width", [1, 12, 80])
def test_auc_equals_scikit_learn(width, shift):
    pair = samples(width, shift)
    assert classifier_auc(*pair) == pytest.approx(scikit_learn_auc(*pair), abs=1e-3)


def test_wide_embeddings_stay_close_to_exact_components():
    pair = samples(768, 2)
    assert classifier_auc(*pair) == pytest.approx(scikit_learn_auc(*pair), abs=0.02)


def test_rank_auc_counts_ties_as_half():
    rng = np.random.default_rng(1)
    scores, labels = rng.integers(5, size=200).astype(float), rng.random(200) < 0.3
    assert rank_auc(scores, labels) == pytest.approx(roc_auc_score(labels, scores))


def test_missing_values_and_one_wild_reading_do_not_hide_a_shift():
    reference, current = samples(1, 3)
    reference[:3, 0] = np.nan, -np.inf, 65535
    assert classifier_auc(reference, current) > 0.95


def test_constant_columns_are_no_drift_until_the_constant_changes():
    assert classifier_auc(np.full((100, 2), 36.6), np.full((50, 2), np.float32(36.6))) == 0.5
    assert classifier_auc(np.full((100, 2), 98.0), np.full((50, 2), 99.0)) == 1


def test_too_few_rows_give_no_answer():
    assert math.isnan(classifier_auc(*samples(3, 5, sizes=(100, 4))))


def test_p_value_is_not_too_small_without_drift():
    aucs = [classifier_auc(*samples(8, 0, seed, (200, 25))) for seed in range(300)]
    assert np.mean([auc_p_value(auc, 200, 25) < 0.05 for auc in aucs]) <= 0.05
