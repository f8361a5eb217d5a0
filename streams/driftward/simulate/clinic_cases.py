"""The scored, labelled cases that simulated clinics draw their scans from."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from driftward.arrays import Bools, Floats, Ints

# Populations unlike the model's own: prevalence, then the change in the log-odds that the model
# gives to cases, and to the healthy.
_UNLIKE = ((0.45, -1.5, 0), (0.25, 0, 1.2), (0.3, -2.5, 0), (0.6, -1, 1.5), (0.2, -2, 0.8))


class Cases(NamedTuple):
    scores: Floats
    labels: Bools

    def pick(self, chosen: Ints | Bools | slice) -> "Cases":
        return Cases(self.scores[chosen], self.labels[chosen])

    def draw(self, rng: np.random.Generator, count: int) -> "Cases":
        return self.pick(rng.integers(len(self.scores), size=count))

    def shifted(self, log_odds: Floats) -> "Cases":
        moved = expit(logit(self.scores) + log_odds)
        return Cases(np.where(log_odds == 0, self.scores, moved), self.labels)


class Populations(NamedTuple):
    validation: Cases
    home: Cases  # like `validation`, but other people
    others: list[Cases]
    description: str  # what is real, to be shown with any result


@cache
def simulated_populations() -> Populations:
    """A good but overconfident model, at a prevalence of about one in five."""
    rng, count = np.random.default_rng(0), 25_000
    obvious = rng.random(count) < 0.18
    log_odds = np.where(obvious, rng.normal(3, 2.2, count), rng.normal(-3.8, 1.2, count))
    cases = Cases(expit(1.25 * log_odds), rng.random(count) < expit(log_odds))
    home = cases.pick(slice(5_000, None))
    return Populations(
        cases.pick(slice(5_000)),
        home,
        unlike(home),
        "Scores, labels and embeddings are all simulated.",
    )


def unlike(home: Cases) -> list[Cases]:
    """Other populations, made by changing the prevalence and spoiling the scores."""
    rng, others = np.random.default_rng(0), []
    for prevalence, of_cases, of_healthy in _UNLIKE:
        share = home.labels.mean()
        weights = np.where(home.labels, prevalence / share, (1 - prevalence) / (1 - share))
        drawn = home.pick(rng.choice(len(weights), 5_000, p=weights / weights.sum()))
        others.append(drawn.shifted(np.where(drawn.labels, of_cases, of_healthy)))
    return others
