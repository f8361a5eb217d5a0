"""The first tables, hypertables and views."""

from alembic import op

from driftward.store.postgres import grant_reading, make_hypertables
from driftward.store.schema import TABLES, metadata
from driftward.store.views import VIEWS

revision = "0001"
down_revision = None

_INTERNAL = {
    "source_state",
    "parked",
    "outbox",
    "owners",
    "weekly_evidence_internal",
    "reference_sets",
    "fleet_progress",
    "fleet_sources",
    "fleet_tallies",
    "listening",
    "arrival_habits",
    "erasures",
    "erasure_key",
    "deliveries",
}


def upgrade() -> None:
    connection = op.get_bind()
    metadata.create_all(connection)
    for name, query in VIEWS.items():
        op.execute(f"CREATE VIEW {name} AS {query}")
    if connection.dialect.name == "postgresql":
        make_hypertables(
            connection, {kind.table: kind.hypertable_on for kind in TABLES if kind.hypertable_on}
        )
        grant_reading(connection, [*(metadata.tables.keys() - _INTERNAL), *VIEWS])
