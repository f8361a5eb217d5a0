"""The database: TimescaleDB, plain PostgreSQL or SQLite, through one set of tables and queries."""
