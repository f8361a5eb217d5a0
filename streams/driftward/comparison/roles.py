"""Which columns are features. Their names tell, or else what they hold."""

import re
from collections.abc import Collection, Iterable, Mapping
from datetime import date, time

import numpy as np

from driftward import headers
from driftward.comparison.coding import head
from driftward.comparison.frames import Column
from driftward.headers import IDENTIFIER, TIME

_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{4}")
_FEWEST_TO_TELL = 20


def not_features(columns: Mapping[str, Column], subject: str | None) -> dict[str, str]:
    """Each column that is no feature, with the reason."""
    found = {name: headers.why_no_feature(name) or _by_content(columns[name]) for name in columns}
    reasons = {name: reason for name, reason in found.items() if reason}
    for owner in [subject] if subject else repeating_identifiers(columns, reasons):
        for name in columns.keys() - reasons.keys() - {owner}:
            if _counts_rows_of(columns[owner], columns[name]):
                reasons[name] = f"a time within each {owner}"
    return reasons


def repeating_identifiers(columns: Mapping[str, Column], reasons: Mapping[str, str]) -> list[str]:
    """Identifiers that several rows share: those rows may not be independent."""
    heads = {name: head(columns[name]) for name, reason in reasons.items() if reason == IDENTIFIER}
    return [name for name, values in heads.items() if 1 < len(set(values)) < 0.9 * len(values)]


def respelled(names: Iterable[str], known: Collection[str]) -> dict[str, str]:
    """For each name, the known one that it spells in another way, or else itself."""
    spelled = {name: name for name in names}
    if strangers := spelled.keys() - known:
        unmatched = {headers.key(name): name for name in known if name not in spelled}
        spelled.update({name: unmatched.pop(headers.key(name), name) for name in sorted(strangers)})
    return spelled


def _by_content(column: Column) -> str | None:
    if column.dtype.kind == "M":
        return TIME
    values = head(column) if column.dtype == object else []
    if values and all(isinstance(v, date | time) or _DATE.match(str(v)) for v in values):
        return TIME
    texts = [value for value in values if isinstance(value, str)]
    mostly_text = len(texts) >= max(_FEWEST_TO_TELL, len(values) / 2)
    return IDENTIFIER if mostly_text and len(set(texts)) == len(texts) else None


def _counts_rows_of(owner: Column, column: Column) -> bool:
    """Whether the column goes up by one with each row of one owner, as an hour of a stay does."""
    if column.dtype.kind not in "fi" or len(column) != len(owner):
        return False
    ids = owner[:1000].astype(str)
    steps = np.diff(column[:1000])[ids[1:] == ids[:-1]]
    return len(steps) >= _FEWEST_TO_TELL and bool(np.mean(steps == 1) > 0.95)
