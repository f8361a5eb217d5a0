CREATE TABLE alarm_events (
    alarm_id TEXT NOT NULL,
    sequence BIGINT NOT NULL,
    state TEXT NOT NULL,
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    kind TEXT NOT NULL,
    severity TEXT NOT NULL,
    time TIMESTAMP WITH TIME ZONE NOT NULL,
    summary TEXT NOT NULL,
    evidence JSONB NOT NULL,
    cohort JSONB NOT NULL,
    CONSTRAINT alarm_events_key PRIMARY KEY (alarm_id, sequence, time)
);
CREATE INDEX alarm_events_by_monitor_source_id ON alarm_events (monitor, source_id);
COMMENT ON TABLE alarm_events IS 'One change of an alarm: a message on the alarm topic.';
COMMENT ON COLUMN alarm_events.alarm_id IS 'The episode; the same on every replay of the same events';
COMMENT ON COLUMN alarm_events.sequence IS 'Counts this alarm''s messages from 1';
COMMENT ON COLUMN alarm_events.state IS 'What happened to the alarm';
COMMENT ON COLUMN alarm_events.monitor IS 'The monitor''s name in the configuration';
COMMENT ON COLUMN alarm_events.source_id IS 'The device or clinic';
COMMENT ON COLUMN alarm_events.kind IS 'The likely cause; input_drift where it is unknown';
COMMENT ON COLUMN alarm_events.severity IS 'Only warning and critical count against an alert budget';
COMMENT ON COLUMN alarm_events.time IS 'Event time of the change';
COMMENT ON COLUMN alarm_events.summary IS 'What moved, for a person to read';
COMMENT ON COLUMN alarm_events.evidence IS 'The figures behind the summary';
COMMENT ON COLUMN alarm_events.cohort IS 'The source''s cohort fields, as last sent';

CREATE TABLE alarms (
    alarm_id TEXT NOT NULL,
    sequence BIGINT NOT NULL,
    state TEXT NOT NULL,
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    rule TEXT NOT NULL,
    kind TEXT NOT NULL,
    severity TEXT NOT NULL,
    raised_at TIMESTAMP WITH TIME ZONE NOT NULL,
    changed_at TIMESTAMP WITH TIME ZONE NOT NULL,
    summary TEXT NOT NULL,
    evidence JSONB NOT NULL,
    cohort JSONB NOT NULL,
    snoozed_until TIMESTAMP WITH TIME ZONE,
    CONSTRAINT alarms_key PRIMARY KEY (alarm_id)
);
CREATE INDEX alarms_by_monitor_source_id ON alarms (monitor, source_id);
CREATE INDEX alarms_by_state_raised_at ON alarms (state, raised_at);
COMMENT ON TABLE alarms IS 'Each alarm as it stands now.';
COMMENT ON COLUMN alarms.alarm_id IS 'The episode';
COMMENT ON COLUMN alarms.sequence IS 'The number of its latest message';
COMMENT ON COLUMN alarms.state IS 'It is open unless resolved';
COMMENT ON COLUMN alarms.monitor IS 'The monitor''s name in the configuration';
COMMENT ON COLUMN alarms.source_id IS 'The device or clinic';
COMMENT ON COLUMN alarms.rule IS 'The check that raised it; a source has one open alarm for each';
COMMENT ON COLUMN alarms.kind IS 'The likely cause';
COMMENT ON COLUMN alarms.severity IS 'The highest that it reached';
COMMENT ON COLUMN alarms.raised_at IS 'Event time of its first message';
COMMENT ON COLUMN alarms.changed_at IS 'Event time of its latest message';
COMMENT ON COLUMN alarms.summary IS 'What moved, as last raised or escalated';
COMMENT ON COLUMN alarms.evidence IS 'The figures behind the summary';
COMMENT ON COLUMN alarms.cohort IS 'The source''s cohort fields, as last sent';
COMMENT ON COLUMN alarms.snoozed_until IS 'Clock time at which its snooze ends';

CREATE TABLE arrival_habits (
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    arrived_at TIMESTAMP WITH TIME ZONE NOT NULL,
    heard DOUBLE PRECISION NOT NULL,
    due DOUBLE PRECISION NOT NULL,
    gaps JSONB NOT NULL,
    reported BOOLEAN NOT NULL,
    mass_alarm_id TEXT,
    CONSTRAINT arrival_habits_key PRIMARY KEY (monitor, source_id)
);
COMMENT ON TABLE arrival_habits IS 'When a source was last heard, and the long gaps that are usual for it.';
COMMENT ON COLUMN arrival_habits.monitor IS 'The monitor''s name in the configuration';
COMMENT ON COLUMN arrival_habits.source_id IS 'The device or clinic';
COMMENT ON COLUMN arrival_habits.arrived_at IS 'The latest arrival that was noted';
COMMENT ON COLUMN arrival_habits.heard IS 'Seconds for which the pipeline had been alive and caught up';
COMMENT ON COLUMN arrival_habits.due IS 'The time on that clock at which it counts as silent';
COMMENT ON COLUMN arrival_habits.gaps IS 'Its recent long gaps: when each ended, and its length';
COMMENT ON COLUMN arrival_habits.reported IS 'An alarm has told of its present silence';
COMMENT ON COLUMN arrival_habits.mass_alarm_id IS 'That alarm, if it is one for many sources';

CREATE TABLE baselines (
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    version BIGINT NOT NULL,
    time TIMESTAMP WITH TIME ZONE NOT NULL,
    reason TEXT NOT NULL,
    frozen BOOLEAN NOT NULL,
    first_day DATE,
    last_day DATE,
    CONSTRAINT baselines_key PRIMARY KEY (monitor, source_id, version)
);
COMMENT ON TABLE baselines IS 'One version of a source''s reference, with the reason for it.';
COMMENT ON COLUMN baselines.monitor IS 'The monitor''s name in the configuration';
COMMENT ON COLUMN baselines.source_id IS 'The device or clinic';
COMMENT ON COLUMN baselines.version IS 'Counts from 1 for each source';
COMMENT ON COLUMN baselines.time IS 'Event time from which it is in force';
COMMENT ON COLUMN baselines.reason IS 'Why the reference changed';
COMMENT ON COLUMN baselines.frozen IS 'It learns nothing until the next version';
COMMENT ON COLUMN baselines.first_day IS 'Its oldest pane; NULL unless it rolls';
COMMENT ON COLUMN baselines.last_day IS 'Its newest pane';

CREATE TABLE cohort_changes (
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    time TIMESTAMP WITH TIME ZONE NOT NULL,
    cohort JSONB NOT NULL,
    CONSTRAINT cohort_changes_key PRIMARY KEY (monitor, source_id, time)
);
COMMENT ON TABLE cohort_changes IS 'A source''s cohort fields, each time that a pane ends with new ones.';
COMMENT ON COLUMN cohort_changes.monitor IS 'The monitor''s name in the configuration';
COMMENT ON COLUMN cohort_changes.source_id IS 'The device or clinic';
COMMENT ON COLUMN cohort_changes.time IS 'The start of the first pane that had them';
COMMENT ON COLUMN cohort_changes.cohort IS 'The source''s cohort fields, as last sent';

CREATE TABLE daily_levels (
    day DATE NOT NULL,
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    feature TEXT NOT NULL,
    status TEXT NOT NULL,
    level DOUBLE PRECISION,
    baseline DOUBLE PRECISION,
    low DOUBLE PRECISION,
    high DOUBLE PRECISION,
    z DOUBLE PRECISION,
    frozen BOOLEAN NOT NULL,
    baseline_version BIGINT,
    baseline_reason TEXT,
    CONSTRAINT daily_levels_key PRIMARY KEY (monitor, source_id, feature, day)
);
COMMENT ON TABLE daily_levels IS 'One feature of one device on one day, at like activity and time of day.';
COMMENT ON COLUMN daily_levels.day IS 'The day, in the monitor''s time zone';
COMMENT ON COLUMN daily_levels.monitor IS 'The monitor''s name in the configuration';
COMMENT ON COLUMN daily_levels.source_id IS 'The device or clinic';
COMMENT ON COLUMN daily_levels.feature IS 'The feature''s name';
COMMENT ON COLUMN daily_levels.status IS 'The day''s verdict';
COMMENT ON COLUMN daily_levels.level IS 'In the feature''s units; NULL if too little was comparable';
COMMENT ON COLUMN daily_levels.baseline IS 'The device''s usual level; NULL while warming up';
COMMENT ON COLUMN daily_levels.low IS 'The bottom of the range that holds 19 ordinary days in 20';
COMMENT ON COLUMN daily_levels.high IS 'The top of that range';
COMMENT ON COLUMN daily_levels.z IS 'Level less baseline, in day-to-day standard deviations';
COMMENT ON COLUMN daily_levels.frozen IS 'The baseline learns nothing: an alarm is open or a cause unclear';
COMMENT ON COLUMN daily_levels.baseline_version IS 'Counts from 1 for each device and feature';
COMMENT ON COLUMN daily_levels.baseline_reason IS 'Why the baseline changed, on a version''s first day';

CREATE TABLE decisions (
    decision_id TEXT NOT NULL,
    time TIMESTAMP WITH TIME ZONE NOT NULL,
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
    sensitivity DOUBLE PRECISION,
    sensitivity_low DOUBLE PRECISION,
    sensitivity_high DOUBLE PRECISION,
    specificity DOUBLE PRECISION,
    specificity_low DOUBLE PRECISION,
    specificity_high DOUBLE PRECISION,
    auc DOUBLE PRECISION,
    auc_low DOUBLE PRECISION,
    auc_high DOUBLE PRECISION,
    labels_from TIMESTAMP WITH TIME ZONE,
    drift_score DOUBLE PRECISION,
    drift_level TEXT,
    cutoff DOUBLE PRECISION,
    reference_metrics JSONB NOT NULL,
    thresholds JSONB NOT NULL,
    config_hash TEXT NOT NULL,
    reference_hash TEXT NOT NULL,
    candidate_hash TEXT,
    candidate_cutoff DOUBLE PRECISION,
    CONSTRAINT decisions_key PRIMARY KEY (decision_id)
);
CREATE INDEX decisions_by_monitor_source_id_week ON decisions (monitor, source_id, week);
COMMENT ON TABLE decisions IS 'One decision on a model, with all that is needed to check it.';
COMMENT ON COLUMN decisions.decision_id IS 'Identifies the decision';
COMMENT ON COLUMN decisions.time IS 'Event time at a site; clock time for a candidate';
COMMENT ON COLUMN decisions.monitor IS 'The monitor''s name in the configuration';
COMMENT ON COLUMN decisions.source_id IS 'The site; NULL for a candidate on the golden set';
COMMENT ON COLUMN decisions.week IS 'The site''s week that it covers';
COMMENT ON COLUMN decisions.partial IS 'The week is still running, so the decision is provisional';
COMMENT ON COLUMN decisions.model_version IS 'The model that was judged';
COMMENT ON COLUMN decisions.decision IS 'What the first matching rule says';
COMMENT ON COLUMN decisions.rule IS 'P1 to P4; NULL without enough evidence';
COMMENT ON COLUMN decisions.reason IS 'Why, for a person to read';
COMMENT ON COLUMN decisions.positives IS 'Labelled subjects with the condition';
COMMENT ON COLUMN decisions.negatives IS 'Labelled subjects without it';
COMMENT ON COLUMN decisions.sensitivity IS 'Share of the positives that were referred';
COMMENT ON COLUMN decisions.sensitivity_low IS 'Lower end of its Wilson interval';
COMMENT ON COLUMN decisions.sensitivity_high IS 'Upper end';
COMMENT ON COLUMN decisions.specificity IS 'Share of the negatives that were not referred';
COMMENT ON COLUMN decisions.specificity_low IS 'Lower end of its Wilson interval';
COMMENT ON COLUMN decisions.specificity_high IS 'Upper end';
COMMENT ON COLUMN decisions.auc IS 'Area under the ROC curve';
COMMENT ON COLUMN decisions.auc_low IS 'Lower end of its interval';
COMMENT ON COLUMN decisions.auc_high IS 'Upper end';
COMMENT ON COLUMN decisions.labels_from IS 'The time of the earliest labelled scan used';
COMMENT ON COLUMN decisions.drift_score IS 'NULL where no features are monitored';
COMMENT ON COLUMN decisions.drift_level IS 'The level that rule P3 read';
COMMENT ON COLUMN decisions.cutoff IS 'The released model''s threshold on the raw score';
COMMENT ON COLUMN decisions.reference_metrics IS 'The fixed reference''s figures';
COMMENT ON COLUMN decisions.thresholds IS 'Every governance setting in force';
COMMENT ON COLUMN decisions.config_hash IS 'SHA-256 of the thresholds and the cut-off';
COMMENT ON COLUMN decisions.reference_hash IS 'The digest of the reference''s content';
COMMENT ON COLUMN decisions.candidate_hash IS 'SHA-256 of the candidate''s file';
COMMENT ON COLUMN decisions.candidate_cutoff IS 'The candidate''s threshold';

CREATE TABLE deliveries (
    webhook TEXT NOT NULL,
    alarm_id TEXT NOT NULL,
    sequence BIGINT NOT NULL,
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    queued_at TIMESTAMP WITH TIME ZONE NOT NULL,
    due_at TIMESTAMP WITH TIME ZONE,
    attempts BIGINT NOT NULL,
    failure TEXT,
    CONSTRAINT deliveries_key PRIMARY KEY (webhook, alarm_id, sequence)
);
CREATE INDEX deliveries_by_webhook_due_at ON deliveries (webhook, due_at);
COMMENT ON TABLE deliveries IS 'A message that a webhook has yet to accept.';
COMMENT ON COLUMN deliveries.webhook IS 'Its name in the configuration';
COMMENT ON COLUMN deliveries.alarm_id IS 'The alarm';
COMMENT ON COLUMN deliveries.sequence IS 'The message''s number in `alarm_events`';
COMMENT ON COLUMN deliveries.monitor IS 'The monitor''s name in the configuration';
COMMENT ON COLUMN deliveries.source_id IS 'The device or clinic';
COMMENT ON COLUMN deliveries.queued_at IS 'Clock time';
COMMENT ON COLUMN deliveries.due_at IS 'When to try next; NULL once it has been given up';
COMMENT ON COLUMN deliveries.attempts IS 'How many have begun';
COMMENT ON COLUMN deliveries.failure IS 'Why the latest one failed';

CREATE TABLE drift_scores (
    week DATE NOT NULL,
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    drift_score DOUBLE PRECISION NOT NULL,
    level TEXT NOT NULL,
    alarm_level TEXT NOT NULL,
    features BIGINT NOT NULL,
    tested BIGINT NOT NULL,
    drifted JSONB NOT NULL,
    partial BOOLEAN NOT NULL,
    CONSTRAINT drift_scores_key PRIMARY KEY (monitor, source_id, week)
);
COMMENT ON TABLE drift_scores IS 'The share of a site''s features that differ from the reference, in one week.';
COMMENT ON COLUMN drift_scores.week IS 'The week''s Monday, in the monitor''s time zone';
COMMENT ON COLUMN drift_scores.monitor IS 'The monitor''s name in the configuration';
COMMENT ON COLUMN drift_scores.source_id IS 'The device or clinic';
COMMENT ON COLUMN drift_scores.drift_score IS 'Features with p under alpha / features, as a share';
COMMENT ON COLUMN drift_scores.level IS 'Of that score; unknown if too few features could be tested';
COMMENT ON COLUMN drift_scores.alarm_level IS 'Counting only features that moved by the minimum effect';
COMMENT ON COLUMN drift_scores.features IS 'Features monitored';
COMMENT ON COLUMN drift_scores.tested IS 'Features with 5 values or more on each side';
COMMENT ON COLUMN drift_scores.drifted IS 'The names of those that differ';
COMMENT ON COLUMN drift_scores.partial IS 'The source''s time has not passed the week''s end';

CREATE TABLE erasure_key (
    fingerprint BYTEA NOT NULL,
    secret BYTEA,
    CONSTRAINT erasure_key_key PRIMARY KEY (fingerprint)
);
COMMENT ON TABLE erasure_key IS 'The one key of the hashes in `erasures`, fixed by the first erasure.';
COMMENT ON COLUMN erasure_key.fingerprint IS 'Its hash of the empty text, by which it is recognised';
COMMENT ON COLUMN erasure_key.secret IS 'NULL where DRIFTWARD_ERASURE_KEY holds it';

CREATE TABLE erasures (
    digest BYTEA NOT NULL,
    scope TEXT NOT NULL,
    within BYTEA NOT NULL,
    number BIGINT NOT NULL,
    erased_at TIMESTAMP WITH TIME ZONE NOT NULL,
    CONSTRAINT erasures_key PRIMARY KEY (digest, scope, within)
);
CREATE INDEX erasures_by_number ON erasures (number);
COMMENT ON TABLE erasures IS 'An erased id, as a keyed hash. Events and labels that carry it are refused.';
COMMENT ON COLUMN erasures.digest IS 'HMAC-SHA256 of the id';
COMMENT ON COLUMN erasures.scope IS 'What it names: a device, a clinic, a patient or a patient''s scan';
COMMENT ON COLUMN erasures.within IS 'The like hash of the clinic that it is barred at; empty for all';
COMMENT ON COLUMN erasures.number IS 'Counts the requests to erase, so that a worker reads only new ones';
COMMENT ON COLUMN erasures.erased_at IS 'Clock time';

CREATE TABLE fleet_progress (
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    alarm_messages BIGINT NOT NULL,
    labels JSONB NOT NULL,
    CONSTRAINT fleet_progress_key PRIMARY KEY (monitor)
);
COMMENT ON TABLE fleet_progress IS 'How far the fleet job has come with a monitor.';
COMMENT ON COLUMN fleet_progress.monitor IS 'The monitor''s name in the configuration';
COMMENT ON COLUMN fleet_progress.source_id IS 'Always ''fleet''';
COMMENT ON COLUMN fleet_progress.alarm_messages IS 'Messages that the monitor''s alarms had';
COMMENT ON COLUMN fleet_progress.labels IS 'How many became known in each week, by its day number';

CREATE TABLE fleet_sources (
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    events BIGINT NOT NULL,
    latest TIMESTAMP WITH TIME ZONE NOT NULL,
    CONSTRAINT fleet_sources_key PRIMARY KEY (monitor, source_id)
);
COMMENT ON TABLE fleet_sources IS 'A device as the fleet job last saw it, so that only newer weeks are read again.';
COMMENT ON COLUMN fleet_sources.monitor IS 'The monitor''s name in the configuration';
COMMENT ON COLUMN fleet_sources.source_id IS 'The device or clinic';
COMMENT ON COLUMN fleet_sources.events IS 'Events counted';
COMMENT ON COLUMN fleet_sources.latest IS 'Its clock';

CREATE TABLE fleet_tallies (
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    week DATE NOT NULL,
    devices BIGINT NOT NULL,
    tally BYTEA NOT NULL,
    judged BOOLEAN NOT NULL,
    CONSTRAINT fleet_tallies_key PRIMARY KEY (monitor, week)
);
COMMENT ON TABLE fleet_tallies IS 'The sums behind the fleet''s row in `weekly_calibration`.';
COMMENT ON COLUMN fleet_tallies.monitor IS 'The monitor''s name in the configuration';
COMMENT ON COLUMN fleet_tallies.source_id IS 'Always ''fleet''';
COMMENT ON COLUMN fleet_tallies.week IS 'The week in which the labels became known';
COMMENT ON COLUMN fleet_tallies.devices IS 'Devices with a label';
COMMENT ON COLUMN fleet_tallies.tally IS 'The sums for each bin of scores';
COMMENT ON COLUMN fleet_tallies.judged IS 'The week was over when it was last counted';

CREATE TABLE incident_alarms (
    alarm_id TEXT NOT NULL,
    incident_id TEXT NOT NULL,
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    CONSTRAINT incident_alarms_key PRIMARY KEY (alarm_id)
);
CREATE INDEX incident_alarms_by_incident_id ON incident_alarms (incident_id);
COMMENT ON TABLE incident_alarms IS 'A device''s alarm that is part of an incident.';
COMMENT ON COLUMN incident_alarms.alarm_id IS 'The device''s alarm';
COMMENT ON COLUMN incident_alarms.incident_id IS 'The incident''s alarm';
COMMENT ON COLUMN incident_alarms.monitor IS 'The monitor''s name in the configuration';
COMMENT ON COLUMN incident_alarms.source_id IS 'The device or clinic';

CREATE TABLE incidents (
    alarm_id TEXT NOT NULL,
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    cohort JSONB NOT NULL,
    rules JSONB NOT NULL,
    first_day DATE NOT NULL,
    last_day DATE,
    peak_devices BIGINT NOT NULL,
    peak_day DATE NOT NULL,
    CONSTRAINT incidents_key PRIMARY KEY (alarm_id)
);
COMMENT ON TABLE incidents IS 'Device alarms that share a cause. Its own alarm, with the same id, is in `alarms`.';
COMMENT ON COLUMN incidents.alarm_id IS 'The incident''s alarm';
COMMENT ON COLUMN incidents.monitor IS 'The monitor''s name in the configuration';
COMMENT ON COLUMN incidents.source_id IS 'cohort:FIELD=VALUE, or ''fleet'' if no cohort stands out';
COMMENT ON COLUMN incidents.cohort IS 'What its devices have in common';
COMMENT ON COLUMN incidents.rules IS 'The rules of the device alarms that it takes in';
COMMENT ON COLUMN incidents.first_day IS 'The day on which it was raised';
COMMENT ON COLUMN incidents.last_day IS 'The day on which it ended; NULL while it is open';
COMMENT ON COLUMN incidents.peak_devices IS 'The most devices that it has affected at once';
COMMENT ON COLUMN incidents.peak_day IS 'The first day with that many';

CREATE TABLE labels (
    kind TEXT NOT NULL,
    source_id TEXT NOT NULL,
    case_id TEXT NOT NULL,
    monitor TEXT NOT NULL,
    time TIMESTAMP WITH TIME ZONE NOT NULL,
    label BIGINT NOT NULL,
    CONSTRAINT labels_key PRIMARY KEY (kind, source_id, case_id, monitor, time)
);
CREATE INDEX labels_by_kind_time ON labels (kind, time);
COMMENT ON TABLE labels IS 'Ground truth for a scan or a wearable event. The latest for each case holds.';
COMMENT ON COLUMN labels.kind IS 'The kind of monitor that has the case';
COMMENT ON COLUMN labels.source_id IS 'The device or clinic';
COMMENT ON COLUMN labels.case_id IS 'The scan''s or the event''s id';
COMMENT ON COLUMN labels.monitor IS 'The monitor that it is for; empty for any of that kind';
COMMENT ON COLUMN labels.time IS 'When the truth became known';
COMMENT ON COLUMN labels.label IS '1 for a positive case, 0 for a negative one';

CREATE TABLE listening (
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    listened DOUBLE PRECISION NOT NULL,
    ticked_at TIMESTAMP WITH TIME ZONE,
    CONSTRAINT listening_key PRIMARY KEY (monitor)
);
COMMENT ON TABLE listening IS 'The clock by which a monitor measures silence. It stops while the pipeline is at fault.';
COMMENT ON COLUMN listening.monitor IS 'The monitor''s name in the configuration';
COMMENT ON COLUMN listening.source_id IS 'Always ''fleet''';
COMMENT ON COLUMN listening.listened IS 'Seconds for which the pipeline had been alive and caught up';
COMMENT ON COLUMN listening.ticked_at IS 'When it last ran on; NULL while it is stopped';

CREATE TABLE monitors (
    monitor TEXT NOT NULL,
    kind TEXT NOT NULL,
    settings JSONB NOT NULL,
    CONSTRAINT monitors_key PRIMARY KEY (monitor)
);
COMMENT ON TABLE monitors IS 'Each monitor, with the settings that it last ran with.';
COMMENT ON COLUMN monitors.monitor IS 'The monitor''s name in the configuration';
COMMENT ON COLUMN monitors.kind IS 'wearable or scan';
COMMENT ON COLUMN monitors.settings IS 'Its part of the configuration, with the defaults';

CREATE TABLE offsets (
    topic TEXT NOT NULL,
    partition BIGINT NOT NULL,
    epoch BIGINT NOT NULL,
    next_offset BIGINT NOT NULL,
    read_offset BIGINT NOT NULL,
    end_offset BIGINT NOT NULL,
    frontier BIGINT NOT NULL,
    topic_id TEXT,
    updated_at TIMESTAMP WITH TIME ZONE NOT NULL,
    CONSTRAINT offsets_key PRIMARY KEY (topic, partition)
);
COMMENT ON TABLE offsets IS 'How far each partition has been read. Kafka''s own committed offsets only mirror this.';
COMMENT ON COLUMN offsets.topic IS 'The Kafka topic';
COMMENT ON COLUMN offsets.partition IS 'Its partition';
COMMENT ON COLUMN offsets.epoch IS 'Drawn anew by each claim; a worker with another cannot write';
COMMENT ON COLUMN offsets.next_offset IS 'Every message before this one is done with';
COMMENT ON COLUMN offsets.read_offset IS 'Every message before this one was read and routed';
COMMENT ON COLUMN offsets.end_offset IS 'The partition''s end, when last seen';
COMMENT ON COLUMN offsets.frontier IS 'All that was sent up to then has been read, in epoch ms';
COMMENT ON COLUMN offsets.topic_id IS 'Kafka''s id for the topic, to notice a new one';
COMMENT ON COLUMN offsets.updated_at IS 'When its worker last wrote';

CREATE TABLE outbox (
    alarm_id TEXT NOT NULL,
    sequence BIGINT NOT NULL,
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    time TIMESTAMP WITH TIME ZONE NOT NULL,
    queued_at TIMESTAMP WITH TIME ZONE NOT NULL,
    message TEXT NOT NULL,
    CONSTRAINT outbox_key PRIMARY KEY (alarm_id, sequence)
);
COMMENT ON TABLE outbox IS 'An alarm message that has yet to reach the alarm topic.';
COMMENT ON COLUMN outbox.alarm_id IS 'The alarm';
COMMENT ON COLUMN outbox.sequence IS 'The message''s number';
COMMENT ON COLUMN outbox.monitor IS 'The monitor''s name in the configuration';
COMMENT ON COLUMN outbox.source_id IS 'The device or clinic';
COMMENT ON COLUMN outbox.time IS 'Its event time';
COMMENT ON COLUMN outbox.queued_at IS 'When it was written';
COMMENT ON COLUMN outbox.message IS 'Its JSON';

CREATE TABLE owners (
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    partition BIGINT,
    next_offset BIGINT NOT NULL,
    revision BIGINT NOT NULL,
    arrived_at TIMESTAMP WITH TIME ZONE,
    CONSTRAINT owners_key PRIMARY KEY (monitor, source_id)
);
COMMENT ON TABLE owners IS 'The partition that each source belongs to, and how far its stored state has come.';
COMMENT ON COLUMN owners.monitor IS 'The monitor''s name in the configuration';
COMMENT ON COLUMN owners.source_id IS 'The device or clinic';
COMMENT ON COLUMN owners.partition IS 'NULL for a source that only files have fed';
COMMENT ON COLUMN owners.next_offset IS 'Its state holds its messages before this offset';
COMMENT ON COLUMN owners.revision IS 'Drawn anew by each change of its state';
COMMENT ON COLUMN owners.arrived_at IS 'When its latest message was read';

CREATE TABLE parked (
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    from_partition BIGINT NOT NULL,
    last_offset BIGINT NOT NULL,
    home BIGINT NOT NULL,
    first_sent BIGINT NOT NULL,
    parked_at TIMESTAMP WITH TIME ZONE NOT NULL,
    data BYTEA NOT NULL,
    CONSTRAINT parked_key PRIMARY KEY (monitor, source_id, from_partition, last_offset)
);
CREATE INDEX parked_by_monitor_home ON parked (monitor, home);
COMMENT ON TABLE parked IS 'Messages that came without their source''s key or on another partition, on their way home.';
COMMENT ON COLUMN parked.monitor IS 'The monitor''s name in the configuration';
COMMENT ON COLUMN parked.source_id IS 'The device or clinic';
COMMENT ON COLUMN parked.from_partition IS 'Where they arrived';
COMMENT ON COLUMN parked.last_offset IS 'The offset of the last of them there';
COMMENT ON COLUMN parked.home IS 'The source''s own partition';
COMMENT ON COLUMN parked.first_sent IS 'When the earliest was sent, in epoch ms';
COMMENT ON COLUMN parked.parked_at IS 'Arrival time';
COMMENT ON COLUMN parked.data IS 'The messages';

CREATE TABLE predictions (
    time TIMESTAMP WITH TIME ZONE NOT NULL,
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    event_id TEXT NOT NULL,
    score DOUBLE PRECISION,
    flagged BOOLEAN,
    CONSTRAINT predictions_key PRIMARY KEY (monitor, source_id, event_id, time)
);
COMMENT ON TABLE predictions IS 'A wearable event with an id and a score or flag, kept for the label that may follow.';
COMMENT ON COLUMN predictions.time IS 'The event''s time';
COMMENT ON COLUMN predictions.monitor IS 'The monitor''s name in the configuration';
COMMENT ON COLUMN predictions.source_id IS 'The device or clinic';
COMMENT ON COLUMN predictions.event_id IS 'The event''s id within its device';
COMMENT ON COLUMN predictions.score IS 'The model''s score';
COMMENT ON COLUMN predictions.flagged IS 'Whether the model flagged the event';

CREATE TABLE reference_sets (
    monitor TEXT NOT NULL,
    model_version TEXT NOT NULL,
    version BIGINT NOT NULL,
    digest TEXT NOT NULL,
    rows BIGINT NOT NULL,
    content BYTEA NOT NULL,
    cutoff DOUBLE PRECISION,
    calibration TEXT,
    sensitivity DOUBLE PRECISION,
    specificity DOUBLE PRECISION,
    prevalence DOUBLE PRECISION,
    CONSTRAINT reference_sets_key PRIMARY KEY (monitor, model_version, version)
);
COMMENT ON TABLE reference_sets IS 'Each version of a reference file, as all workers use it.';
COMMENT ON COLUMN reference_sets.monitor IS 'The monitor''s name in the configuration';
COMMENT ON COLUMN reference_sets.model_version IS 'The model that it belongs to; empty if none is named';
COMMENT ON COLUMN reference_sets.version IS 'Counts from 1; the highest is in force';
COMMENT ON COLUMN reference_sets.digest IS 'SHA-256 of its rows and labels and the settings that shape it';
COMMENT ON COLUMN reference_sets.rows IS 'Its size';
COMMENT ON COLUMN reference_sets.content IS 'Its tables, calibration and classifier sample, packed';
COMMENT ON COLUMN reference_sets.cutoff IS 'The configured cut-off, or else the assumed one';
COMMENT ON COLUMN reference_sets.calibration IS 'The method; NULL without scores and labels';
COMMENT ON COLUMN reference_sets.sensitivity IS 'At that cut-off';
COMMENT ON COLUMN reference_sets.specificity IS 'At that cut-off';
COMMENT ON COLUMN reference_sets.prevalence IS 'The share of positive labels';

CREATE TABLE rejects (
    topic TEXT NOT NULL,
    partition BIGINT NOT NULL,
    kafka_offset BIGINT NOT NULL,
    reason TEXT NOT NULL,
    detail TEXT NOT NULL,
    rejected_at TIMESTAMP WITH TIME ZONE NOT NULL,
    CONSTRAINT rejects_key PRIMARY KEY (topic, partition, kafka_offset, reason)
);
CREATE INDEX rejects_by_rejected_at ON rejects (rejected_at);
COMMENT ON TABLE rejects IS 'A message that was not used. Its payload is on the rejects topic, and never here.';
COMMENT ON COLUMN rejects.topic IS 'The Kafka topic';
COMMENT ON COLUMN rejects.partition IS 'Its partition';
COMMENT ON COLUMN rejects.kafka_offset IS 'The message''s offset';
COMMENT ON COLUMN rejects.reason IS 'The kind of fault';
COMMENT ON COLUMN rejects.detail IS 'The fault itself';
COMMENT ON COLUMN rejects.rejected_at IS 'Arrival time';

CREATE TABLE reviews (
    alarm_id TEXT NOT NULL,
    sequence BIGINT NOT NULL,
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    action TEXT NOT NULL,
    reviewer TEXT NOT NULL,
    note TEXT NOT NULL,
    reviewed_at TIMESTAMP WITH TIME ZONE NOT NULL,
    verdict TEXT,
    new_baseline BOOLEAN NOT NULL,
    snoozed_until TIMESTAMP WITH TIME ZONE,
    CONSTRAINT reviews_key PRIMARY KEY (alarm_id, sequence)
);
CREATE INDEX reviews_by_monitor_source_id ON reviews (monitor, source_id);
COMMENT ON TABLE reviews IS 'One step that a person took on an alarm.';
COMMENT ON COLUMN reviews.alarm_id IS 'The alarm';
COMMENT ON COLUMN reviews.sequence IS 'The alarm''s message that tells of this step';
COMMENT ON COLUMN reviews.monitor IS 'The monitor''s name in the configuration';
COMMENT ON COLUMN reviews.source_id IS 'The device or clinic';
COMMENT ON COLUMN reviews.action IS 'What was done';
COMMENT ON COLUMN reviews.reviewer IS 'Who did it, as they gave their name';
COMMENT ON COLUMN reviews.note IS 'Their reason';
COMMENT ON COLUMN reviews.reviewed_at IS 'Clock time';
COMMENT ON COLUMN reviews.verdict IS 'Whether the alarm was right; on resolving';
COMMENT ON COLUMN reviews.new_baseline IS 'The change was accepted as the new normal';
COMMENT ON COLUMN reviews.snoozed_until IS 'Clock time at which a snooze ends';

CREATE TABLE scans (
    time TIMESTAMP WITH TIME ZONE NOT NULL,
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    scan_id TEXT NOT NULL,
    score DOUBLE PRECISION,
    referred BOOLEAN,
    subject_id TEXT,
    model_version TEXT,
    cohort JSONB NOT NULL,
    CONSTRAINT scans_key PRIMARY KEY (monitor, source_id, scan_id, time)
);
COMMENT ON TABLE scans IS 'One case that a deployed model saw.';
COMMENT ON COLUMN scans.time IS 'When the scan was taken';
COMMENT ON COLUMN scans.monitor IS 'The monitor''s name in the configuration';
COMMENT ON COLUMN scans.source_id IS 'The device or clinic';
COMMENT ON COLUMN scans.scan_id IS 'The scan''s id within its clinic';
COMMENT ON COLUMN scans.score IS 'The model''s raw score';
COMMENT ON COLUMN scans.referred IS 'Whether the case was referred, if the event said';
COMMENT ON COLUMN scans.subject_id IS 'The patient';
COMMENT ON COLUMN scans.model_version IS 'The model that gave the score';
COMMENT ON COLUMN scans.cohort IS 'The scan''s cohort fields';

CREATE TABLE score_levels (
    time TIMESTAMP WITH TIME ZONE NOT NULL,
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    scores BIGINT NOT NULL,
    mean_score DOUBLE PRECISION,
    flag_rate DOUBLE PRECISION,
    status TEXT NOT NULL,
    CONSTRAINT score_levels_key PRIMARY KEY (monitor, source_id, time)
);
COMMENT ON TABLE score_levels IS 'The model''s scores and flags on one device in one pane, which is a day by default.';
COMMENT ON COLUMN score_levels.time IS 'The pane''s start';
COMMENT ON COLUMN score_levels.monitor IS 'The monitor''s name in the configuration';
COMMENT ON COLUMN score_levels.source_id IS 'The device or clinic';
COMMENT ON COLUMN score_levels.scores IS 'Events with a score';
COMMENT ON COLUMN score_levels.mean_score IS 'Their mean';
COMMENT ON COLUMN score_levels.flag_rate IS 'Of the events that said, the share that was flagged';
COMMENT ON COLUMN score_levels.status IS 'trending if the scores have moved, but perhaps with the inputs';

CREATE TABLE source_state (
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    part TEXT NOT NULL,
    data BYTEA NOT NULL,
    CONSTRAINT source_state_key PRIMARY KEY (monitor, source_id, part)
);
COMMENT ON TABLE source_state IS 'One part of a source''s windows and monitors: Zstandard over MessagePack.';
COMMENT ON COLUMN source_state.monitor IS 'The monitor''s name in the configuration';
COMMENT ON COLUMN source_state.source_id IS 'The device or clinic';
COMMENT ON COLUMN source_state.part IS 'The part''s name';
COMMENT ON COLUMN source_state.data IS 'Its content';

CREATE TABLE sources (
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    latest TIMESTAMP WITH TIME ZONE,
    week DATE,
    events BIGINT NOT NULL,
    repeats BIGINT NOT NULL,
    unconfirmed TIMESTAMP WITH TIME ZONE,
    warmup_done BIGINT NOT NULL,
    warmup_needed BIGINT NOT NULL,
    warmup_unit TEXT NOT NULL,
    cohort JSONB NOT NULL,
    CONSTRAINT sources_key PRIMARY KEY (monitor, source_id)
);
COMMENT ON TABLE sources IS 'Each source that is watched, and how far it has come.';
COMMENT ON COLUMN sources.monitor IS 'The monitor''s name in the configuration';
COMMENT ON COLUMN sources.source_id IS 'The device or clinic';
COMMENT ON COLUMN sources.latest IS 'Its clock: the latest event time accepted';
COMMENT ON COLUMN sources.week IS 'The week of that time';
COMMENT ON COLUMN sources.events IS 'Events counted';
COMMENT ON COLUMN sources.repeats IS 'Resent events, which are not counted again';
COMMENT ON COLUMN sources.unconfirmed IS 'A jump in time that awaits a second event';
COMMENT ON COLUMN sources.warmup_done IS 'Units gathered for the first reference';
COMMENT ON COLUMN sources.warmup_needed IS 'Units that it needs before it is judged';
COMMENT ON COLUMN sources.warmup_unit IS 'days, readings, scans and so on';
COMMENT ON COLUMN sources.cohort IS 'The source''s cohort fields, as last sent';

CREATE TABLE weekly_calibration (
    week DATE NOT NULL,
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    labels BIGINT NOT NULL,
    positives BIGINT NOT NULL,
    expected DOUBLE PRECISION NOT NULL,
    brier DOUBLE PRECISION NOT NULL,
    calibration_error DOUBLE PRECISION NOT NULL,
    reliability JSONB NOT NULL,
    status TEXT NOT NULL,
    CONSTRAINT weekly_calibration_key PRIMARY KEY (monitor, source_id, week)
);
COMMENT ON TABLE weekly_calibration IS 'Scores against the labels that became known in one week, on one device or the whole fleet.';
COMMENT ON COLUMN weekly_calibration.week IS 'The week''s Monday, in the monitor''s time zone';
COMMENT ON COLUMN weekly_calibration.monitor IS 'The monitor''s name in the configuration';
COMMENT ON COLUMN weekly_calibration.source_id IS 'The device, or ''fleet'' for all of them';
COMMENT ON COLUMN weekly_calibration.labels IS 'Labelled events that have a score between 0 and 1';
COMMENT ON COLUMN weekly_calibration.positives IS 'Those labelled 1';
COMMENT ON COLUMN weekly_calibration.expected IS 'The sum of their scores: the positives that the model expects';
COMMENT ON COLUMN weekly_calibration.brier IS 'Mean of (score - label) squared';
COMMENT ON COLUMN weekly_calibration.calibration_error IS 'Expected calibration error, over ten equal bins';
COMMENT ON COLUMN weekly_calibration.reliability IS 'For each bin with labels: low, high, labels, score, observed';
COMMENT ON COLUMN weekly_calibration.status IS 'The verdict on the weeks up to this one';

CREATE TABLE weekly_cohorts (
    week DATE NOT NULL,
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    field TEXT NOT NULL,
    value TEXT NOT NULL,
    suppressed BOOLEAN NOT NULL,
    devices BIGINT,
    drifted BIGINT,
    drift_rate DOUBLE PRECISION,
    drift_low DOUBLE PRECISION,
    drift_high DOUBLE PRECISION,
    alarmed BIGINT,
    alarm_rate DOUBLE PRECISION,
    alarm_low DOUBLE PRECISION,
    alarm_high DOUBLE PRECISION,
    faulty BIGINT,
    fault_rate DOUBLE PRECISION,
    fault_low DOUBLE PRECISION,
    fault_high DOUBLE PRECISION,
    CONSTRAINT weekly_cohorts_key PRIMARY KEY (monitor, week, field, value)
);
COMMENT ON TABLE weekly_cohorts IS 'The devices with one value of one cohort field, in one week. A small cohort shows NULLs.';
COMMENT ON COLUMN weekly_cohorts.week IS 'The week''s Monday, in the monitor''s time zone';
COMMENT ON COLUMN weekly_cohorts.monitor IS 'The monitor''s name in the configuration';
COMMENT ON COLUMN weekly_cohorts.source_id IS 'cohort:FIELD=VALUE, the source of this cohort''s incidents';
COMMENT ON COLUMN weekly_cohorts.field IS 'The cohort field, such as firmware';
COMMENT ON COLUMN weekly_cohorts.value IS 'Its value, as each device last sent it that week';
COMMENT ON COLUMN weekly_cohorts.suppressed IS 'Too few of its devices were judged for figures to be shown';
COMMENT ON COLUMN weekly_cohorts.devices IS 'Devices that had a verdict on any feature';
COMMENT ON COLUMN weekly_cohorts.drifted IS 'Of those, the devices with a drifted feature';
COMMENT ON COLUMN weekly_cohorts.drift_rate IS 'drifted / devices';
COMMENT ON COLUMN weekly_cohorts.drift_low IS 'The bottom of its 95% Wilson interval';
COMMENT ON COLUMN weekly_cohorts.drift_high IS 'The top of that interval';
COMMENT ON COLUMN weekly_cohorts.alarmed IS 'Devices with a new warning or worse, bar data quality';
COMMENT ON COLUMN weekly_cohorts.alarm_rate IS 'alarmed / devices';
COMMENT ON COLUMN weekly_cohorts.alarm_low IS 'The bottom of its 95% Wilson interval';
COMMENT ON COLUMN weekly_cohorts.alarm_high IS 'The top of that interval';
COMMENT ON COLUMN weekly_cohorts.faulty IS 'Devices with a feature whose data was at fault';
COMMENT ON COLUMN weekly_cohorts.fault_rate IS 'faulty / devices';
COMMENT ON COLUMN weekly_cohorts.fault_low IS 'The bottom of its 95% Wilson interval';
COMMENT ON COLUMN weekly_cohorts.fault_high IS 'The top of that interval';

CREATE TABLE weekly_drift (
    week DATE NOT NULL,
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    feature TEXT NOT NULL,
    n BIGINT NOT NULL,
    missing BIGINT NOT NULL,
    mean DOUBLE PRECISION,
    std DOUBLE PRECISION,
    p05 DOUBLE PRECISION,
    p25 DOUBLE PRECISION,
    p50 DOUBLE PRECISION,
    p75 DOUBLE PRECISION,
    p95 DOUBLE PRECISION,
    psi DOUBLE PRECISION,
    ks DOUBLE PRECISION,
    p_value DOUBLE PRECISION,
    status TEXT NOT NULL,
    partial BOOLEAN NOT NULL,
    reference_version BIGINT,
    cohort JSONB NOT NULL,
    CONSTRAINT weekly_drift_key PRIMARY KEY (monitor, source_id, week, feature)
);
COMMENT ON TABLE weekly_drift IS 'One feature of one source in one week, set against the reference at the week''s start.';
COMMENT ON COLUMN weekly_drift.week IS 'The week''s Monday, in the monitor''s time zone';
COMMENT ON COLUMN weekly_drift.monitor IS 'The monitor''s name in the configuration';
COMMENT ON COLUMN weekly_drift.source_id IS 'The device or clinic';
COMMENT ON COLUMN weekly_drift.feature IS 'The feature''s name';
COMMENT ON COLUMN weekly_drift.n IS 'Values received, without nulls';
COMMENT ON COLUMN weekly_drift.missing IS 'Nulls received';
COMMENT ON COLUMN weekly_drift.mean IS 'Mean; NULL for a categorical feature';
COMMENT ON COLUMN weekly_drift.std IS 'Standard deviation';
COMMENT ON COLUMN weekly_drift.p05 IS '5th percentile';
COMMENT ON COLUMN weekly_drift.p25 IS '25th percentile';
COMMENT ON COLUMN weekly_drift.p50 IS 'Median';
COMMENT ON COLUMN weekly_drift.p75 IS '75th percentile';
COMMENT ON COLUMN weekly_drift.p95 IS '95th percentile';
COMMENT ON COLUMN weekly_drift.psi IS 'Population stability index against the reference';
COMMENT ON COLUMN weekly_drift.ks IS 'Kolmogorov-Smirnov distance; NULL for categories';
COMMENT ON COLUMN weekly_drift.p_value IS 'Raw p, as if readings were independent; not a verdict';
COMMENT ON COLUMN weekly_drift.status IS 'The monitor''s verdict; provisional while the week is partial';
COMMENT ON COLUMN weekly_drift.partial IS 'The source''s time has not passed the week''s end';
COMMENT ON COLUMN weekly_drift.reference_version IS 'The row of `baselines` that PSI and KS use';
COMMENT ON COLUMN weekly_drift.cohort IS 'The source''s cohort fields, as last sent';

CREATE TABLE weekly_evidence_internal (
    week DATE NOT NULL,
    monitor TEXT NOT NULL,
    source_id TEXT NOT NULL,
    scans BIGINT NOT NULL,
    referrals BIGINT NOT NULL,
    expected_cases DOUBLE PRECISION NOT NULL,
    pooled_rate DOUBLE PRECISION NOT NULL,
    pooled_sd DOUBLE PRECISION NOT NULL,
    pooled_cases DOUBLE PRECISION NOT NULL,
    caught BIGINT NOT NULL,
    missed BIGINT NOT NULL,
    trust DOUBLE PRECISION NOT NULL,
    drifted BOOLEAN NOT NULL,
    cutoff_moved BOOLEAN NOT NULL,
    reference_rate DOUBLE PRECISION NOT NULL,
    specificity DOUBLE PRECISION NOT NULL,
    prevalence DOUBLE PRECISION NOT NULL,
    CONSTRAINT weekly_evidence_internal_key PRIMARY KEY (monitor, source_id, week)
);
COMMENT ON TABLE weekly_evidence_internal IS 'Internal: all that a week''s decision used but the costs. Its rates may be unverified.';
COMMENT ON COLUMN weekly_evidence_internal.week IS 'The week''s Monday, in the monitor''s time zone';
COMMENT ON COLUMN weekly_evidence_internal.monitor IS 'The monitor''s name in the configuration';
COMMENT ON COLUMN weekly_evidence_internal.source_id IS 'The device or clinic';
COMMENT ON COLUMN weekly_evidence_internal.scans IS 'Scans with a score';
COMMENT ON COLUMN weekly_evidence_internal.referrals IS 'Those that were referred';
COMMENT ON COLUMN weekly_evidence_internal.expected_cases IS 'The sum of their calibrated scores';
COMMENT ON COLUMN weekly_evidence_internal.pooled_rate IS 'The estimate over recent weeks';
COMMENT ON COLUMN weekly_evidence_internal.pooled_sd IS 'Its standard deviation';
COMMENT ON COLUMN weekly_evidence_internal.pooled_cases IS 'The cases expected in those weeks';
COMMENT ON COLUMN weekly_evidence_internal.caught IS 'Referred cases among the recent grades known by then';
COMMENT ON COLUMN weekly_evidence_internal.missed IS 'Cases among them that were not referred';
COMMENT ON COLUMN weekly_evidence_internal.trust IS 'In the estimate';
COMMENT ON COLUMN weekly_evidence_internal.drifted IS 'Some check found input drift';
COMMENT ON COLUMN weekly_evidence_internal.cutoff_moved IS 'Referrals followed another cut-off than the expected one';
COMMENT ON COLUMN weekly_evidence_internal.reference_rate IS 'Catch rate on validation, or as accepted in a review';
COMMENT ON COLUMN weekly_evidence_internal.specificity IS 'On validation';
COMMENT ON COLUMN weekly_evidence_internal.prevalence IS 'On validation';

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
    cutoff DOUBLE PRECISION,
    cutoff_source TEXT,
    auc DOUBLE PRECISION,
    trust DOUBLE PRECISION,
    estimate DOUBLE PRECISION,
    estimate_low DOUBLE PRECISION,
    estimate_high DOUBLE PRECISION,
    belief DOUBLE PRECISION,
    p_below DOUBLE PRECISION,
    harm DOUBLE PRECISION,
    CONSTRAINT weekly_performance_key PRIMARY KEY (monitor, source_id, week)
);
COMMENT ON TABLE weekly_performance IS 'A clinic''s catch rate in one week, and what to do about it. Under drift it has no number.';
COMMENT ON COLUMN weekly_performance.week IS 'The week''s Monday, in the monitor''s time zone';
COMMENT ON COLUMN weekly_performance.monitor IS 'The monitor''s name in the configuration';
COMMENT ON COLUMN weekly_performance.source_id IS 'The device or clinic';
COMMENT ON COLUMN weekly_performance.partial IS 'The week is still running, so all here is provisional';
COMMENT ON COLUMN weekly_performance.model_version IS 'Of several in one week, the one of most concern';
COMMENT ON COLUMN weekly_performance.scans IS 'Scans of that model version';
COMMENT ON COLUMN weekly_performance.decision IS 'What to do';
COMMENT ON COLUMN weekly_performance.note IS 'The reason for it, and for any figure that is missing';
COMMENT ON COLUMN weekly_performance.reference_version IS 'The row of `reference_sets`, if any';
COMMENT ON COLUMN weekly_performance.cutoff IS 'The expected threshold on the raw score';
COMMENT ON COLUMN weekly_performance.cutoff_source IS 'Where that threshold came from';
COMMENT ON COLUMN weekly_performance.auc IS 'How well a classifier tells the week from reference';
COMMENT ON COLUMN weekly_performance.trust IS 'From 1 (like the reference) to 0, by that AUC';
COMMENT ON COLUMN weekly_performance.estimate IS 'The week''s catch rate, estimated without labels';
COMMENT ON COLUMN weekly_performance.estimate_low IS '5th percentile of the week''s catch rate';
COMMENT ON COLUMN weekly_performance.estimate_high IS '95th percentile';
COMMENT ON COLUMN weekly_performance.belief IS 'Catch rate given recent weeks, trust and grades';
COMMENT ON COLUMN weekly_performance.p_below IS 'Probability that it is under the standard';
COMMENT ON COLUMN weekly_performance.harm IS 'Expected extra cost of keeping the model';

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
