"""Ten invented screening clinics, eight with a named fault, and the grades that follow their scans.

Scores and labels are drawn from `Populations`, built in or a user's own. Embeddings and image
features are always simulated.
"""

from datetime import UTC, datetime
from typing import Literal, NamedTuple

import numpy as np

from driftward.arrays import Bools, Floats, Ints, Texts
from driftward.events.reference import Reference
from driftward.events.rows import Rows
from driftward.records.cases import Label
from driftward.simulate.clinic_cases import Cases, Populations, simulated_populations
from driftward.stats.calibration import cutoff_for
from driftward.times import DAY, WEEK, to_datetime, to_micros

Fault = Literal["none", "other_population", "worn_camera", "raised_cutoff"]

START = to_micros(datetime(2026, 1, 5, tzinfo=UTC))  # a Monday
WEEKS = 20
SCANS_A_WEEK = 50
EMBEDDING_WIDTH = 32
GRADED_SHARE = 0.1
GRADE_DELAY_DAYS = (35, 49)
CATCH_RATE = 0.9
RAISED_CATCH_RATE = 0.6

_POPULATION_DISTANCE = (2.2, 3.2)  # how far another population's embeddings lie, in sd
_WEAR_WEEKS = 3
_WORN_DISTANCE = 3.0
_WORN_LOG_ODDS = -3.0  # what full wear does to the score of a case


class Site(NamedTuple):
    name: str
    latitude: float
    longitude: float
    fault: Fault = "none"
    onset: int = 1  # the fault's first week, counted from 1


SITES = (
    Site("alder-bay", 50.7, -3.5),
    Site("birch-cross", 59.3, 18.1),
    Site("cedar-ford", 13.1, 80.2, "other_population"),
    Site("damson-hill", -1.3, 36.8, "other_population"),
    Site("elm-harbour", -34.6, -58.4, "other_population"),
    Site("fir-moor", 19.4, -99.1, "other_population"),
    Site("gorse-vale", 30.0, 31.2, "other_population", 9),
    Site("hazel-bridge", 6.5, 3.4, "other_population", 11),
    Site("ivy-gate", 40.4, -3.7, "worn_camera", 7),
    Site("juniper-sands", 43.7, -79.4, "raised_cutoff", 10),
)


class Grades(NamedTuple):
    """In the order in which they became known."""

    scan: Ints  # the position among the clinic's scans
    scan_id: Texts
    time: Ints
    label: Ints


class Clinic(NamedTuple):
    site: Site
    scans: Rows
    truth: Bools  # every scan's label, which no monitor sees
    grades: Grades

    def labels(self) -> list[Label]:
        """The grades as a ledger takes them."""
        return [
            Label("scan", self.site.name, scan_id, "", to_datetime(time), label)
            for _, scan_id, time, label in zip(
                *(column.tolist() for column in self.grades), strict=True
            )
        ]


class Network(NamedTuple):
    validation: Reference
    cutoff: float
    clinics: list[Clinic]


def simulate_clinics(
    seed: int = 0,
    *,
    populations: Populations | None = None,
    sites: tuple[Site, ...] = SITES,
    weeks: int = WEEKS,
    start: int = START,
    features: bool = True,
) -> Network:
    """Each seed draws the scans, the embeddings and the grades afresh."""
    populations = populations or simulated_populations()
    rng = np.random.default_rng(seed)
    validation = populations.validation
    cutoff = cutoff_for(*validation, CATCH_RATE)
    times = np.full(len(validation.scores), start)
    golden = _photograph(rng, times, validation, np.zeros(len(times)), features)
    week = np.arange(weeks * SCANS_A_WEEK) // SCANS_A_WEEK
    clinics = []
    for number, site in enumerate(sites):
        times = np.sort(start + week * WEEK + rng.integers(5 * DAY, size=len(week)))
        age = np.maximum(week + 2 - site.onset, 0) * (site.fault != "none")
        cases, distance = _cases(rng, site.fault, age, populations, number)
        scans = _photograph(rng, times, cases, distance, features)
        raised = cutoff_for(*populations.home, RAISED_CATCH_RATE)
        in_force = np.where((age > 0) & (site.fault == "raised_cutoff"), raised, cutoff)
        scans.fields["referred"] = (cases.scores >= in_force).astype(np.float64)
        scans.fields["id"] = np.array([f"s-{n + 1}" for n in range(len(scans))], object)
        clinics.append(Clinic(site, scans, cases.labels, _grade(rng, scans, cases.labels)))
    return Network(Reference(golden, validation.labels.astype(np.float64)), cutoff, clinics)


def _cases(
    rng: np.random.Generator, fault: Fault, age: Ints, populations: Populations, number: int
) -> tuple[Cases, Floats]:
    """Each scan's score and label, and how far the fault has moved its embedding.

    `age` counts the fault's weeks from 1, and is 0 before it.
    """
    cases = populations.home.draw(rng, len(age))
    if fault == "other_population":
        others = populations.others[number % len(populations.others)].draw(rng, len(age))
        mixed = Cases(*(np.where(age > 0, *pair) for pair in zip(others, cases, strict=True)))
        return mixed, np.where(age > 0, rng.uniform(*_POPULATION_DISTANCE), 0.0)
    if fault == "worn_camera":
        wear = np.minimum(age / _WEAR_WEEKS, 1)
        return cases.shifted(_WORN_LOG_ODDS * wear * cases.labels), _WORN_DISTANCE * wear
    return cases, np.zeros(len(age))


def _photograph(
    rng: np.random.Generator, times: Ints, cases: Cases, distance: Floats, features: bool
) -> Rows:
    """An embedding is noise, plus the disease on one axis, plus the fault on another."""
    embedding = rng.standard_normal((len(times), EMBEDDING_WIDTH), np.float32)
    embedding[:, 0] += 2 * cases.scores
    direction = np.append(0, rng.standard_normal(EMBEDDING_WIDTH - 1))
    embedding += np.outer(distance, direction / np.linalg.norm(direction))
    names = ("sharpness", "brightness", "contrast", "field_coverage") if features else ()
    values = rng.normal(0.7, 0.05, (len(names), len(times)))
    values[:1] -= 0.02 * distance
    return Rows(
        times, names, values.round(3), fields={"score": cases.scores, "embedding": embedding}
    )


def _grade(rng: np.random.Generator, scans: Rows, truth: Bools) -> Grades:
    graded = np.flatnonzero(rng.random(len(scans)) < GRADED_SHARE)
    soonest, latest = (days * DAY for days in GRADE_DELAY_DAYS)
    known = scans.time[graded] + rng.integers(soonest, latest, len(graded))
    order = known.argsort()
    graded = graded[order]
    return Grades(graded, scans.fields["id"][graded], known[order], truth[graded].astype(np.int64))
