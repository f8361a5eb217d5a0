"""Messages of the label topic."""

from datetime import UTC

import msgspec

from driftward.config.common import Kind
from driftward.events.messages import LabelMessage
from driftward.events.parsing import parse
from driftward.events.refusals import Reason, RefusedError
from driftward.events.timestamps import event_times
from driftward.records.cases import Label
from driftward.times import to_datetime

_decoder = msgspec.json.Decoder(LabelMessage | list[LabelMessage])


def decode_labels(payload: bytes | None) -> list[Label]:
    parsed = parse(payload, _decoder)
    messages = parsed if isinstance(parsed, list) else [parsed]
    times = event_times([message.time for message in messages], UTC).tolist()
    return [
        Label(*_case(message), message.monitor or "", to_datetime(time), int(message.label))
        for message, time in zip(messages, times, strict=True)
    ]


def encode_label(label: Label) -> bytes:
    message = LabelMessage(label.time.isoformat(), label.label, monitor=label.monitor or None)
    if label.kind == "scan":
        message.clinic_id, message.scan_id = label.source_id, label.case_id
    else:
        message.device_id, message.id = label.source_id, label.case_id
    return msgspec.json.encode(message)


def _case(message: LabelMessage) -> tuple[Kind, str, str]:
    if message.clinic_id is not None and message.scan_id is not None:
        return "scan", str(message.clinic_id), str(message.scan_id)
    if message.device_id is not None and message.id is not None:
        return "wearable", str(message.device_id), str(message.id)
    detail = "a label needs `clinic_id` and `scan_id`, or `device_id` and `id`"
    raise RefusedError(Reason.WRONG_TYPE, detail)
