"""Views that answer the first questions, in SQL that both databases take."""

VIEWS = {
    "drifting_now": """
        SELECT d.monitor, d.source_id, d.feature, d.week, d.status, d.n, d.mean, d.psi, d.ks,
               d.cohort
        FROM sources s
        JOIN weekly_drift d ON (d.monitor, d.source_id, d.week) = (s.monitor, s.source_id, s.week)
        WHERE d.status = 'drifted'""",
    "open_alarms": """
        SELECT alarm_id, monitor, source_id, kind, severity, state, raised_at, summary, evidence,
               cohort
        FROM alarms
        WHERE state <> 'resolved'""",
    "warming_up": """
        SELECT monitor, source_id, warmup_done, warmup_needed, warmup_unit
        FROM sources
        WHERE warmup_done < warmup_needed""",
}
