"""Messages that all have the same keys, decoded straight into columns.

A source nearly always sends one shape. A type made for that shape needs no dict for each message,
and `reshape` runs once, on a template that has a path wherever the messages have a value.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import repeat
from typing import Any, NamedTuple, TypeAlias

import msgspec

from driftward import limits
from driftward.events.gathering import Columns, Items, transposed
from driftward.events.messages import CohortValue, Event, Text, Value, WearableEvent
from driftward.events.reshaping import reshape

Keys: TypeAlias = tuple[tuple[str, "Keys | None"], ...]
Path: TypeAlias = tuple[str, ...]

_MOST_KEYS = 2 * limits.FEATURES_PER_SOURCE  # Shapes stay in memory.
_Scalar: TypeAlias = str | float | bool | None
_UNUSED = _Scalar | list[_Scalar]


class Shape(NamedTuple):
    decoder: msgspec.json.Decoder[Any]  # of one event or an array of them
    fields: dict[str, Path]
    readings: dict[str, Path]
    cohort: dict[str, Path]

    def columns(self, events: Items) -> Columns:
        at = dict(_leaves(events, ()))
        fields = {name: at[path] for name, path in self.fields.items()}
        if self.cohort:
            cohorts = zip(*(at[path] for path in self.cohort.values()), strict=True)
            fields["cohort"] = list(map(dict, map(zip, repeat(self.cohort), cohorts)))
        names = tuple(sorted(self.readings))
        return Columns(fields, names, (at[self.readings[name]] for name in names))


def shape_of(document: Any, event: type[Event], mapping: dict[str, str]) -> Shape | None:
    """None if messages like this one need a closer look. Some are then sound, and some not."""
    if not isinstance(document, dict) or _count(keys := _keys_of(document)) > _MOST_KEYS:
        return None
    return _shape(keys, event, tuple(mapping.items()))


def _count(keys: Keys | None) -> int:
    return sum(1 + _count(inner) for _, inner in keys or ())


def _keys_of(document: dict[str, Any]) -> Keys:
    return tuple(
        (key, _keys_of(value) if isinstance(value, dict) else None)
        for key, value in document.items()
    )


@lru_cache(64)
def _shape(keys: Keys, event: type[Event], mapping: tuple[tuple[str, str], ...]) -> Shape | None:
    fields = reshape(_template(keys, ()), event.__struct_fields__, dict(mapping))
    readings, cohort = fields.pop("values"), fields.pop("cohort", {})
    known = {field.name: field for field in msgspec.structs.fields(event)}
    required = {name for name, field in known.items() if field.required}
    try:
        for names in readings, cohort:
            msgspec.convert(names, dict[Text, Path])
        msgspec.convert(fields, dict[str, Path])
    except msgspec.ValidationError:
        return None
    types: dict[Path, Any] = {path: known[name].type for name, path in fields.items()}
    types |= dict.fromkeys(cohort.values(), CohortValue | None)
    types |= dict.fromkeys(readings.values(), Value | list[Value])
    is_used_twice = len(types) < len(fields) + len(cohort) + len(readings)
    if is_used_twice or (event is WearableEvent and not readings) or required - fields.keys():
        return None
    if len(cohort) > limits.COHORT_FIELDS or len(readings) > limits.FEATURES_PER_SOURCE:
        return None
    try:
        struct = _struct(keys, (), types)
    except ValueError:  # A key has a character that msgspec takes in no field's name.
        return None
    return Shape(msgspec.json.Decoder(struct | list[struct]), fields, readings, cohort)  # type: ignore[valid-type]


def _template(keys: Keys, path: Path) -> dict[str, Any]:
    return {
        key: (*path, key) if inner is None else _template(inner, (*path, key))
        for key, inner in keys
    }


def _struct(keys: Keys, path: Path, types: dict[Path, Any]) -> Any:
    fields = [
        types.get((*path, key), _UNUSED) if inner is None else _struct(inner, (*path, key), types)
        for key, inner in keys
    ]
    names = {f"field{at}": key for at, (key, _) in enumerate(keys)}
    typed = zip(names, fields, strict=True)
    return msgspec.defstruct("Shaped", typed, rename=names, forbid_unknown_fields=True, gc=False)


def _leaves(structs: Items, path: Path) -> Iterator[tuple[Path, Items]]:
    for key, items in transposed(structs).items():
        if isinstance(items[0], msgspec.Struct):
            yield from _leaves(items, (*path, key))
        else:
            yield (*path, key), items
