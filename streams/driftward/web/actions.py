"""The JSON API's routes that change something: reviews, and signing in."""

import time
from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter, HTTPException, Request, Response
from pydantic import BaseModel, Field

from driftward.alarms.reviewing import LONGEST_SNOOZE
from driftward.records.alarms import AlarmEvent
from driftward.records.reviews import Verdict
from driftward.store import reviews
from driftward.web.access import SESSION_COOKIE, SESSION_SECONDS, Access
from driftward.web.openapi import answers
from driftward.web.queries import Store
from driftward.web.responses import json

router = APIRouter(prefix="/api")


class _Body(BaseModel, extra="forbid", strict=True):
    pass


class Acknowledgement(_Body):
    by: str
    note: str = ""


class Snooze(Acknowledgement):
    hours: Annotated[float, Field(gt=0, le=LONGEST_SNOOZE / timedelta(hours=1))]


class Resolution(_Body):
    by: str
    reason: str
    verdict: Verdict = "unsure"
    new_baseline: bool = False


class Credentials(_Body):
    token: str


@router.post("/alarms/{alarm_id}/ack", responses=answers(AlarmEvent))
def acknowledge(database: Store, alarm_id: str, body: Acknowledgement) -> Response:
    """Say that someone is on it. The alarm stays open."""
    with database.write() as connection:
        return json(reviews.acknowledge(connection, alarm_id, by=body.by, note=body.note))


@router.post("/alarms/{alarm_id}/snooze", responses=answers(AlarmEvent))
def snooze(database: Store, alarm_id: str, body: Snooze) -> Response:
    """Set the alarm aside for some hours, or until it grows worse."""
    length = timedelta(hours=body.hours)
    with database.write() as connection:
        return json(reviews.snooze(connection, alarm_id, length, by=body.by, note=body.note))


@router.post("/alarms/{alarm_id}/resolve", responses=answers(AlarmEvent))
def resolve(database: Store, alarm_id: str, body: Resolution) -> Response:
    """Close the alarm, and keep the baseline or accept the new normal."""
    with database.write() as connection:
        return json(reviews.resolve(connection, alarm_id, **body.model_dump()))


@router.post("/session", include_in_schema=False)
def sign_in(request: Request, body: Credentials) -> Response:
    access: Access = request.app.state.access
    if not access.is_token(body.token):
        raise HTTPException(401, "That is not this server's token.")
    response = Response(status_code=204)
    response.set_cookie(
        SESSION_COOKIE,
        access.new_session(time.time()),
        max_age=SESSION_SECONDS,
        secure=request.headers.get("origin", "").startswith("https:"),  # as the browser sees us
        httponly=True,
        samesite="lax",  # A link in a notification must still open its alarm.
    )
    return response


@router.post("/session/end", include_in_schema=False)
def sign_out() -> Response:
    response = Response(status_code=204)
    response.delete_cookie(SESSION_COOKIE)
    return response
