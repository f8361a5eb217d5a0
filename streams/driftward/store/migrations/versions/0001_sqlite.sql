CREATE TABLE alarm_events (
    alarm_id TEXT NOT NULL,
    sequence BIGINT NOT NULL,
    state TEXT NOT NULL,
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    kind TEXT NOT NULL,
    severity TEXT NOT NULL,
    time DATETIME NOT NULL,
    summary TEXT NOT NULL,
    evidence JSON NOT NULL,
    cohort JSON NOT NULL,
    CONSTRAINT alarm_events_key PRIMARY KEY (alarm_id, sequence, time)
);
CREATE INDEX alarm_events_by_monitor_source_id ON alarm_events (monitor, source_id);

CREATE TABLE alarms (
    alarm_id TEXT NOT NULL,
    sequence BIGINT NOT NULL,
    state TEXT NOT NULL,
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    rule TEXT NOT NULL,
    kind TEXT NOT NULL,
    severity TEXT NOT NULL,
    raised_at DATETIME NOT NULL,
    changed_at DATETIME NOT NULL,
    summary TEXT NOT NULL,
    evidence JSON NOT NULL,
    cohort JSON NOT NULL,
    snoozed_until DATETIME,
    CONSTRAINT alarms_key PRIMARY KEY (alarm_id)
);
CREATE INDEX alarms_by_monitor_source_id ON alarms (monitor, source_id);
CREATE INDEX alarms_by_state_raised_at ON alarms (state, raised_at);

CREATE TABLE arrival_habits (
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    arrived_at DATETIME NOT NULL,
    heard DOUBLE NOT NULL,
    due DOUBLE NOT NULL,
    gaps JSON NOT NULL,
    reported BOOLEAN NOT NULL,
    mass_alarm_id TEXT,
    CONSTRAINT arrival_habits_key PRIMARY KEY (monitor, source_id)
);

CREATE TABLE baselines (
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    version BIGINT NOT NULL,
    time DATETIME NOT NULL,
    reason TEXT NOT NULL,
    frozen BOOLEAN NOT NULL,
    first_day DATE,
    last_day DATE,
    CONSTRAINT baselines_key PRIMARY KEY (monitor, source_id, version)
);

CREATE TABLE cohort_changes (
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    time DATETIME NOT NULL,
    cohort JSON NOT NULL,
    CONSTRAINT cohort_changes_key PRIMARY KEY (monitor, source_id, time)
);

CREATE TABLE daily_levels (
    day DATE NOT NULL,
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    feature TEXT NOT NULL,
    status TEXT NOT NULL,
    level DOUBLE,
    baseline DOUBLE,
    low DOUBLE,
    high DOUBLE,
    z DOUBLE,
    frozen BOOLEAN NOT NULL,
    baseline_version BIGINT,
    baseline_reason TEXT,
    CONSTRAINT daily_levels_key PRIMARY KEY (monitor, source_id, feature, day)
);

CREATE TABLE decisions (
    decision_id TEXT NOT NULL,
    time DATETIME NOT NULL,
    monitor TEXT NOT NULL,
    source_id TEXT,
    week DATE,
    partial BOOLEAN NOT NULL,
    model_version TEXT,
    decision TEXT NOT NULL,
    rule TEXT,
    reason TEXT NOT NULL,
    positives BIGINT NOT NULL,
    negatives BIGINT NOT NULL,
    sensitivity DOUBLE,
    sensitivity_low DOUBLE,
    sensitivity_high DOUBLE,
    specificity DOUBLE,
    specificity_low DOUBLE,
    specificity_high DOUBLE,
    auc DOUBLE,
    auc_low DOUBLE,
    auc_high DOUBLE,
    labels_from DATETIME,
    drift_score DOUBLE,
    drift_level TEXT,
    cutoff DOUBLE,
    reference_metrics JSON NOT NULL,
    thresholds JSON NOT NULL,
    config_hash TEXT NOT NULL,
    reference_hash TEXT NOT NULL,
    candidate_hash TEXT,
    candidate_cutoff DOUBLE,
    CONSTRAINT decisions_key PRIMARY KEY (decision_id)
);
CREATE INDEX decisions_by_monitor_source_id_week ON decisions (monitor, source_id, week);

CREATE TABLE deliveries (
    webhook TEXT NOT NULL,
    alarm_id TEXT NOT NULL,
    sequence BIGINT NOT NULL,
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    queued_at DATETIME NOT NULL,
    due_at DATETIME,
    attempts BIGINT NOT NULL,
    failure TEXT,
    CONSTRAINT deliveries_key PRIMARY KEY (webhook, alarm_id, sequence)
);
CREATE INDEX deliveries_by_webhook_due_at ON deliveries (webhook, due_at);

CREATE TABLE drift_scores (
    week DATE NOT NULL,
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    drift_score DOUBLE NOT NULL,
    level TEXT NOT NULL,
    alarm_level TEXT NOT NULL,
    features BIGINT NOT NULL,
    tested BIGINT NOT NULL,
    drifted JSON NOT NULL,
    partial BOOLEAN NOT NULL,
    CONSTRAINT drift_scores_key PRIMARY KEY (monitor, source_id, week)
);

CREATE TABLE erasure_key (
    fingerprint BLOB NOT NULL,
    secret BLOB,
    CONSTRAINT erasure_key_key PRIMARY KEY (fingerprint)
);

CREATE TABLE erasures (
    digest BLOB NOT NULL,
    scope TEXT NOT NULL,
    within BLOB NOT NULL,
    number BIGINT NOT NULL,
    erased_at DATETIME NOT NULL,
    CONSTRAINT erasures_key PRIMARY KEY (digest, scope, within)
);
CREATE INDEX erasures_by_number ON erasures (number);

CREATE TABLE fleet_progress (
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    alarm_messages BIGINT NOT NULL,
    labels JSON NOT NULL,
    CONSTRAINT fleet_progress_key PRIMARY KEY (monitor)
);

CREATE TABLE fleet_sources (
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    events BIGINT NOT NULL,
    latest DATETIME NOT NULL,
    CONSTRAINT fleet_sources_key PRIMARY KEY (monitor, source_id)
);

CREATE TABLE fleet_tallies (
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    week DATE NOT NULL,
    devices BIGINT NOT NULL,
    tally BLOB NOT NULL,
    judged BOOLEAN NOT NULL,
    CONSTRAINT fleet_tallies_key PRIMARY KEY (monitor, week)
);

CREATE TABLE incident_alarms (
    alarm_id TEXT NOT NULL,
    incident_id TEXT NOT NULL,
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    CONSTRAINT incident_alarms_key PRIMARY KEY (alarm_id)
);
CREATE INDEX incident_alarms_by_incident_id ON incident_alarms (incident_id);

CREATE TABLE incidents (
    alarm_id TEXT NOT NULL,
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    cohort JSON NOT NULL,
    rules JSON NOT NULL,
    first_day DATE NOT NULL,
    last_day DATE,
    peak_devices BIGINT NOT NULL,
    peak_day DATE NOT NULL,
    CONSTRAINT incidents_key PRIMARY KEY (alarm_id)
);

CREATE TABLE labels (
    kind TEXT NOT NULL,
    source_id TEXT NOT NULL,
    case_id TEXT NOT NULL,
    monitor TEXT NOT NULL,
    time DATETIME NOT NULL,
    label BIGINT NOT NULL,
    CONSTRAINT labels_key PRIMARY KEY (kind, source_id, case_id, monitor, time)
);
CREATE INDEX labels_by_kind_time ON labels (kind, time);

CREATE TABLE listening (
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    listened DOUBLE NOT NULL,
    ticked_at DATETIME,
    CONSTRAINT listening_key PRIMARY KEY (monitor)
);

CREATE TABLE monitors (
    monitor TEXT NOT NULL,
    kind TEXT NOT NULL,
    settings JSON NOT NULL,
    CONSTRAINT monitors_key PRIMARY KEY (monitor)
);

CREATE TABLE offsets (
    topic TEXT NOT NULL,
    partition BIGINT NOT NULL,
    epoch BIGINT NOT NULL,
    next_offset BIGINT NOT NULL,
    read_offset BIGINT NOT NULL,
    end_offset BIGINT NOT NULL,
    frontier BIGINT NOT NULL,
    topic_id TEXT,
    updated_at DATETIME NOT NULL,
    CONSTRAINT offsets_key PRIMARY KEY (topic, partition)
);

CREATE TABLE outbox (
    alarm_id TEXT NOT NULL,
    sequence BIGINT NOT NULL,
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    time DATETIME NOT NULL,
    queued_at DATETIME NOT NULL,
    message TEXT NOT NULL,
    CONSTRAINT outbox_key PRIMARY KEY (alarm_id, sequence)
);

CREATE TABLE owners (
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    partition BIGINT,
    next_offset BIGINT NOT NULL,
    revision BIGINT NOT NULL,
    arrived_at DATETIME,
    CONSTRAINT owners_key PRIMARY KEY (monitor, source_id)
);

CREATE TABLE parked (
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    from_partition BIGINT NOT NULL,
    last_offset BIGINT NOT NULL,
    home BIGINT NOT NULL,
    first_sent BIGINT NOT NULL,
    parked_at DATETIME NOT NULL,
    data BLOB NOT NULL,
    CONSTRAINT parked_key PRIMARY KEY (monitor, source_id, from_partition, last_offset)
);
CREATE INDEX parked_by_monitor_home ON parked (monitor, home);

CREATE TABLE predictions (
    time DATETIME NOT NULL,
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    event_id TEXT NOT NULL,
    score DOUBLE,
    flagged BOOLEAN,
    CONSTRAINT predictions_key PRIMARY KEY (monitor, source_id, event_id, time)
);

CREATE TABLE reference_sets (
    monitor TEXT NOT NULL,
    model_version TEXT NOT NULL,
    version BIGINT NOT NULL,
    digest TEXT NOT NULL,
    rows BIGINT NOT NULL,
    content BLOB NOT NULL,
    cutoff DOUBLE,
    calibration TEXT,
    sensitivity DOUBLE,
    specificity DOUBLE,
    prevalence DOUBLE,
    CONSTRAINT reference_sets_key PRIMARY KEY (monitor, model_version, version)
);

CREATE TABLE rejects (
    topic TEXT NOT NULL,
    partition BIGINT NOT NULL,
    kafka_offset BIGINT NOT NULL,
    reason TEXT NOT NULL,
    detail TEXT NOT NULL,
    rejected_at DATETIME NOT NULL,
    CONSTRAINT rejects_key PRIMARY KEY (topic, partition, kafka_offset, reason)
);
CREATE INDEX rejects_by_rejected_at ON rejects (rejected_at);

CREATE TABLE reviews (
    alarm_id TEXT NOT NULL,
    sequence BIGINT NOT NULL,
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    action TEXT NOT NULL,
    reviewer TEXT NOT NULL,
    note TEXT NOT NULL,
    reviewed_at DATETIME NOT NULL,
    verdict TEXT,
    new_baseline BOOLEAN NOT NULL,
    snoozed_until DATETIME,
    CONSTRAINT reviews_key PRIMARY KEY (alarm_id, sequence)
);
CREATE INDEX reviews_by_monitor_source_id ON reviews (monitor, source_id);

CREATE TABLE scans (
    time DATETIME NOT NULL,
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    scan_id TEXT NOT NULL,
    score DOUBLE,
    referred BOOLEAN,
    subject_id TEXT,
    model_version TEXT,
    cohort JSON NOT NULL,
    CONSTRAINT scans_key PRIMARY KEY (monitor, source_id, scan_id, time)
);

CREATE TABLE score_levels (
    time DATETIME NOT NULL,
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    scores BIGINT NOT NULL,
    mean_score DOUBLE,
    flag_rate DOUBLE,
    status TEXT NOT NULL,
    CONSTRAINT score_levels_key PRIMARY KEY (monitor, source_id, time)
);

CREATE TABLE source_state (
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    part TEXT NOT NULL,
    data BLOB NOT NULL,
    CONSTRAINT source_state_key PRIMARY KEY (monitor, source_id, part)
);

CREATE TABLE sources (
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    latest DATETIME,
    week DATE,
    events BIGINT NOT NULL,
    repeats BIGINT NOT NULL,
    unconfirmed DATETIME,
    warmup_done BIGINT NOT NULL,
    warmup_needed BIGINT NOT NULL,
    warmup_unit TEXT NOT NULL,
    cohort JSON NOT NULL,
    CONSTRAINT sources_key PRIMARY KEY (monitor, source_id)
);

CREATE TABLE weekly_calibration (
    week DATE NOT NULL,
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    labels BIGINT NOT NULL,
    positives BIGINT NOT NULL,
    expected DOUBLE NOT NULL,
    brier DOUBLE NOT NULL,
    calibration_error DOUBLE NOT NULL,
    reliability JSON NOT NULL,
    status TEXT NOT NULL,
    CONSTRAINT weekly_calibration_key PRIMARY KEY (monitor, source_id, week)
);

CREATE TABLE weekly_cohorts (
    week DATE NOT NULL,
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    field TEXT NOT NULL,
    value TEXT NOT NULL,
    suppressed BOOLEAN NOT NULL,
    devices BIGINT,
    drifted BIGINT,
    drift_rate DOUBLE,
    drift_low DOUBLE,
    drift_high DOUBLE,
    alarmed BIGINT,
    alarm_rate DOUBLE,
    alarm_low DOUBLE,
    alarm_high DOUBLE,
    faulty BIGINT,
    fault_rate DOUBLE,
    fault_low DOUBLE,
    fault_high DOUBLE,
    CONSTRAINT weekly_cohorts_key PRIMARY KEY (monitor, week, field, value)
);

CREATE TABLE weekly_drift (
    week DATE NOT NULL,
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    feature TEXT NOT NULL,
    n BIGINT NOT NULL,
    missing BIGINT NOT NULL,
    mean DOUBLE,
    std DOUBLE,
    p05 DOUBLE,
    p25 DOUBLE,
    p50 DOUBLE,
    p75 DOUBLE,
    p95 DOUBLE,
    psi DOUBLE,
    ks DOUBLE,
    p_value DOUBLE,
    status TEXT NOT NULL,
    partial BOOLEAN NOT NULL,
    reference_version BIGINT,
    cohort JSON NOT NULL,
    CONSTRAINT weekly_drift_key PRIMARY KEY (monitor, source_id, week, feature)
);

CREATE TABLE weekly_evidence_internal (
    week DATE NOT NULL,
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    scans BIGINT NOT NULL,
    referrals BIGINT NOT NULL,
    expected_cases DOUBLE NOT NULL,
    pooled_rate DOUBLE NOT NULL,
    pooled_sd DOUBLE NOT NULL,
    pooled_cases DOUBLE NOT NULL,
    caught BIGINT NOT NULL,
    missed BIGINT NOT NULL,
    trust DOUBLE NOT NULL,
    drifted BOOLEAN NOT NULL,
    cutoff_moved BOOLEAN NOT NULL,
    reference_rate DOUBLE NOT NULL,
    specificity DOUBLE NOT NULL,
    prevalence DOUBLE NOT NULL,
    CONSTRAINT weekly_evidence_internal_key PRIMARY KEY (monitor, source_id, week)
);

CREATE TABLE weekly_performance (
    week DATE NOT NULL,
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    partial BOOLEAN NOT NULL,
    model_version TEXT,
    scans BIGINT NOT NULL,
    decision TEXT NOT NULL,
    note TEXT NOT NULL,
    reference_version BIGINT,
    cutoff DOUBLE,
    cutoff_source TEXT,
    auc DOUBLE,
    trust DOUBLE,
    estimate DOUBLE,
    estimate_low DOUBLE,
    estimate_high DOUBLE,
    belief DOUBLE,
    p_below DOUBLE,
    harm DOUBLE,
    CONSTRAINT weekly_performance_key PRIMARY KEY (monitor, source_id, week)
);

CREATE VIEW drifting_now AS
    SELECT d.monitor, d.source_id, d.feature, d.week, d.status, d.n, d.mean, d.psi, d.ks,
           d.cohort
    FROM sources s
    JOIN weekly_drift d ON (d.monitor, d.source_id, d.week) = (s.monitor, s.source_id, s.week)
    WHERE d.status = 'drifted';

CREATE VIEW open_alarms AS
    SELECT alarm_id, monitor, source_id, kind, severity, state, raised_at, summary, evidence,
           cohort
    FROM alarms
    WHERE state <> 'resolved';

CREATE VIEW warming_up AS
    SELECT monitor, source_id, warmup_done, warmup_needed, warmup_unit
    FROM sources
    WHERE warmup_done < warmup_needed;
