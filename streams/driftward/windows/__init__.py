"""Event time, panes, and the reference and current windows of one source."""
