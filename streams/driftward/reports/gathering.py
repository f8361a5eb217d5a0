"""A report's content, drawn from its alarm's dossier."""

import sqlalchemy as sa

from driftward.reports import advice, figures
from driftward.reports.causes import rank_causes
from driftward.reports.dossier import Dossier
from driftward.reports.incident import Incident
from driftward.reports.movements import movements
from driftward.reports.plots import draw_plots
from driftward.reports.reading import read_dossier
from driftward.store.reviews import find_alarm


def gather_incident(connection: sa.Connection, alarm_id: str) -> Incident:
    dossier = read_dossier(connection, find_alarm(connection, alarm_id))
    alarm, causes = dossier.alarm, rank_causes(dossier)
    return Incident(
        alarm=alarm,
        title=alarm.kind.replace("_", " ").capitalize(),
        subject=dossier.subject,
        name=_name(dossier),
        onset=dossier.onset,
        week=dossier.evidence_week,
        figures=figures.stated(dossier.evidence),
        movements=movements(dossier),
        causes=causes,
        unverified=advice.unverified(dossier),
        next_steps=advice.next_steps(dossier, causes),
        timeline=dossier.messages,
        plots=draw_plots(dossier),
    )


def _name(dossier: Dossier) -> str:
    alarm = dossier.alarm
    names = {"cohort": alarm.source_id.removeprefix("cohort:"), "fleet": alarm.monitor}
    return names.get(dossier.subject, alarm.source_id)
