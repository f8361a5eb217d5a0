"""No table changes. Sources' state may now lack parts that earlier programs rely on."""

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    """Earlier state opens as it is. The new number makes those programs refuse the database."""
