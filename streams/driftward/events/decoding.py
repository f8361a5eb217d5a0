"""A monitor's messages, decoded in two steps: whose each one is, and later a source's at once."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain, groupby
from operator import attrgetter
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import msgspec
import numpy as np

from driftward import limits
from driftward.arrays import Floats, Ints
from driftward.config.deployment import AnyMonitorSettings
from driftward.errors import InputError
from driftward.events import standards
from driftward.events.gathering import Columns, columns_of, gather
from driftward.events.messages import Event, Id, ScanEvent, Time, WearableEvent
from driftward.events.parsing import NUL_ESCAPE, parse, parse_document, refusal_of
from driftward.events.refusals import Reason, Refusal, RefusedError
from driftward.events.reshaping import reshape
from driftward.events.rows import Rows, concatenate
from driftward.events.shapes import Shape, shape_of
from driftward.events.timestamps import event_times

_MESSAGES_AT_ONCE = 360  # so that their objects stay in the CPU's cache
_FEWEST_FOR_A_SHAPE = 16
_NO_EVENT = "the message holds no event"


class Split(NamedTuple):
    pieces: list[tuple[str, bytes]]  # a message for each source
    skipped: RefusedError | None = None  # some of a FHIR Bundle's observations gave no event


class Run(NamedTuple):
    rows: Rows
    messages: Ints  # for each row, the position of the message that it came in


class _Timed(msgspec.Struct, gc=False):
    time: Time | list[Time]


class Decoder:
    def __init__(self, settings: AnyMonitorSettings) -> None:
        is_scan = settings.kind == "scan"
        event: Any = ScanEvent if is_scan else WearableEvent
        self._type = event
        self._source_field = "clinic_id" if is_scan else "device_id"
        self._mapping, self._zone = settings.fields, ZoneInfo(settings.timezone)
        self._events = msgspec.json.Decoder(event | list[event])
        self._times = msgspec.json.Decoder(_Timed | list[_Timed])
        header: Any = _header_type(self._mapping.get(self._source_field, self._source_field))
        self._headers = msgspec.json.Decoder(header | list[header])
        # The worker's inner loop: `read_header(payload).source`, and `split` if that raises.
        self.read_header = msgspec.json.Decoder(header).decode

    def split(self, payload: bytes | None, key: bytes | None = None) -> Split:
        """Whose events a message holds. One with several sources is made into one for each.

        The key names the source of a FHIR or Open mHealth document that names none itself.
        """
        try:
            headers = _listed(parse(payload, self._headers))
            sources = {str(header.source) for header in headers}
        except RefusedError as refused:
            if refused.reason is not Reason.WRONG_TYPE:
                raise
            sources = set()
        if payload and len(sources) == 1:
            return Split([(sources.pop(), payload)])
        return self._split_slowly(payload, key)

    def decode(self, payloads: Sequence[bytes]) -> tuple[list[Run], list[Refusal]]:
        """One source's messages, as runs of rows in their order. A bad one spoils no other."""
        runs, refusals = [], []
        starts = range(0, len(payloads), _MESSAGES_AT_ONCE)
        pending = [(start, min(start + _MESSAGES_AT_ONCE, len(payloads))) for start in starts][::-1]
        while pending:
            start, end = pending.pop()
            try:
                rows, sizes = self._gather(payloads[start:end])
                runs.append(Run(rows, np.repeat(np.arange(start, end), sizes)))
            except RefusedError as refused:
                if end - start == 1:
                    refusals.append(Refusal(start, refused.reason, refused.detail))
                else:
                    middle = (start + end) // 2
                    pending += (middle, end), (start, middle)
        return [_joined(list(alike)) for _, alike in groupby(runs, _layout)], refusals

    def last_times(self, payloads: Sequence[bytes]) -> Floats:
        """The time of each message's last event; NaN for one that is not usable."""
        parse_one = self._parse if self._mapping else self._times.decode
        try:
            times = [_listed(_listed(parse_one(payload))[-1].time)[-1] for payload in payloads]
            return event_times(times, self._zone).astype(np.float64)
        except (RefusedError, ValueError, IndexError, RecursionError):
            if len(payloads) == 1:
                return np.array([np.nan])
        halves = payloads[: len(payloads) // 2], payloads[len(payloads) // 2 :]
        return np.concatenate(list(map(self.last_times, halves)))

    def _gather(self, payloads: Sequence[bytes]) -> tuple[Rows, Ints]:
        messages, columns = self._parse_quickly(payloads) or self._parse_each(payloads)
        rows, sizes = gather(columns, self._zone)
        if len(sizes) > len(messages):
            counts = [len(_listed(message)) for message in messages[:-1]]
            sizes = np.add.reduceat(sizes, np.cumsum([0, *counts]))
        return rows, sizes

    def _parse_quickly(self, payloads: Sequence[bytes]) -> tuple[list[Any], Columns] | None:
        """The usual cases at full speed; nothing unless every message is sound."""
        joined = b"".join(payloads)
        if b"\\" in joined and NUL_ESCAPE in joined:  # One byte is found far faster.
            return None
        if max(map(len, payloads)) > limits.MESSAGE_BYTES:
            return None
        with suppress(ValueError, RecursionError, RefusedError):
            if len(payloads) >= _FEWEST_FOR_A_SHAPE and (shape := self._shape(payloads[0])):
                messages = list(map(shape.decoder.decode, payloads))
                return messages, shape.columns(_flattened(messages))
        with suppress(ValueError, RecursionError):
            messages = [] if self._mapping else list(map(self._events.decode, payloads))
            if messages and all(map(attrgetter("values"), events := _flattened(messages))):
                return messages, columns_of(events)
        return None

    def _shape(self, payload: bytes) -> Shape | None:
        first = next(iter(_listed(parse_document(payload))), None)
        return shape_of(first, self._type, self._mapping)

    def _parse_each(self, payloads: Sequence[bytes]) -> tuple[list[Any], Columns]:
        messages = list(map(self._parse, payloads))
        return messages, columns_of(_flattened(messages))

    def _parse(self, payload: bytes) -> list[Event]:
        if documents := _listed(parse_document(payload)):
            return list(map(self._event, documents))
        raise RefusedError(Reason.WRONG_TYPE, _NO_EVENT)

    def _event(self, document: Any) -> Event:
        shaped = reshape(document, self._type.__struct_fields__, self._mapping)
        try:
            event: Event = msgspec.convert(shaped, self._type)
        except msgspec.ValidationError as error:
            raise refusal_of(error) from None
        has_output = event.score is not None or getattr(event, "flagged", None) is not None
        if isinstance(event, WearableEvent) and not event.values and not has_output:
            raise RefusedError(Reason.WRONG_TYPE, "the event has no readings")
        return event

    def _split_slowly(self, payload: bytes | None, key: bytes | None) -> Split:
        message = parse_document(payload)
        by_source: dict[str, list[Any]] = defaultdict(list)
        skipped = []
        for document in chain.from_iterable(self._translate(d, key) for d in _listed(message)):
            if isinstance(document, InputError):
                skipped.append(str(document))
            else:
                by_source[str(getattr(self._event(document), self._source_field))].append(document)
        if not by_source:
            raise RefusedError(Reason.WRONG_TYPE, skipped[0] if skipped else _NO_EVENT)
        pieces = [(source, msgspec.json.encode(own)) for source, own in by_source.items()]
        detail = f"{len(skipped)} of its observations gave no event: {''.join(skipped[:1])}"
        return Split(pieces, RefusedError(Reason.WRONG_TYPE, detail) if skipped else None)

    def _translate(self, document: Any, key: bytes | None) -> Sequence[Any]:
        wearable = self._type is WearableEvent
        if wearable and isinstance(document, dict) and standards.recognises(document):
            name = (key or b"").decode(errors="replace")
            keyed = {"device_id": name} if name and name.isprintable() else {}
            events = standards.translate(document)
            return [each if isinstance(each, InputError) else keyed | each for each in events]
        return [document]


def _layout(run: Run) -> object:
    """Runs that share it can be joined with no gap to fill."""
    return run.rows.names, {name: column.shape[1:] for name, column in run.rows.fields.items()}


def _joined(runs: list[Run]) -> Run:
    rows, messages = zip(*runs, strict=True)
    return Run(concatenate(rows), np.concatenate(messages))


def _header_type(path: str) -> Any:
    """A type whose `source` is what lies at this dotted path."""
    key, _, rest = path.partition(".")
    if not rest:
        return msgspec.defstruct("Header", [("source", Id)], rename={"source": key}, gc=False)
    # A key that is spelled like the whole path comes first, so a message with one must fail.
    fields: Any = [("inner", _header_type(rest)), ("whole", msgspec.UnsetType, msgspec.UNSET)]
    namespace = {"source": property(attrgetter("inner.source"))}
    rename = {"inner": key, "whole": path}
    return msgspec.defstruct("Header", fields, rename=rename, namespace=namespace, gc=False)


def _listed(one_or_many: Any) -> list[Any]:
    return one_or_many if isinstance(one_or_many, list) else [one_or_many]


def _flattened(messages: list[Any]) -> list[Event]:
    if list not in set(map(type, messages)):
        return messages
    if [] in messages:
        raise ValueError(_NO_EVENT)
    return list(chain.from_iterable(map(_listed, messages)))
