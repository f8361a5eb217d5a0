"""Taking one subject's scans out of a clinic's stored state."""

import numpy as np

from driftward.engine.head import read_head
from driftward.events.rows import Rows
from driftward.monitors.scan.judge import ScanJudge, ScanState
from driftward.monitors.scan.reference import DriftReference
from driftward.windows.parts import Parts


def forget_subject(parts: Parts, subject_id: str) -> None:
    """Their rows go. Counts and value tables that they have been added to stay as they are."""
    head = read_head(parts)
    if head is None:
        return
    for pane in filter(None, [*head.windows.closed, head.windows.open]):
        if (rest := _without(pane.log.read(parts), subject_id)) is not None:
            pane.log.expire(parts)
            if rest:
                pane.log.append(parts, rest)
    if _without(head.gate.held, subject_id) is not None:
        head.gate.held = None
    parts.put("head", head)
    for model in (parts.find(ScanJudge.name, ScanState) or ScanState()).tracks:
        for name in f"{model}/learning", f"{model}/latest":
            if (rest := _without(parts.find(name, Rows), subject_id)) is not None:
                parts.put(name, rest)
        if reference := parts.find(f"{model}/reference", DriftReference):
            parts.put(f"{model}/reference", reference.without(subject_id))


def _without(rows: Rows | None, subject_id: str) -> Rows | None:
    """The other subjects' rows; None if this one has none here."""
    if not rows or "subject_id" not in rows.fields:
        return None
    others = np.array([each != subject_id for each in rows.fields["subject_id"].tolist()])
    return None if others.all() else rows[others]
