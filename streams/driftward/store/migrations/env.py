"""Alembic's entry point. It runs in the caller's transaction, on the caller's connection."""

from alembic import context

from driftward.store.migrating import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
