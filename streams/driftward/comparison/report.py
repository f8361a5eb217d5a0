"""A comparison as one HTML page."""

from importlib.resources import files

import jinja2
import numpy as np
from markupsafe import Markup

from driftward.cells import LARGEST_NUMBER
from driftward.charts import Bar, Sample, bar_chart, paired_histogram
from driftward.comparison.columns import COLUMNS
from driftward.comparison.result import Comparison, Distributions, FeatureResult
from driftward.stats.contrast import aligned_counts

_MOST_PLOTS = 120
_MOST_CATEGORIES = 8


def render(result: Comparison, title: str) -> str:
    source = files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    template = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined).from_string(
        source
    )
    index = {feature.name: f for f, feature in enumerate(result.features)}
    plotted = [feature for feature in result.ranked if feature.n_reference or feature.n_current]
    plots = [
        (feature, _plot(feature, index[feature.name], result.distributions))
        for feature in plotted[:_MOST_PLOTS]
    ]
    unplotted = len(plotted) - len(plots)
    return template.render(
        title=title, result=result, columns=COLUMNS, plots=plots, unplotted=unplotted
    )


def _plot(feature: FeatureResult, index: int, sides: Distributions) -> Markup:
    if feature.categorical:
        return _category_plot(feature, index, sides)
    samples = []
    for label, tables in (("Reference", sides.reference), ("Current", sides.current)):
        values, counts = tables.table(index)
        numbers = values <= LARGEST_NUMBER
        samples.append(Sample(label, values[numbers], counts[numbers]))
    return paired_histogram(feature.name, *samples)


def _category_plot(feature: FeatureResult, index: int, sides: Distributions) -> Markup:
    """The categories whose share moved most."""
    cells, before, after = aligned_counts(sides.reference, sides.current, index)
    was, now = before / max(feature.n_reference, 1), after / max(feature.n_current, 1)
    bars = [
        Bar(sides.texts.get(cells[i], f"{cells[i]:g}"), now[i], note=f"(was {was[i]:.1%})")
        for i in np.argsort(-np.abs(now - was), kind="stable")[:_MOST_CATEGORIES]
    ]
    return bar_chart(feature.name, bars, written="{:.1%}".format)
