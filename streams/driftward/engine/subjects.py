"""Taking one subject's scans out of a clinic's stored state."""

import numpy as np

from driftward.engine.head import Head, read_head
from driftward.events.rows import Rows
from driftward.monitors.scan.judge import ScanJudge
from driftward.monitors.scan.reference import DriftReference
from driftward.windows.parts import Parts


def forget_subject(stored: dict[str, bytes], subject_id: str) -> dict[str, bytes | None]:
    """The parts to write. Value tables that their rows already went into stay as they are."""
    parts = Parts(stored)
    if head := read_head(parts):
        _forget_in_windows(head, parts, subject_id)
    # The judge keeps rows, and references that it has learned. Any other kind fails to load here.
    for name in (name for name in stored if name.startswith(f"{ScanJudge.name}/")):
        if name.endswith("/reference"):
            parts.put(name, parts.get(name, DriftReference).without(subject_id))
        elif (rest := _without(parts.get(name, Rows), subject_id)) is not None:
            parts.put(name, rest)
    return parts.flush()


def _forget_in_windows(head: Head, parts: Parts, subject_id: str) -> None:
    for pane in filter(None, [*head.windows.closed, head.windows.open]):
        if (rest := _without(pane.log.read(parts), subject_id)) is not None:
            pane.log.expire(parts)
            if rest:
                pane.log.append(parts, rest)
            for monday in pane.weeks:
                head.windows.weeks[monday].forget_closed(parts)
    if _without(head.gate.held, subject_id) is not None:
        head.gate.held = None
    parts.put("head", head)


def _without(rows: Rows | None, subject_id: str) -> Rows | None:
    """The other subjects' rows; None if this one has none here."""
    if not rows or "subject_id" not in rows.fields:
        return None
    others = np.array([each != subject_id for each in rows.fields["subject_id"].tolist()])
    return None if others.all() else rows[others]
