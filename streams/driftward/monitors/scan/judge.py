"""The judge of a clinic: interim looks while a week runs, and a verdict when it ends."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from driftward.alarms.book import Finding
from driftward.arrays import Bools
from driftward.config.clinic import DriftWatch
from driftward.config.scan import ScanSettings
from driftward.events.rows import Rows
from driftward.monitors.governance.review import Review, Site
from driftward.monitors.judge import Judge, Source, Warmup
from driftward.monitors.ledger import Graded
from driftward.monitors.roles import SHARED_FEATURES
from driftward.monitors.scan import findings, report
from driftward.monitors.scan.baseline import WHOLE_WEEK
from driftward.monitors.scan.golden import Model
from driftward.monitors.scan.track import Assessment, Track, TrackState
from driftward.monitors.scan.versions import Versions, versions_of
from driftward.records.clinic import WeeklyPerformance, concern
from driftward.records.drift import Status, WeeklyDrift
from driftward.times import WEEK, to_date
from driftward.windows.panes import Pane

DRIFT, HARM, MISSING, UNKNOWN_VERSION = "input_drift", "harm", "missing_data", "unknown_version"
SKEWED_GRADES, AUDITED_MISSES = "skewed_grades", "audited_misses"


class ScanState(msgspec.Struct):
    versions: Versions = msgspec.field(default_factory=Versions)
    tracks: dict[str, TrackState] = {}
    accepted_rules: list[str] = []  # silent until their condition has cleared
    lost: list[str] = []  # the columns that `missing_data` has told of


class _Verdict(NamedTuple):
    """On one model version's week."""

    track: Track
    unlearned: Rows
    found: Assessment
    row: WeeklyPerformance
    review: Review
    score_rows: list[WeeklyDrift]


def looks_between(before: int, after: int, watch: DriftWatch) -> Iterator[int]:
    """The counts of a week's scans at which to look. They thin out as the week gets busier."""
    while True:
        step = watch.look_every if before < 4 * watch.look_window else watch.look_window
        before += step - before % step
        if before > after:
            return
        yield before


class ScanJudge(Judge[ScanState]):
    """`input_drift` and `harm` alarms latch: only a review resolves them."""

    name = "scan"
    state_type = ScanState

    def __init__(self, source: Source, settings: ScanSettings, models: Mapping[str, Model]) -> None:
        super().__init__(source)
        self._settings, self._models = settings, models
        for name in self.state.tracks:
            self._track(name).follow_configuration()

    @property
    def warmup(self) -> Warmup:
        needed, pane = self._settings.drift.warmup, self.source.windows.state.open
        names = list(self.state.tracks) or [next(iter(self._models))]
        baselines = [self._track(name).baseline for name in names]
        if MISSING in self.source.alarms.open and not any(each.state.sent for each in baselines):
            return Warmup(0, 1, SHARED_FEATURES)
        if any(baseline.reference for baseline in baselines):
            return Warmup(needed, needed, "scans")
        done = max(baseline.gathered(pane) for baseline in baselines)
        # Past the warm-up, a running week still fills the reference before anything is judged.
        needed = needed if done < needed else self._settings.drift.reference_size
        return Warmup(min(done, needed - 1), needed, "scans")

    def glance(self, pane: Pane, fresh: Rows) -> None:
        self._meet_versions(pane, fresh)
        watch, total = self._settings.drift, len(pane.log)
        looks = list(looks_between(total - len(fresh), total, watch))
        if not looks:
            return
        first = max(looks[0] - watch.look_window, 0)
        rows = self.source.windows.last_rows(pane, total - first)
        for end in looks:
            start = max(end - watch.look_window, 0)
            self._look(pane, rows[start - first : end - first], end)

    def preview(self, pane: Pane) -> dict[str, Status]:
        return self._publish(*self._judge(pane, again=False))

    def amend(self, pane: Pane) -> None:
        self._meet_versions(pane, self.source.windows.rows(pane))
        self._conclude(pane, again=True)

    def close(self, pane: Pane) -> None:
        for track, unlearned, found, *_ in self._conclude(pane, again=False):
            track.history.keep_referrals(found.reading, found.cutoff_moved, self._settings)
            track.baseline.keep_latest(unlearned)
            if found.check is None:
                track.baseline.skip(pane.number, WHOLE_WEEK)
            if found.check is None or (found.is_clean and DRIFT not in self.source.alarms.open):
                self._learn(track, unlearned, week_ended=True)

    def reviewed(self, rule: str, new_normal: bool) -> None:
        windows, state = self.source.windows.state, self.state
        for track in map(self._track, state.tracks):
            if rule == DRIFT:
                track.drift_reviewed(windows.open, new_normal)
            elif rule == HARM:
                track.history.reviewed(windows.now, new_normal)
        if new_normal and rule == UNKNOWN_VERSION:
            state.versions.accept_reported()
        elif new_normal and rule not in (DRIFT, HARM):
            state.accepted_rules.append(rule)

    def _meet_versions(self, pane: Pane, rows: Rows) -> None:
        versions, alarms = self.state.versions, self.source.alarms
        for version, own in versions_of(rows).items():
            name = versions.meet(version, self._models)
            if name is not None:
                self.state.tracks.setdefault(name, self._new_track(name))
            elif UNKNOWN_VERSION not in alarms.open and version not in versions.reported:
                versions.reported.append(version)
                finding = findings.unknown_version_finding(version)
                self._alarm(UNKNOWN_VERSION, pane, int(rows.time[own[0]]), finding)

    def _look(self, pane: Pane, rows: Rows, end: int) -> None:
        """`rows` are the latest of the week's first `end` scans."""
        positions = np.arange(end - len(rows), end)
        for name, own in self._by_model(rows).items():
            track = self._track(name)
            window = rows[own & track.baseline.unlearned(pane.number, positions)]
            if track.baseline.reference is None:
                self._learn(track, window, week_ended=False)
                track.baseline.skip(pane.number, end)
            elif window:
                found = track.assess_look(pane, window)
                self._report(pane, track, found, int(rows.time[-1]), interim=True)

    def _judge(self, pane: Pane, *, again: bool) -> tuple[list[_Verdict], WeeklyPerformance | None]:
        """Each known version's verdict, and a row for the scans of unknown ones."""
        source, now = self.source, self.source.windows.state.now
        rows, verdicts = source.windows.rows(pane), []
        site = Site(
            source.monitor.name, source.id, to_date(pane.number), pane.end, now < pane.end, None
        )
        grades = source.graded(pane.end - self._settings.weeks_of_grades * WEEK, min(now, pane.end))
        week, is_bare = source.windows.state.weeks[pane.number], report.shows_score(rows)
        unknown = np.ones(len(rows), bool)
        for name, own in self._by_model(rows).items():
            unknown &= ~own
            track, own_grades = self._track(name), self._grades_of(name, grades)
            unlearned = rows[own & track.baseline.unlearned(pane.number, np.arange(len(rows)))]
            found = track.assess_week(pane, rows[own], unlearned, own_grades, again=again)
            named = site._replace(model_version=max(versions_of(rows[own])) or name or None)
            row = report.performance_row(named, int(own.sum()), track, found)
            review = report.governance_review(named, track, found, self._settings)
            scored = report.score_rows(site, week, rows[own], track, found) if is_bare else []
            verdicts.append(_Verdict(track, unlearned, found, row, review, scored))
        verdicts.sort(key=lambda verdict: _precedence(verdict.row))
        return verdicts, report.unknown_version_row(site, rows[unknown]) if unknown.any() else None

    def _publish(
        self, verdicts: list[_Verdict], unknown: WeeklyPerformance | None
    ) -> dict[str, Status]:
        """A week has one row in each table: that of the model version of most concern."""
        rows = [verdict.row for verdict in verdicts] + ([unknown] if unknown else [])
        row = max(reversed(rows), key=_precedence, default=None)
        if row:
            self.source.emit(row)
        if not verdicts:
            return {}
        worst = verdicts[-1]
        for record in *worst.review.records, *worst.score_rows:
            self.source.emit(record)
        if worst.found.evidence and row is worst.row:
            self.source.emit(worst.found.evidence)
        return report.feature_statuses(worst.found)

    def _conclude(self, pane: Pane, *, again: bool) -> list[_Verdict]:
        verdicts, unknown = self._judge(pane, again=again)
        now = self.source.windows.state.now
        for feature, status in self._publish(verdicts, unknown).items():
            self.source.windows.mark(pane, feature, status)
        for verdict in verdicts:
            verdict.track.keep_week(pane, verdict.found)
            self._report(pane, verdict.track, verdict.found, now, interim=False)
        if not again:
            self._report_passing(pane, verdicts, now)
        return verdicts

    def _report(
        self, pane: Pane, track: Track, found: Assessment, time: int, *, interim: bool
    ) -> None:
        track.note(pane, found)
        drift = findings.drift_finding(found, self._settings)
        # Late scans may bring up a week again that a review has dealt with.
        if drift and pane.number >= (track.baseline.state.reviewed_in or pane.number):
            self._alarm(DRIFT, pane, time, drift)
            for feature in drift.evidence["moved"]:
                self.source.windows.mark(pane, feature, "drifted")
        if found.harm_reviewed:
            return
        # A look has seen no grades and only part of the week, so it weighs no harm.
        weighed = found._replace(decision=None) if interim else found
        accepted = track.history.has_new_normal
        if harm := findings.harm_finding(weighed, self._settings, accepted=accepted):
            self._alarm(HARM, pane, time, harm)

    def _report_passing(self, pane: Pane, verdicts: list[_Verdict], time: int) -> None:
        """The alarms that end by themselves when their cause does."""
        current: dict[str, Finding] = {}
        cleared: list[str] = []
        lost: list[str] = []
        for verdict in verdicts:
            current |= verdict.review.findings
            cleared += verdict.review.cleared
            skew, standard = verdict.found.sifted.skew, self._settings.safety.standard
            current |= {SKEWED_GRADES: findings.skew_finding(skew)} if skew else {}
            cleared.append(SKEWED_GRADES)
            if skew and skew.if_random.high < standard:
                current[AUDITED_MISSES] = findings.audit_finding(skew)
            elif not (skew and skew.if_random.value < standard):
                cleared.append(AUDITED_MISSES)
            if check := verdict.found.check:
                current |= {MISSING: findings.lost_finding(check.lost)} if check.lost else {}
                cleared += [MISSING] if check.is_whole else []
                lost += check.lost
        self._note_lost(lost)
        for rule in cleared:
            if rule not in current:
                self.source.alarms.resolve(rule, time, "Back within its limits.")
                self._hear_again(rule)
        for rule, finding in current.items():
            if rule not in self.state.accepted_rules:
                self._alarm(rule, pane, time, finding)

    def _note_lost(self, columns: Sequence[str]) -> None:
        """To accept the loss of one column is not to accept that of another."""
        if MISSING not in self.state.accepted_rules and MISSING not in self.source.alarms.open:
            self.state.lost = []
        if news := [column for column in columns if column not in self.state.lost]:
            self.state.lost += news
            self._hear_again(MISSING)

    def _hear_again(self, rule: str) -> None:
        self.state.accepted_rules = [each for each in self.state.accepted_rules if each != rule]

    def _alarm(self, rule: str, pane: Pane, time: int, finding: Finding) -> None:
        """The time alone does not tell the week: a Monday ends one, and late scans reopen one."""
        evidence = finding.evidence | {"week": to_date(pane.number).isoformat()}
        self.source.alarms.report(rule, time, finding._replace(evidence=evidence))

    def _learn(self, track: Track, rows: Rows, *, week_ended: bool) -> None:
        if learned := track.baseline.learn(rows, week_ended=week_ended):
            self.source.windows.fix_reference(learned, f"learned from {len(learned)} scans")

    def _by_model(self, rows: Rows) -> dict[str, Bools]:
        """Which rows each known model version has."""
        by_model: dict[str, Bools] = {}
        for version, own in versions_of(rows).items():
            if (name := self.state.versions.resolve(version, self._models)) is not None:
                by_model.setdefault(name, np.zeros(len(rows), bool))[own] = True
        return by_model

    def _grades_of(self, name: str, grades: Graded) -> Graded:
        versions, named = self.state.versions, grades.model_version.tolist()
        own = {each for each in set(named) if versions.resolve(each or "", self._models) == name}
        return grades[np.fromiter(map(own.__contains__, named), bool)]

    def _track(self, name: str) -> Track:
        state = self.state.tracks.get(name) or self._new_track(name)
        return Track(name, self._models.get(name, Model()), state, self.source, self._settings)

    def _new_track(self, name: str) -> TrackState:
        model = self._models.get(name, Model())
        return TrackState(model.digest, model.cutoff)


def _precedence(row: WeeklyPerformance) -> tuple[int, int]:
    return concern(row.decision), row.scans
