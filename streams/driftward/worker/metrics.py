"""The worker's Prometheus metrics. No label names a source."""

from prometheus_client import Counter, Gauge, Histogram

lag = Gauge("driftward_lag_messages", "Messages not yet stored", ["topic", "partition"])
events = Counter("driftward_events", "Events given to the engine", ["monitor"])
rejects = Counter("driftward_rejects", "Messages sent to the rejects topic", ["reason"])
commit_seconds = Histogram("driftward_commit_seconds", "Time in each transaction of results")
outbox_age = Gauge("driftward_outbox_age_seconds", "How long the oldest unsent alarm has waited")
state_bytes = Gauge("driftward_state_bytes", "Packed state of the sources in memory")
ready = Gauge("driftward_ready", "1 while the worker is in its group and reaches both services")
