"""HTTP ingest, for gateways that have no Kafka client."""

import threading
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Literal

import anyio
import msgspec
from fastapi import APIRouter, HTTPException, Request, Response

from driftward import limits
from driftward.config.deployment import Config
from driftward.errors import DriftwardError, InputError, UnreachableError
from driftward.events import standards
from driftward.events.parsing import parse
from driftward.events.refusals import FIXES, RefusedError
from driftward.kafka.producer import Publisher
from driftward.kafka.screening import Screen

_MOST_EVENTS = 50_000
_SECONDS_TO_RETRY = 5
_REQUESTS_AT_ONCE = 32
_anything = msgspec.json.Decoder()


class _Entry(msgspec.Struct):
    resource: msgspec.Raw = msgspec.Raw(b"null")


class _Bundle(msgspec.Struct, rename="camel"):
    resource_type: Literal["Bundle"]
    entry: list[_Entry]


class _Gateway:
    """It connects at the first request, so that the console runs without a broker."""

    def __init__(self, config: Config) -> None:
        self._config, self._screen = config, Screen(config)
        self._lock = threading.Lock()
        self._publisher: Publisher | None = None
        self._failure, self._next_attempt = "", 0.0

    def forward(
        self, monitor: str | None, body: bytes, lines: bool, source: str | None
    ) -> Response:
        """A monitor's events or, with none, labels."""
        payloads = _payloads(body, lines)
        owned = [_owned(payload, source) for payload in payloads] if source else payloads
        messages, refusals = self._screen.of(monitor, owned)
        try:
            if messages:
                self._connected().publish(messages)
        except InputError as error:
            raise HTTPException(413, str(error)) from None
        except UnreachableError as error:
            raise HTTPException(503, str(error), {"Retry-After": str(_SECONDS_TO_RETRY)}) from None
        rejected = [
            {"index": index, "reason": reason, "detail": detail, "fix": FIXES[reason]}
            for index, reason, detail in refusals
        ]
        accepted = len(payloads) - len({refusal.position for refusal in refusals})
        status = 200 if not rejected else 207 if messages else 422
        answer = msgspec.json.encode({"accepted": accepted, "rejected": rejected})
        return Response(answer, status, media_type="application/json")

    @asynccontextmanager
    async def lifespan(self, _: object) -> AsyncIterator[None]:
        yield
        if self._publisher:
            self._publisher.close()

    def _connected(self) -> Publisher:
        with self._lock:
            # Requests that queued behind a failed attempt must not each wait for another.
            if self._publisher is None and time.monotonic() >= self._next_attempt:
                try:
                    self._publisher = Publisher(self._config)
                except DriftwardError as error:
                    self._failure = str(error)
                    self._next_attempt = time.monotonic() + _SECONDS_TO_RETRY
            if self._publisher is None:
                raise UnreachableError(self._failure)
            return self._publisher


def ingest_router(config: Config) -> APIRouter:
    gateway = _Gateway(config)
    # Threads of its own, so that a stalled broker cannot take those that serve the console.
    threads = anyio.CapacityLimiter(_REQUESTS_AT_ONCE)
    router = APIRouter(prefix="/api", tags=["ingest"], lifespan=gateway.lifespan)

    async def answer(request: Request, monitor: str | None, source: str | None = None) -> Response:
        lines = _is_json_lines(request)
        body = await _body(request)
        return await anyio.to_thread.run_sync(
            gateway.forward, monitor, body, lines, source, limiter=threads
        )

    @router.post("/events/{monitor}")
    async def post_events(monitor: str, request: Request, source: str | None = None) -> Response:
        """One event, an array, JSON Lines or a FHIR Bundle. Answers once Kafka has them.

        `source` is the device for FHIR and Open mHealth documents that name nobody.
        """
        if monitor not in config.monitors:
            raise HTTPException(404, f"The monitors are: {', '.join(config.monitors)}.")
        return await answer(request, monitor, source)

    @router.post("/labels")
    async def post_labels(request: Request) -> Response:
        """One label, an array or JSON Lines."""
        return await answer(request, None)

    return router


def _is_json_lines(request: Request) -> bool:
    """A browser cannot send a JSON type to another site unasked, so no other type is taken."""
    media = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if media.startswith("application/") and media.endswith(("json", "jsonl", "jsonlines")):
        return media.endswith(("ndjson", "jsonl", "jsonlines"))
    raise HTTPException(415, "Send Content-Type: application/json, or application/x-ndjson.")


async def _body(request: Request) -> bytes:
    body = bytearray()
    async for piece in request.stream():
        body += piece
        if len(body) > limits.MESSAGE_BYTES:
            raise HTTPException(413, f"A request may have {limits.MESSAGE_BYTES:,} bytes.")
    return bytes(body).removeprefix(b"\xef\xbb\xbf")


def _payloads(body: bytes, lines: bool) -> list[bytes]:
    """The parts that an index counts, still undecoded, so that a bad one spoils no other."""
    try:
        payloads = list(filter(bytes.strip, body.splitlines())) if lines else _parts(body)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise HTTPException(400, f"The body is not JSON that can be read: {error}") from None
    if len(payloads) > _MOST_EVENTS:
        raise HTTPException(413, f"A request may have {_MOST_EVENTS:,} events.")
    return payloads


def _parts(body: bytes) -> list[bytes]:
    if body.lstrip().startswith(b"["):
        return list(map(bytes, msgspec.json.decode(body, type=list[msgspec.Raw])))
    with suppress(msgspec.ValidationError):
        return [bytes(entry.resource) for entry in msgspec.json.decode(body, type=_Bundle).entry]
    return [body]


def _owned(payload: bytes, source: str) -> bytes:
    """A standard's document as events that have a device. Anything else is left as it is."""
    with suppress(RefusedError):
        document = parse(payload, _anything)
        if isinstance(document, dict) and standards.recognises(document):
            results = standards.translate(document)
            events = [{"device_id": source} | one for one in results if isinstance(one, dict)]
            if len(events) == len(results):
                return msgspec.json.encode(events)
    return payload
