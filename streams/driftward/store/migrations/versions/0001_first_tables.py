"""The first tables, hypertables and views."""

from pathlib import Path

from alembic import op

from driftward.store.postgres import grant_reading, make_hypertables

revision = "0001"
down_revision = None

_TIME_COLUMNS = {
    "alarm_events": "time",
    "daily_levels": "day",
    "drift_scores": "week",
    "predictions": "time",
    "scans": "time",
    "score_levels": "time",
    "weekly_calibration": "week",
    "weekly_cohorts": "week",
    "weekly_drift": "week",
    "weekly_performance": "week",
}
_FOR_ANALYSTS = (
    "alarm_events",
    "alarms",
    "baselines",
    "cohort_changes",
    "daily_levels",
    "decisions",
    "drift_scores",
    "drifting_now",
    "incident_alarms",
    "incidents",
    "labels",
    "monitors",
    "offsets",
    "open_alarms",
    "predictions",
    "rejects",
    "reviews",
    "scans",
    "score_levels",
    "sources",
    "warming_up",
    "weekly_calibration",
    "weekly_cohorts",
    "weekly_drift",
    "weekly_performance",
)


def upgrade() -> None:
    connection = op.get_bind()
    script = Path(__file__).with_name(f"{revision}_{connection.dialect.name}.sql")
    for statement in script.read_text(encoding="utf-8").split(";\n")[:-1]:
        connection.exec_driver_sql(statement, execution_options={"no_parameters": True})
    if connection.dialect.name == "postgresql":
        make_hypertables(connection, _TIME_COLUMNS)
        grant_reading(connection, _FOR_ANALYSTS)
