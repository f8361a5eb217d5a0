"""One replay: simulated clinics through the real engine, and what each week left behind."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from driftward.arrays import Bools, Floats
from driftward.config.scan import ScanSettings
from driftward.engine.changes import Changes
from driftward.engine.core import Engine
from driftward.errors import InputError
from driftward.monitors.clinic.estimate import Rate
from driftward.monitors.clinic.validation import Validation
from driftward.monitors.judge import Monitor
from driftward.monitors.ledger import MemoryLedger
from driftward.monitors.scan.golden import prepare_golden
from driftward.records.clinic import WeeklyEvidence, WeeklyPerformance
from driftward.simulate.clinic_cases import Populations
from driftward.simulate.clinics import SCANS_A_WEEK, START, WEEKS, Clinic, Site, simulate_clinics
from driftward.times import WEEK, to_micros


class Week(NamedTuple):
    evidence: WeeklyEvidence
    auc: float
    published_rate: Rate
    graded: tuple[int, int]  # the caught and the missed among all the last 8 weeks' grades
    extra_misses: float  # against the reference's rates, by the true labels
    extra_referrals: float


class Run(NamedTuple):
    """One clinic in one replay. Weeks count from 1."""

    site: Site
    weeks: list[Week]
    alarm_weeks: list[int]  # of the engine's warning and critical messages


def replay(seed: int, populations: Populations, settings: ScanSettings) -> list[Run]:
    # A week more, since only a later scan ends the last. No published policy uses image features.
    network = simulate_clinics(seed, populations=populations, weeks=WEEKS + 1, features=False)
    settings = replace(settings, model_version=None, models={}, timezone="UTC")
    golden = prepare_golden(network.validation, network.cutoff, settings)
    assert golden.validation
    ledger = MemoryLedger(label for clinic in network.clinics for label in clinic.labels())
    engine = Engine(Monitor("scan", settings, goldens={"": golden}), ledger)
    rng, runs = np.random.default_rng(seed), []
    for clinic in network.clinics:
        engine.absorb(clinic.site.name, clinic.scans)
        runs.append(_read_run(clinic, engine.settle(), golden.validation, rng))
    return runs


def _read_run(
    clinic: Clinic, changes: Changes, validation: Validation, rng: np.random.Generator
) -> Run:
    aucs = {row.week: row.auc for row in changes.of(WeeklyPerformance)}
    week_of, weeks = (clinic.scans.time - START) // WEEK, []
    for number, evidence in enumerate(changes.of(WeeklyEvidence)[:WEEKS]):
        scans, truth = clinic.scans[week_of == number].fields, clinic.truth[week_of == number]
        referred = scans["referred"] == 1
        missed, needless = (truth & ~referred).sum(), (referred & ~truth).sum()
        week = Week(
            evidence,
            aucs[evidence.week] or 0.5,
            _published_rate(validation.calibration(scans["score"]), referred, rng),
            _graded_cases(clinic, START + (number + 1) * WEEK),
            extra_misses=float(missed - truth.sum() * (1 - evidence.reference_rate)),
            extra_referrals=float(needless - (~truth).sum() * (1 - evidence.specificity)),
        )
        weeks.append(week)
    if len(weeks) < WEEKS:
        raise InputError(f"The `drift` settings give no verdict on a week of {SCANS_A_WEEK} scans.")
    loud = (alarm for alarm in changes.alarms if alarm.severity != "info")
    alarm_weeks = {(to_micros(alarm.time) - 1 - START) // WEEK + 1 for alarm in loud}
    return Run(clinic.site, weeks, sorted(alarm_weeks))


def _graded_cases(clinic: Clinic, end: int) -> tuple[int, int]:
    grades = clinic.grades
    recent = (grades.label == 1) & (grades.time > end - 8 * WEEK) & (grades.time <= end)
    referred = clinic.scans.fields["referred"][grades.scan[recent]]
    return int(referred.sum()), int((1 - referred).sum())


def _published_rate(chances: Floats, referred: Bools, rng: np.random.Generator) -> Rate:
    """The original draws the scans as well as their labels, which widens its spread."""
    drawn = rng.integers(len(chances), size=(400, len(chances)))
    is_case = rng.random(drawn.shape) < chances[drawn]
    cases, caught = is_case.sum(axis=1), (is_case & referred[drawn]).sum(axis=1)
    spread = float((caught[cases > 0] / cases[cases > 0]).std()) if cases.any() else 0.5
    return Rate(float(chances[referred].sum() / chances.sum()), spread, float(chances.sum()))
