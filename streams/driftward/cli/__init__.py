"""The `driftward` command."""
