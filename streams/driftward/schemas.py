"""JSON Schema for each topic, and the AsyncAPI document that joins them, made from the types.

`python -m driftward.schemas FOLDER` writes them.
"""

import sys
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from driftward.events.messages import LabelMessage, RejectMessage, ScanEvent, WearableEvent
from driftward.records.alarms import AlarmEvent


class _Topic(NamedTuple):
    message: Any
    action: str  # the worker's
    summary: str


_TOPICS = {
    "wearable": _Topic(WearableEvent | list[WearableEvent], "receive", "Readings of one device"),
    "scan": _Topic(ScanEvent | list[ScanEvent], "receive", "Cases that a model saw at one clinic"),
    "labels": _Topic(LabelMessage | list[LabelMessage], "receive", "Ground truth, weeks later"),
    "alarms": _Topic(AlarmEvent, "send", "Each change of an alarm, at least once"),
    "rejects": _Topic(RejectMessage, "send", "Each message that was not used, at least once"),
}


def documents() -> dict[str, bytes]:
    """By file name."""
    found = {f"{name}.schema.json": _json_schema(name, topic) for name, topic in _TOPICS.items()}
    found["asyncapi.json"] = _asyncapi()
    return {
        name: msgspec.json.format(msgspec.json.encode(document)) + b"\n"
        for name, document in found.items()
    }


def _json_schema(name: str, topic: _Topic) -> dict[str, Any]:
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"driftward.{name}",
        "description": topic.summary,
        **msgspec.json.schema(topic.message),
    }


def _asyncapi() -> dict[str, Any]:
    channels = {
        name: {
            "address": f"driftward.{name}",
            "description": f"{topic.summary}. The key is the device's or the clinic's id.",
            "messages": {name: {"payload": {"$ref": f"./{name}.schema.json"}}},
        }
        for name, topic in _TOPICS.items()
    }
    return {
        "asyncapi": "3.0.0",
        "info": {"title": "Driftward worker", "version": "1"},
        "defaultContentType": "application/json",
        "servers": {"local": {"host": "localhost:9092", "protocol": "kafka"}},
        "channels": channels,
        "operations": {
            name: {"action": topic.action, "channel": {"$ref": f"#/channels/{name}"}}
            for name, topic in _TOPICS.items()
        },
    }


if __name__ == "__main__":
    for file_name, content in documents().items():
        Path(sys.argv[1], file_name).write_bytes(content)
