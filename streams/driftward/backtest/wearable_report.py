"""The wearable backtest's results for people: tables and charts."""

from markupsafe import Markup

from driftward.backtest.wearable_scores import MISSED, FaultResult, Figures, WearableBacktest
from driftward.charts import Bar, Threshold, bar_chart

Table = list[tuple[str, ...]]

_KINDS = ("acute_change", "physiological_drift", "sensor_drift", "input_drift", MISSED)


def tables(result: WearableBacktest) -> list[Table]:
    """The policies and, for a simulation, the faults and causes. Each starts with its headings."""
    value = f"PPV at {result.prevalence:.3g}"
    heads = "Policy", "Alarms a device-year", "Device-years", "Caught", "Of", "Median delay", value
    policies = [heads, *(_policy(*each) for each in result.policies.items())]
    if not result.faults:
        return [policies]
    faults: Table = [("Fault", "Right alarm", "Alarmed", "Within", "Of", "Median delay")]
    faults += map(_fault, result.faults)
    causes: Table = [("Cause as raised (in the end)", *_KINDS)]
    causes += (_causes(fault) for fault in result.faults if fault.causes)
    naming: Table = [("Causes", "Right, of those named", "Left unnamed")]
    naming += ((when, _share(n.right), _share(n.unnamed)) for when, n in result.naming.items())
    return [policies, faults, causes, naming]


def charts(result: WearableBacktest) -> list[Markup]:
    policies = result.policies.items()
    false = [Bar(name, figures.alarms_per_device_year) for name, figures in policies]
    useful = [Bar(name, figures.positive_predictive_value) for name, figures in policies]
    budget = Threshold(result.alert_budget, "Budget")
    return [
        bar_chart("False alarms a device-year", false, threshold=budget),
        bar_chart("Share of alarms that are real", useful, written=_share),
    ]


def _policy(name: str, figures: Figures) -> tuple[str, ...]:
    rate = figures.alarms_per_device_year
    return (
        name,
        "-" if rate is None else f"{rate:.2f}",
        f"{figures.device_years:.1f}",
        _share(figures.detection_rate),
        str(figures.changes),
        _duration(figures.median_delay_days),
        _share(figures.positive_predictive_value),
    )


def _fault(fault: FaultResult) -> tuple[str, ...]:
    return (
        fault.fault,
        fault.expected or "none",
        _share(fault.alarm_rate),
        _duration(fault.within_days),
        str(fault.devices),
        _duration(fault.median_delay_days),
    )


def _causes(fault: FaultResult) -> tuple[str, ...]:
    counts = (f"{fault.causes.get(k, 0)} ({fault.final_causes.get(k, 0)})" for k in _KINDS)
    return fault.fault, *counts


def _share(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def _duration(days: float | None) -> str:
    return "-" if days is None else f"{days * 24:.2g} h" if days < 1 else f"{days:.2g} days"
