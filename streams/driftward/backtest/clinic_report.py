"""The clinic backtest's results for people: a table of text, and a plot."""

from collections.abc import Iterator
from textwrap import wrap

from markupsafe import Markup

from driftward.backtest.clinics import SWEPT_COSTS, ClinicBacktest, Detection, PolicyResult
from driftward.charts import Bar, Line, bar_chart, line_chart, svg

_CELL = 390, 310  # pixels for each chart of the plot
_TIMED_FAULTS = {"raised_cutoff": "Raised cut-off", "worn_camera": "Worn camera"}
_COST_NAMES = {"miss": "a miss", "referral": "a needless referral", "review": "a review"}


def caption(result: ClinicBacktest) -> str:
    return (
        f"Ten clinics, {result.weeks} weeks, {result.scans_a_week} scans a week, "
        f"seeds {result.first_seed} to {result.first_seed + result.replays - 1}. {result.data}"
    )


def tables(result: ClinicBacktest) -> list[list[tuple[str, ...]]]:
    """The policies' records, their timing and the sweep. Each table's first row is its headings."""
    every = f"All {result.changed_clinics}"
    heads = "Policy", "Caught", every, "False alarms", "Extra misses", "Cost", "Avoidable"
    summary = [heads, *(_summary(policy, result) for policy in result.policies)]
    return [summary, list(_timings(result)), list(_sweep(result))]


def charts(result: ClinicBacktest) -> list[Markup]:
    bars = [Bar(policy.name, policy.avoidable_cost) for policy in result.policies]
    drawn = [bar_chart("Avoidable cost of one replay", bars, written=_money)]
    weeks = list(range(1, result.weeks + 1))
    for fault, name in _TIMED_FAULTS.items():
        found = {policy.name: _detection(policy, fault) for policy in result.policies}
        lines = [Line(policy, weeks, each.caught_by_week) for policy, each in found.items()]
        onset = _detection(result.policies[0], fault).onset
        title = f"{name} from week {onset}: replays caught"
        drawn.append(line_chart(title, lines, x_label="Week", y_range=(0, 1), shares=True))
    for swept in SWEPT_COSTS:
        points = [point for point in result.sweep if point.swept == swept]
        values = [point.value for point in points]
        lines = [
            Line(policy.name, values, [point.avoidable_cost[policy.name] for point in points])
            for policy in result.policies
        ]
        drawn.append(line_chart("Avoidable cost", lines, x_label=f"Cost of {_COST_NAMES[swept]}"))
    return drawn


def plot(result: ClinicBacktest) -> str:
    """All the charts in one SVG document, under the note on what was simulated."""
    width, height = _CELL
    notes = wrap(caption(result), 150)
    parts = [svg.element("rect", width="100%", height="100%", fill="white")]
    parts += [svg.text(note, 15, 22 + svg.ROW * row) for row, note in enumerate(notes)]
    top, drawn = 25 + svg.ROW * len(notes), charts(result)
    for number, chart in enumerate(drawn):
        x, y = 15 + width * (number % 3), top + height * (number // 3)
        parts.append(svg.element("svg", chart, x=x, y=y, width=width - 30, height=height))
    size = {"width": 3 * width, "height": top + height * len(drawn) // 3}
    style = {"font_family": "system-ui, sans-serif", "font_size": 13, "color": "black"}
    return svg.element("svg", *parts, xmlns="http://www.w3.org/2000/svg", **size, **style)


def _summary(policy: PolicyResult, result: ClinicBacktest) -> tuple[str, ...]:
    return (
        policy.name,
        f"{policy.caught:.2f} of {result.changed_clinics}",
        f"{policy.all_caught} of {result.replays}",
        f"{policy.false_alarm_rate:.1%}",
        f"{policy.extra_misses:.1f}",
        _money(policy.cost),
        _money(policy.avoidable_cost),
    )


def _timings(result: ClinicBacktest) -> Iterator[tuple[str, ...]]:
    found = [[_detection(policy, fault) for fault in _TIMED_FAULTS] for policy in result.policies]
    heads = (
        f"{name}, week {d.onset}" for name, d in zip(_TIMED_FAULTS.values(), found[0], strict=True)
    )
    yield "Median alarm (caught at once, by a week later)", *heads
    for policy, detections in zip(result.policies, found, strict=True):
        yield policy.name, *map(_timing, detections)


def _sweep(result: ClinicBacktest) -> Iterator[tuple[str, ...]]:
    yield "Avoidable cost at", *(policy.name for policy in result.policies)
    for point in result.sweep:
        changed = f"{point.value:,.15g} {_COST_NAMES[point.swept]}"
        yield changed, *map(_money, point.avoidable_cost.values())


def _timing(found: Detection) -> str:
    first, second = found.caught_by_week[found.onset - 1 : found.onset + 1]
    median = "never" if found.median_week is None else f"week {found.median_week}"
    return f"{median} ({first:.0%}, {second:.0%})"


def _detection(policy: PolicyResult, fault: str) -> Detection:
    return next(found for found in policy.detections if found.fault == fault)


def _money(amount: float) -> str:
    return f"{amount:,.0f}"
