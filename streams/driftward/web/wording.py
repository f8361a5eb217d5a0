"""Figures, dates and codes as a person reads them. These are the templates' filters."""

from collections.abc import Callable
from datetime import date, datetime
from typing import Any

from driftward.files.tally import counted
from driftward.reports.figures import number

NOTHING = "–"

_WORDS = {
    "keep": "Keep running",
    "pull": "Pull the model",
    "warn": "Warning",
    "too_few": "Too few",
    "harm": "Risk of harm",
    "raised": "Open",
    "cohort_drift": "Fleet incident",
}
# Each tone has a shape as well as a colour, and always stands beside a word.
_TONES = {
    "critical": ("critical", "pull", "reject", "major", "drifted"),
    "warning": ("warning", "warn", "cannot_verify", "clinical_review", "moderate", "data_quality"),
    "info": ("info", "watch", "conditional_approval", "minor", "trending", "behavioural"),
    "good": ("keep", "approve", "stable", "resolved"),
}
_TONE_OF = {code: tone for tone, codes in _TONES.items() for code in codes}


def words(code: str) -> str:
    return _WORDS.get(code) or sentence(code.replace("_", " "))


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def tone(code: str | None) -> str:
    return _TONE_OF.get(code or "", "muted")


def day(moment: date | None) -> str:
    return f"{moment.day} {moment:%b %Y}" if moment else NOTHING


def minute(moment: datetime | None) -> str:
    return f"{day(moment)}, {moment:%H:%M} UTC" if moment else NOTHING


def _formatted(spec: str) -> Callable[[float | None], str]:
    return lambda value: NOTHING if value is None else format(value, spec).replace("-", "−")


FILTERS: dict[str, Callable[..., Any]] = {
    **{each.__name__: each for each in (words, sentence, tone, day, minute, counted, number)},
    "whole": _formatted("z,.0f"),
    "decimal": _formatted("z.2f"),
    "percent": _formatted(".0%"),
    "fine_percent": _formatted(".1%"),
    "exact": _formatted(".15g"),
}
