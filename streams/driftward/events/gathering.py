"""Decoded events of one source, gathered into columns."""

from collections.abc import Callable, Iterable, Sequence
from datetime import tzinfo
from functools import reduce
from itertools import repeat
from operator import iadd
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from driftward import limits
from driftward.arrays import Embeddings, Floats, Ints, only_numbers
from driftward.cells import ABSENT, category
from driftward.events.messages import CohortValue, Event
from driftward.events.refusals import Reason, RefusedError
from driftward.events.rows import Rows
from driftward.events.timestamps import event_times

Items = Sequence[Any]
Spread = Callable[[Items, str], Items]


class Columns(NamedTuple):
    """An item from every event: for each field that they have, and for each feature in turn."""

    fields: dict[str, Items]
    names: tuple[str, ...]
    readings: Iterable[Items]


def columns_of(events: Sequence[Event]) -> Columns:
    fields = transposed(events)
    values = [each or {} for each in fields["values"]]
    names = tuple(sorted(set().union(*values)))
    readings = (list(map(dict.get, values, repeat(name), repeat(ABSENT))) for name in names)
    return Columns(fields, names, readings)


def gather(columns: Columns, zone: tzinfo) -> tuple[Rows, Ints]:
    """The rows, and how many of them each event gave. Refuses all if any cannot be used."""
    by_field, names, readings = columns
    times = by_field["time"]
    lengths: list[int | None] = []  # of the events in column form, if any is
    if list in set(map(type, times)):
        lengths = [len(time) if isinstance(time, list) else None for time in times]
    if 0 in lengths:
        raise RefusedError(Reason.WRONG_TYPE, "`time` is an empty list")
    spread = _spreader(lengths)
    if len(names) > limits.FEATURES_PER_SOURCE:
        detail = f"a source may have {limits.FEATURES_PER_SOURCE} features"
        raise RefusedError(Reason.OVER_LIMIT, detail)
    time = event_times(spread(times, "time"), zone)
    widest_embedding = max(map(len, filter(None, by_field.get("embedding", ()))), default=0)
    if (len(names) + widest_embedding) * len(time) > limits.CELLS_PER_MESSAGE:
        detail = f"a message may have {limits.CELLS_PER_MESSAGE} readings, gaps included"
        raise RefusedError(Reason.OVER_LIMIT, detail)
    values, texts = np.empty((len(names), len(time))), dict[float, str]()
    for row, name, items in zip(values, names, readings, strict=True):
        if lengths:
            _refuse_scalars(items, lengths, name)
        row[:] = _cells(spread(items, name), name, texts)
    sizes = np.ones(len(times), np.int64)
    if lengths:
        sizes[:] = [1 if length is None else length for length in lengths]
    return Rows(time, names, values, texts, _fields(by_field, spread)), sizes


def cohort_text(cohort: dict[str, CohortValue | None] | None) -> str | None:
    if not cohort:
        return None
    fields = {
        name: value if isinstance(value, str) else msgspec.json.encode(value).decode()
        for name, value in cohort.items()
        if value is not None
    }
    return msgspec.json.encode(fields, order="sorted").decode()


def transposed(structs: Sequence[msgspec.Struct]) -> dict[str, Items]:
    """For each field, an item from every one of these, which are all of one type."""
    columns = zip(*map(msgspec.structs.astuple, structs), strict=False)
    return dict(zip(structs[0].__struct_encode_fields__, columns, strict=True))


def _spreader(lengths: list[int | None]) -> Spread:
    """Makes one item for each row out of one for each event, where some are in column form."""
    if not lengths:
        return lambda items, _: items

    def rows_of(item: Any, length: int | None, name: str) -> Iterable[Any]:
        if type(item) is not list:
            return repeat(item, 1 if length is None else length)
        if len(item) != length:
            raise RefusedError(Reason.WRONG_TYPE, f"{name!r} and `time` differ in length")
        return item

    def spread(items: Items, name: str) -> Items:
        if set(map(type, items)) == {list} and list(map(len, items)) == lengths:
            return reduce(iadd, items, [])
        return reduce(iadd, map(rows_of, items, lengths, repeat(name)), [])

    return spread


def _cells(items: Items, name: str, texts: dict[float, str]) -> Floats:
    if (numbers := only_numbers(items)) is not None:
        return numbers
    _refuse_lists(items, name)
    codes: dict[str | None, float] = {
        text: category(text) for text in set(items) if type(text) is str
    }
    texts.update({cell: text for text, cell in codes.items() if text})
    codes[None] = np.nan
    return np.array(list(map(codes.get, items, items)), np.float64)


def _refuse_scalars(items: Items, lengths: list[int | None], name: str) -> None:
    for item, length in zip(items, lengths, strict=True):
        if length is not None and type(item) is not list and item is not ABSENT:
            raise RefusedError(Reason.WRONG_TYPE, f"`time` is a list, but {name!r} is not")


def _refuse_lists(items: Items, name: str) -> None:
    if list in map(type, items):
        raise RefusedError(Reason.WRONG_TYPE, f"{name!r} is a list, but `time` is not")


def _fields(by_field: dict[str, Items], spread: Spread) -> dict[str, NDArray[Any]]:
    fields: dict[str, NDArray[Any]] = {}
    for attribute, name, convert in _SCAN_FIELDS if "scan_id" in by_field else _WEARABLE_FIELDS:
        items = by_field.get(attribute, ())
        if name == "cohort":
            items = _cohorts(items) if any(items) else ()
        if items.count(None) == len(items):
            continue
        if name == "embedding":
            positions = spread(list(range(len(items))), name)
            fields[name] = _embeddings(items)[positions]
            continue
        if name == "id":
            items = _with_distinct_ids(items, by_field["time"])
        items = spread(items, attribute)
        _refuse_lists(items, attribute)
        fields[name] = convert(items)
    return fields


def _cohorts(cohorts: Items) -> list[str | None]:
    # Compared as JSON, since Python takes 1, 1.0 and true for equal.
    spelled = list(map(msgspec.json.encode, cohorts))
    distinct = dict(zip(spelled, cohorts, strict=True))
    return list(map({key: cohort_text(each) for key, each in distinct.items()}.get, spelled))


def _with_distinct_ids(ids: Items, times: Items) -> list[Any]:
    """One id on a message in column form names the message; its readings are numbered after it."""
    return [
        [f"{own}#{row}" for row in range(len(time))]
        if type(time) is list and own is not None and type(own) is not list
        else own
        for own, time in zip(ids, times, strict=True)
    ]


def _embeddings(items: Items) -> Embeddings:
    widths = {len(item) for item in items if item}
    if len(widths) > 1:
        raise RefusedError(Reason.WRONG_TYPE, "the embeddings differ in width")
    blank = [np.nan] * widths.pop()
    return np.array([item or blank for item in items], np.float32)


def _numbers(items: Items) -> Floats:
    return np.array(items, np.float64)


def _texts(items: Items) -> NDArray[np.object_]:
    return np.array([None if item is None else str(item) for item in items], object)


_Field = tuple[str, str, Callable[[Items], NDArray[Any]]]
_WEARABLE_FIELDS: tuple[_Field, ...] = (
    ("cohort", "cohort", _texts),
    ("score", "score", _numbers),
    ("flagged", "flagged", _numbers),
    ("id", "id", _texts),
)
_SCAN_FIELDS: tuple[_Field, ...] = (
    *_WEARABLE_FIELDS[:2],
    ("referred", "referred", _numbers),
    ("scan_id", "id", _texts),
    ("subject_id", "subject_id", _texts),
    ("model_version", "model_version", _texts),
    ("embedding", "embedding", _embeddings),
)
