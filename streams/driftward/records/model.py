"""What a wearable's model said, and how well that matched the labels."""

from datetime import datetime
from typing import Annotated

from driftward.records.base import Monday, MonitorName, Record, SourceId, doc
from driftward.records.drift import Status


class ScoreLevel(Record):
    """The model's scores and flags on one device in one pane, which is a day by default."""

    table = "score_levels"
    key = ("monitor", "source_id", "time")
    hypertable_on = "time"

    time: Annotated[datetime, doc("The pane's start")]
    monitor: MonitorName
    source_id: SourceId
    scores: Annotated[int, doc("Events with a score")]
    mean_score: Annotated[float | None, doc("Their mean")]
    flag_rate: Annotated[float | None, doc("Of the events that said, the share that was flagged")]
    status: Annotated[Status, doc("trending if the scores have moved, but perhaps with the inputs")]


class WeeklyCalibration(Record):
    """Scores against the labels that became known in one week, on one device or the whole fleet."""

    table = "weekly_calibration"
    key = ("monitor", "source_id", "week")
    hypertable_on = "week"

    week: Monday
    monitor: MonitorName
    source_id: Annotated[str, doc("The device, or 'fleet' for all of them")]
    labels: Annotated[int, doc("Labelled events that have a score between 0 and 1")]
    positives: Annotated[int, doc("Those labelled 1")]
    expected: Annotated[float, doc("The sum of their scores: the positives that the model expects")]
    brier: Annotated[float, doc("Mean of (score - label) squared")]
    calibration_error: Annotated[float, doc("Expected calibration error, over ten equal bins")]
    reliability: Annotated[
        list[dict[str, float]], doc("For each bin with labels: low, high, labels, score, observed")
    ]
    status: Annotated[Status, doc("The verdict on the weeks up to this one")]
