"""The clinic backtest: many replays, each policy's record on them, and a sweep of the costs."""

from collections.abc import Callable, Iterable, Iterator
from statistics import fmean, median_high
from typing import NamedTuple

import msgspec
from msgspec.structs import replace
from threadpoolctl import threadpool_limits

from driftward.backtest.clinic_policies import OURS, POLICIES, Policy
from driftward.backtest.clinic_replay import Run, replay
from driftward.config.clinic import Costs, Safety
from driftward.config.scan import ScanSettings
from driftward.simulate.clinic_cases import Populations
from driftward.simulate.clinics import SCANS_A_WEEK, WEEKS

SWEPT_COSTS = ("miss", "referral", "review")
SWEEP_FACTORS = (0.25, 0.5, 1, 2, 4)
_NEVER = WEEKS + 1


class Detection(msgspec.Struct):
    """How one policy did at one changed clinic."""

    clinic: str
    fault: str
    onset: int
    median_week: int | None  # None if it was missed in half the replays
    caught_by_week: list[float]  # the share of replays, for each week from the first


class PolicyResult(msgspec.Struct):
    """Means for one replay, except `all_caught`, which counts replays."""

    name: str
    rule: str
    caught: float
    all_caught: int
    false_alarm_rate: float  # of the stable clinics' runs
    early_alarms: float  # at a changed clinic before its change
    extra_misses: float
    cost: float
    avoidable_cost: float  # the cost less the reviews of changed clinics
    detections: list[Detection]


class SweepPoint(msgspec.Struct):
    """Every policy decides anew with one cost changed. The costs go by policy."""

    swept: str
    value: float
    cost: dict[str, float]
    avoidable_cost: dict[str, float]


class ClinicBacktest(msgspec.Struct):
    data: str  # what is real and what is simulated
    replays: int
    first_seed: int
    weeks: int
    scans_a_week: int
    changed_clinics: int
    costs: Costs
    policies: list[PolicyResult]
    sweep: list[SweepPoint]


class Outcome(NamedTuple):
    """Of one policy on one run."""

    false_alarm: bool
    caught_in: int
    extra_misses: float
    avoidable_cost: float
    cost: float


def backtest_clinics(
    populations: Populations,
    settings: ScanSettings,
    seeds: range,
    track: Callable[[range], Iterable[int]] = iter,
) -> ClinicBacktest:
    """`track` may wrap the seeds in a progress bar."""
    with threadpool_limits(1):  # the matrices are small, and threads only wait for each other
        replays = [replay(seed, populations, settings) for seed in track(seeds)]
    costs, safety = settings.costs, settings.safety
    return ClinicBacktest(
        data=populations.description,
        replays=len(seeds),
        first_seed=seeds.start,
        weeks=WEEKS,
        scans_a_week=SCANS_A_WEEK,
        changed_clinics=sum(run.site.fault != "none" for run in replays[0]),
        costs=costs,
        policies=[_record_of(policy, replays, costs, safety) for policy in POLICIES],
        sweep=[
            _sweep_point(replays, swept, getattr(costs, swept) * factor, settings)
            for swept in SWEPT_COSTS
            for factor in SWEEP_FACTORS
        ],
    )


def firing_weeks(policy: Policy, run: Run, costs: Costs, safety: Safety) -> Iterator[int]:
    weeks = range(1, len(run.weeks) + 1)
    return (week for week in weeks if policy.fires(run.weeks[:week], costs, safety))


def outcome_of(run: Run, alarm_weeks: Iterable[int], costs: Costs) -> Outcome:
    """Harm counts from a change until the week before its alarm. Each alarm costs a review."""
    onset = _NEVER if run.site.fault == "none" else run.site.onset
    false_alarm, caught_in = False, _NEVER
    for week in alarm_weeks:
        if week >= onset:
            caught_in = week
            break
        false_alarm = True
    unnoticed = run.weeks[onset - 1 : caught_in - 1]
    misses = max(sum(week.extra_misses for week in unnoticed), 0)
    referrals = max(sum(week.extra_referrals for week in unnoticed), 0)
    avoidable = costs.miss * misses + costs.referral * referrals + costs.review * false_alarm
    cost = avoidable + costs.review * (caught_in < _NEVER)
    return Outcome(false_alarm, caught_in, misses, avoidable, cost)


def _record_of(
    policy: Policy, replays: list[list[Run]], costs: Costs, safety: Safety
) -> PolicyResult:
    def alarm_weeks(run: Run) -> Iterable[int]:
        return run.alarm_weeks if policy is OURS else firing_weeks(policy, run, costs, safety)

    outcomes = [[outcome_of(run, alarm_weeks(run), costs) for run in runs] for runs in replays]
    by_site = dict(zip((run.site for run in replays[0]), zip(*outcomes, strict=True), strict=True))
    changed = {site: each for site, each in by_site.items() if site.fault != "none"}
    stable = [outcome for site in by_site.keys() - changed for outcome in by_site[site]]
    caught = [sum(outcome.caught_in < _NEVER for outcome in each) for each in outcomes]
    early = sum(outcome.false_alarm for each in changed.values() for outcome in each)
    return PolicyResult(
        name=policy.name,
        rule=policy.rule,
        caught=fmean(caught),
        all_caught=caught.count(len(changed)),
        false_alarm_rate=fmean(outcome.false_alarm for outcome in stable),
        early_alarms=early / len(replays),
        extra_misses=fmean(sum(outcome.extra_misses for outcome in each) for each in outcomes),
        cost=fmean(sum(outcome.cost for outcome in each) for each in outcomes),
        avoidable_cost=fmean(sum(outcome.avoidable_cost for outcome in each) for each in outcomes),
        detections=[
            Detection(site.name, site.fault, site.onset, *_timing([o.caught_in for o in each]))
            for site, each in changed.items()
        ],
    )


def _timing(caught_in: list[int]) -> tuple[int | None, list[float]]:
    median = median_high(caught_in)
    shares = [fmean(caught <= week for caught in caught_in) for week in range(1, _NEVER)]
    return median if median < _NEVER else None, shares


def _sweep_point(
    replays: list[list[Run]], swept: str, value: float, settings: ScanSettings
) -> SweepPoint:
    costs, point = replace(settings.costs, **{swept: value}), SweepPoint(swept, value, {}, {})
    for policy in POLICIES:
        outcomes = [
            outcome_of(run, firing_weeks(policy, run, costs, settings.safety), costs)
            for runs in replays
            for run in runs
        ]
        avoidable = sum(each.avoidable_cost for each in outcomes)
        point.avoidable_cost[policy.name] = avoidable / len(replays)
        point.cost[policy.name] = sum(each.cost for each in outcomes) / len(replays)
    return point
