"""Bringing a database to this program's version of the tables."""

from pathlib import Path

import sqlalchemy as sa

from driftward.errors import InputError, StateError

VERSION_TABLE = "driftward_version"
_MIGRATIONS = Path(__file__).parent / "migrations"
# Each file's name starts with its revision, so the usual start needs no Alembic, which is slow.
REVISIONS = sorted(path.name[:4] for path in (_MIGRATIONS / "versions").glob("[0-9]*.py"))


def check_version(connection: sa.Connection, name: str, may_migrate: bool) -> bool:
    """Whether the tables are current. Refuses a database that this program must not touch."""
    version = None
    if sa.inspect(connection).has_table(VERSION_TABLE):
        version = connection.scalar(sa.text(f"SELECT version_num FROM {VERSION_TABLE}"))
    if version is not None and version not in REVISIONS:
        raise StateError(
            f"A newer Driftward has migrated {name} to format {version}, and this one knows up to "
            f"{REVISIONS[-1]}. Upgrade this one."
        )
    if version != REVISIONS[-1] and not may_migrate:
        holds = "an older format" if version else "no Driftward tables"
        raise InputError(f"The database at {name} has {holds}. Run `driftward init` on it.")
    return version == REVISIONS[-1]


def migrate(connection: sa.Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "head")
