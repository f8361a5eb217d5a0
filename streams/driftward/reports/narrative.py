"""A language model's draft of a report's narrative, through an OpenAI-compatible endpoint."""

import asyncio
from typing import Annotated

import httpx
import msgspec

from driftward.config.narrative import NarrativeSettings
from driftward.errors import DriftwardError
from driftward.printable import printable
from driftward.reports.figures import number
from driftward.reports.incident import Incident, Narrative
from driftward.reports.numerals import unsupported_numbers

_INSTRUCTIONS = (
    "You write for the person who must act on an alarm from a medical monitoring system. From the "
    "evidence given, write a short paragraph of plain prose: what moved, the likeliest cause, what "
    "cannot be verified, and what to do next. Use only that evidence. Copy numbers exactly, and "
    "never count, convert or work out a number of your own. Do not diagnose. No lists or headings."
)
_LONGEST_DRAFT = 4_000  # characters
_LONGEST_ANSWER = 2**20  # bytes


class NarrativeError(DriftwardError):
    """There is no usable draft. The report stands without one."""


class _Message(msgspec.Struct):
    content: str


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None


class _Completion(msgspec.Struct):
    choices: Annotated[list[_Choice], msgspec.Meta(min_length=1)]


def briefing(incident: Incident) -> str:
    """All that the model is sent: feature names, aggregates and our own words.

    It is built from the parts that cannot hold an id, a date, a cohort, a category or a note. The
    alarm's summary and the causes' evidence can, so they stay behind.
    """
    alarm = incident.alarm
    lines = [f"Alarm: {incident.title} at a {incident.subject}; {alarm.severity}, {alarm.state}."]
    if feature := alarm.evidence.get("feature"):
        lines.append(f"Chief feature: {feature}")
    lines += (f"{each.label}: {each.value}" for each in incident.figures if each.is_measure)
    lines += (
        f"Weekly mean of {row.feature}: {number(row.before)} before, {number(row.during)} after"
        for row in incident.movements
        if row.status == "drifted" and None not in (row.before, row.during)
    )
    lines += (f"Possible cause ({each.support} evidence): {each.title}" for each in incident.causes)
    lines += (f"Cannot be verified: {limit}" for limit in incident.unverified)
    lines += (f"Next step: {step}" for step in incident.next_steps)
    return "\n".join(lines)


def draft_narrative(incident: Incident, settings: NarrativeSettings, key: str | None) -> Narrative:
    evidence = briefing(incident)
    choice = _ask(settings, key, evidence)
    text = printable(" ".join(choice.message.content.split()))
    if not text or len(text) > _LONGEST_DRAFT or choice.finish_reason not in (None, "stop"):
        raise NarrativeError("its draft was empty, too long or cut short")
    if invented := unsupported_numbers(text, evidence):
        raise NarrativeError(f"its draft states {invented[0]!r}, which the evidence lacks")
    return Narrative(settings.model, text)


def _ask(settings: NarrativeSettings, key: str | None, evidence: str) -> _Choice:
    messages = [{"role": "system", "content": _INSTRUCTIONS}, {"role": "user", "content": evidence}]
    try:
        exchange = _post(settings.url, key, {"model": settings.model, "messages": messages})
        answer = asyncio.run(asyncio.wait_for(exchange, settings.timeout))
        return msgspec.json.decode(answer, type=_Completion).choices[0]
    except TimeoutError:
        raise NarrativeError(f"it did not answer within {settings.timeout:g} s") from None
    except msgspec.DecodeError:
        raise NarrativeError("its answer was not a chat completion") from None
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        # The error's own words may quote the key.
        raise NarrativeError(f"the request failed ({type(error).__name__})") from None


async def _post(base: str, key: str | None, request: dict[str, object]) -> bytearray:
    """Asynchronous only for the sake of one deadline: httpx's own apply to each read."""
    address, answer = httpx.URL(base), bytearray()
    address = address.copy_with(path=f"{address.path.rstrip('/')}/chat/completions")
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    async with (
        httpx.AsyncClient(timeout=None) as client,
        client.stream("POST", address, json=request, headers=headers) as response,
    ):
        if not response.is_success:
            raise NarrativeError(f"it answered with status {response.status_code}")
        async for piece in response.aiter_bytes():
            answer += piece
            if len(answer) > _LONGEST_ANSWER:
                raise NarrativeError("its answer was too long")
    return answer
