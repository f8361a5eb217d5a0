"""A message as its sender shapes it, brought into the shape of ours."""

from collections.abc import Collection
from typing import Any

_UNSET = object()


def reshape(document: Any, own_fields: Collection[str], mapping: dict[str, str]) -> Any:
    """Apply the monitor's `fields`, and move readings at the top level into `values`.

    A key of `mapping` is one of our fields, `cohort.NAME`, or else the name of a feature. Its value
    is a dotted path into the message.
    """
    if not isinstance(document, dict):
        return document
    event = {name: value for name, value in document.items() if name in own_fields}
    values, cohort, mapped = {}, {}, set()
    for name, path in mapping.items():
        if (value := _follow(document, path)) is _UNSET:
            continue
        mapped.add(root := path if path in document else path.partition(".")[0])
        if root not in mapping and path == root:
            event.pop(root, None)  # A source that is named `id` is not also the event's id.
        if name in own_fields:
            event[name] = value
        elif name.startswith("cohort."):
            cohort[name.removeprefix("cohort.")] = value
        else:
            values[name] = value
    if event.get("values") is None:
        event["values"] = {
            name: int(value) if isinstance(value, bool) else value
            for name, value in document.items()
            if name not in own_fields and name not in mapped
            if not (mapping and isinstance(value, dict))
        }
    for name, extra in ("values", values), ("cohort", cohort):
        if extra and isinstance(own := event.get(name) or {}, dict):
            event[name] = own | extra
    return event


def _follow(document: Any, path: str) -> Any:
    if path in document:
        return document[path]
    for step in path.split("."):
        if not isinstance(document, dict) or step not in document:
            return _UNSET
        document = document[step]
    return document
