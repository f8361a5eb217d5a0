"""One model version at one clinic: its scans through the drift checks and the clinic monitor."""

from typing import NamedTuple

import msgspec
import numpy as np

from driftward.config.scan import ScanSettings
from driftward.events.rows import Rows
from driftward.monitors.clinic.decision import Decision, decide
from driftward.monitors.clinic.estimate import Rate, less_graded, pool
from driftward.monitors.clinic.grades import Referring, as_decided, referring_of, sample_of
from driftward.monitors.clinic.history import CatchHistory, Caught, PastWeek, Reading
from driftward.monitors.clinic.sampling import Sifted, sift
from driftward.monitors.governance.performance import Outcomes
from driftward.monitors.judge import Source
from driftward.monitors.ledger import NO_GRADES, Graded
from driftward.monitors.scan.baseline import Baseline, BaselineState
from driftward.monitors.scan.drift import DriftCheck, check_drift, try_suspects
from driftward.monitors.scan.golden import Model
from driftward.monitors.scan.reference import SCORE, column_of
from driftward.monitors.scan.units import count_units
from driftward.records.clinic import WeeklyEvidence
from driftward.stats.subjects import number_subjects
from driftward.times import WEEK, to_date
from driftward.windows.panes import Pane


class TrackState(msgspec.Struct):
    digest: str  # of the golden set that it has been judged by
    cutoff: float | None  # as configured
    baseline: BaselineState = msgspec.field(default_factory=BaselineState)
    history: CatchHistory = msgspec.field(default_factory=CatchHistory)
    referring: dict[int, Referring] = {}  # by Monday, for as long as grades count


class Assessment(NamedTuple):
    """`check` is None while the reference is learned; the last three, without a catch rate."""

    check: DriftCheck | None
    drifted: bool  # by that check, or by an earlier look in the same week
    reading: Reading
    cutoff_moved: bool  # likewise
    harm_reviewed: bool  # since the first of these scans, so they may show a fault now mended
    referring: Referring
    grades: Graded  # those that count
    sifted: Sifted
    week: PastWeek | None = None
    evidence: WeeklyEvidence | None = None
    decision: Decision | None = None

    @property
    def is_clean(self) -> bool:
        check = self.check
        if check is None or self.drifted:
            return False
        return check.trust in (None, 1) and not (check.suspects or check.lost)


class Track:
    def __init__(
        self, name: str, model: Model, state: TrackState, source: Source, settings: ScanSettings
    ) -> None:
        self.model = model
        self.validation = model.golden.validation if model.golden else None
        golden = model.golden.drift if model.golden else None
        self.baseline = Baseline(f"scan/{name}", golden, state.baseline, source.parts, settings)
        self._state, self._source, self._settings = state, source, settings

    @property
    def history(self) -> CatchHistory:
        return self._state.history

    def follow_configuration(self) -> None:
        """A new golden set or cut-off voids past weeks' rates, and what reviews have accepted."""
        state, model = self._state, self.model
        if state.digest != model.digest:
            self.baseline.forget(rebased=False)
        if (state.digest, state.cutoff) != (model.digest, model.cutoff):
            state.digest, state.cutoff, state.history = model.digest, model.cutoff, CatchHistory()

    def assess_look(self, pane: Pane, rows: Rows) -> Assessment:
        """An interim look at a busy week's latest rows. Changes nothing."""
        return self._assess(pane, rows, self._check(rows, interim=True), NO_GRADES, alone=True)

    def assess_week(
        self, pane: Pane, rows: Rows, unlearned: Rows, grades: Graded, *, again: bool
    ) -> Assessment:
        """The week so far, or `again` after it has closed. Changes nothing."""
        return self._assess(pane, rows, self._check_week(pane, unlearned), grades, alone=again)

    def note(self, pane: Pane, found: Assessment) -> None:
        """Remember what the rest of the week, and a review, need to know."""
        state, history = self.baseline.state, self.history
        if found.drifted:
            state.drifted_in = max(state.drifted_in or pane.number, pane.number)
        if found.cutoff_moved and not found.harm_reviewed:
            history.moved_in = max(history.moved_in or pane.number, pane.number)

    def keep_week(self, pane: Pane, found: Assessment) -> None:
        state = self.baseline.state
        oldest = pane.number - 7 * self._settings.weeks_of_grades
        weeks = self._state.referring | {pane.number: found.referring}
        self._state.referring = {day: week for day, week in weeks.items() if day > oldest}
        if found.check:
            state.sent = sorted({*state.sent, *found.check.present})
        if found.check and found.check.trust is not None:
            since = state.untrusted_since or pane.start
            state.untrusted_since = since if found.check.separable else None
        if found.week and not (found.drifted or found.harm_reviewed):
            self.history.keep_rate(pane.number, found.week, self._settings)
        if found.decision and found.decision.belief is not None:
            self.history.last_belief = found.decision.belief

    def drift_reviewed(self, running: Pane | None, new_normal: bool) -> None:
        """The scans that were reviewed are not judged again, so their week stays unverified."""
        baseline = self.baseline
        if baseline.state.drifted_in is None:
            return
        if running:
            baseline.skip(running.number, len(running.log))
            baseline.state.drifted_in = baseline.state.reviewed_in = running.number
        baseline.reviewed(new_normal)

    def _check_week(self, pane: Pane, rows: Rows) -> DriftCheck | None:
        baseline, watch = self.baseline, self._settings.drift
        if baseline.reference is None or not rows:
            return None
        check = self._check(baseline.window(rows, pane.start), interim=False)
        if check and check.suspects and not check.drifted and check.units < watch.lasting_window:
            latest = baseline.topped_up(rows, pane.start, watch.lasting_window)
            return try_suspects(check, baseline.reference, latest, watch)
        return check

    def _check(self, rows: Rows, *, interim: bool) -> DriftCheck | None:
        reference = self.baseline.reference
        if reference is None or not rows:
            return None
        sent, priced = self.baseline.state.sent, self.validation is not None
        return check_drift(reference, rows, sent, self._settings, interim=interim, priced=priced)

    def _assess(
        self,
        pane: Pane,
        rows: Rows,
        check: DriftCheck | None,
        grades: Graded,
        *,
        alone: bool,
    ) -> Assessment:
        settings, history = self._settings, self.history
        scores, stated = column_of(rows, SCORE), column_of(rows, "referred")
        reading = history.read(
            scores, stated, self.model.cutoff, self.validation, settings, alone=alone
        )
        drifted = bool(check and check.drifted) or self.baseline.state.drifted_in == pane.number
        moved = reading.move is not None or history.moved_in == pane.number
        reviewed = history.reviewed_at is not None and history.reviewed_at >= rows.time.min()
        referring = referring_of(stated, scores, reading, settings.assumed_catch_rate)
        sifted = self._sift(pane, referring, grades)
        found = Assessment(
            check, drifted, reading, moved, bool(reviewed), referring, grades[sifted.kept], sifted
        )
        if reading.caught is None:
            return found
        week = reading.caught.as_evidence(len(rows) / count_units(rows), moved)
        if check is None or check.trust is None:
            return found._replace(week=week)
        recent = grades[sifted.kept & sifted.is_recent]
        cases = self._graded_cases(pane, recent, reading.cutoff, check.trust)
        evidence = self._evidence(pane, reading.caught, week, cases, check.trust, drifted)
        decision = decide(evidence, settings.costs, settings.safety)
        return found._replace(week=week, evidence=evidence, decision=decision)

    def _sift(self, pane: Pane, referring: Referring, grades: Graded) -> Sifted:
        safety, weeks = self._settings.safety, self._state.referring | {pane.number: referring}
        mondays = self._source.windows.calendar.mondays_of(grades.time)
        came_lately = grades.known > pane.end - safety.grade_weeks * WEEK
        return sift(sample_of(grades, mondays, weeks, came_lately), safety.standard)

    def _evidence(
        self,
        pane: Pane,
        own: Caught,
        week: PastWeek,
        graded: Outcomes,
        trust: float,
        drifted: bool,
    ) -> WeeklyEvidence:
        """Grades count by subject, at the catch rate of their scans, as the reference's do."""
        pooled, subjects = self._ungraded_pool(pane.number, week, graded), _subjects(graded)
        caught = round(subjects * float(graded.referred.mean())) if subjects else 0
        return WeeklyEvidence(
            week=to_date(pane.number),
            monitor=self._source.monitor.name,
            source_id=self._source.id,
            scans=own.scans,
            referrals=own.referrals,
            expected_cases=own.estimate.rate.cases,
            pooled_rate=pooled.mean,
            pooled_sd=pooled.sd,
            pooled_cases=pooled.cases,
            caught=caught,
            missed=subjects - caught,
            trust=trust,
            drifted=drifted,
            cutoff_moved=week.cutoff_moved,
            reference_rate=min(own.reference.sensitivity, self.history.accepted_rate),
            specificity=own.reference.specificity,
            prevalence=own.reference.prevalence,
        )

    def _ungraded_pool(self, monday: int, week: PastWeek, graded: Outcomes) -> Rate:
        """A case counts once: as a grade if it has one, and else as one that its score expects."""
        by_age = self.history.pooled(monday, week, self._settings)
        ages = (monday - self._source.windows.calendar.mondays_of(graded.time)) // 7
        in_pool = np.isin(ages, list(by_age)) & ~np.isnan(graded.score)
        return less_graded(pool(by_age.values()), _subjects(graded[in_pool]))

    def _graded_cases(
        self, pane: Pane, grades: Graded, cutoff: float | None, trust: float
    ) -> Outcomes:
        """The referable cases among these that say something of the clinic as it is now."""
        safety = self._settings.safety
        counted = (grades.label == 1) & (grades.time >= pane.end - safety.longest_pool_weeks * WEEK)
        if self.history.reviewed_at is not None:
            counted &= grades.time > self.history.reviewed_at
        if trust < safety.least_trust:  # Scans from before a drift cannot vouch for those after it.
            counted &= grades.time >= (self.baseline.state.untrusted_since or pane.start)
        decided = as_decided(grades, cutoff)
        return decided[counted & ~np.isnan(decided.referred)]


def _subjects(cases: Outcomes) -> int:
    return int(number_subjects(cases.subject).max(initial=-1)) + 1
