"""A retrained candidate's scores on the golden set, set beside the released model's."""

import numpy as np

from driftward.arrays import Floats, Ints
from driftward.errors import InputError
from driftward.events.reference import Reference
from driftward.monitors.governance.performance import Outcomes, Performance, measure, referrals


def measure_pair(
    golden: Reference, cutoff: float | None, candidate: Reference, candidate_cutoff: float | None
) -> tuple[Performance, Performance]:
    """The released model's performance and the candidate's, on the very same cases."""
    if np.isnan(golden.labels).all():
        raise InputError("The golden set has no `label` column, so nothing can be measured on it.")
    order = _candidate_rows(golden, candidate)
    labels = candidate.labels[order]
    if changed := np.count_nonzero(~np.isnan(labels) & (labels != golden.labels)):
        raise InputError(
            f"{changed:,} of the candidate's labels differ from the golden set's. Give the same "
            "cases in the same order, or a `scan_id` in both files."
        )
    before = _outputs(golden, cutoff, "golden set")
    after = _outputs(candidate, candidate_cutoff, "candidate")[:, order]
    # A candidate must not improve its figures by skipping the hard cases.
    if skipped := np.count_nonzero(np.isnan(after[1]) & ~np.isnan(before[1] + golden.labels)):
        raise InputError(f"The candidate has no score for {skipped:,} of the golden set's cases.")
    subjects = golden.rows.fields.get("subject_id", np.full(len(order), None))
    released, proposed = (
        measure(Outcomes(golden.rows.time, score, referred, golden.labels, subjects))
        for score, referred in (before, after)
    )
    return released, proposed


def _candidate_rows(golden: Reference, candidate: Reference) -> Ints:
    """For each golden case, its row among the candidate's: by id if both have ids."""
    if len(golden.rows) != len(candidate.rows):
        raise InputError(
            f"The golden set has {len(golden.rows):,} cases and the candidate's file has "
            f"{len(candidate.rows):,}. Score the candidate on the whole golden set."
        )
    ids, own = golden.rows.fields.get("id"), candidate.rows.fields.get("id")
    if ids is None or own is None or np.array_equal(ids, own):
        return np.arange(len(golden.rows))
    rows = {name: row for row, name in enumerate(own)}
    if len(rows) < len(own) or rows.keys() != set(ids):
        raise InputError("The candidate's file must have each of the golden set's ids once.")
    return np.array([rows[name] for name in ids])


def _outputs(cases: Reference, cutoff: float | None, whose: str) -> Floats:
    """Each case's score, and whether it is referred: by the cut-off, or else as its file says."""
    blank = np.full(len(cases.rows), np.nan)
    score, referred = (cases.rows.fields.get(name, blank) for name in ("score", "referred"))
    if cutoff is not None:
        referred = np.where(np.isnan(score), referred, referrals(score, cutoff))
    if np.isnan(referred).all():
        lacks = "a `score` column" if np.isnan(score).all() else "a cut-off: pass --cutoff"
        raise InputError(f"The {whose} needs {lacks}.")
    return np.array([score, referred])
