"""Small SVG charts, drawn on the server.

Each function returns a whole `<svg>` element as `Markup`: put it in a template as it is, or write
it to a `.svg` file. A chart fills the width that it is given and keeps its text at reading size.
It needs no script or style sheet, and takes the text colour of the page around it.
"""

from driftward.charts.bars import Bar, Sample, bar_chart, paired_histogram
from driftward.charts.heat import heat_map
from driftward.charts.lines import Line, Marker, Period, line_chart
from driftward.charts.svg import Threshold, Tone

__all__ = [
    "Bar",
    "Line",
    "Marker",
    "Period",
    "Sample",
    "Threshold",
    "Tone",
    "bar_chart",
    "heat_map",
    "line_chart",
    "paired_histogram",
]
