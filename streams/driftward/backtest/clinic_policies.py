"""When each policy would call for a review: ours, and the four that ClinicDrift published."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from driftward.backtest.clinic_replay import Week
from driftward.config.clinic import Costs, Safety
from driftward.monitors.clinic.decision import believe, decide, expected_harm
from driftward.monitors.clinic.estimate import Rate, pool


class Policy(NamedTuple):
    name: str
    rule: str
    fires: Callable[[Sequence[Week], Costs, Safety], bool]  # given the weeks up to this one


def _ours(weeks: Sequence[Week], costs: Costs, safety: Safety) -> bool:
    return decide(weeks[-1].evidence, costs, safety).action in ("warn", "pull")


def _clinic_drift(weeks: Sequence[Week], costs: Costs, _: Safety) -> bool:
    (mean, sd, _cases), (caught, missed) = _three_weeks(weeks), weeks[-1].graded
    evidence = replace(
        weeks[-1].evidence, pooled_rate=mean, pooled_sd=sd, caught=caught, missed=missed
    )
    belief = believe(evidence)
    costly = expected_harm(evidence, belief.mean, costs) > costs.review
    return costly and (evidence.trust < 0.5 or belief.below(0.8) >= 0.8)


def _wait_for_grades(weeks: Sequence[Week], *_: object) -> bool:
    (caught, missed), reference = weeks[-1].graded, weeks[-1].evidence.reference_rate
    return caught + missed >= 5 and caught / (caught + missed) < reference - 0.15


def _watch_estimate(weeks: Sequence[Week], *_: object) -> bool:
    return _three_weeks(weeks).mean < weeks[-1].evidence.reference_rate - 0.10


def _watch_drift(weeks: Sequence[Week], *_: object) -> bool:
    return len(weeks) > 1 and min(weeks[-1].auc, weeks[-2].auc) > 0.8


def _three_weeks(weeks: Sequence[Week]) -> Rate:
    return pool([week.published_rate for week in weeks[-3:]])


OURS = Policy("Driftward", "The alarms of the engine itself", _ours)
POLICIES = (
    OURS,
    Policy("ClinicDrift", "Harm over a review's cost, with drift or a low belief", _clinic_drift),
    Policy("Wait for grades", "5 or more graded cases, 0.15 under the reference", _wait_for_grades),
    Policy("Watch the estimate", "3-week mean 0.10 under the reference", _watch_estimate),
    Policy("Watch drift", "AUC over 0.8 for two weeks running", _watch_drift),
)
