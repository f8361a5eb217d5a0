"""Backtests' results, read and drawn once at start-up, so that no page waits for one."""

from collections.abc import Sequence
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import msgspec
from markupsafe import Markup

from driftward.backtest import clinic_report, wearable_report
from driftward.backtest.clinics import ClinicBacktest
from driftward.backtest.wearable_scores import WearableBacktest
from driftward.errors import InputError

Result: TypeAlias = ClinicBacktest | WearableBacktest


class Outcome(msgspec.Struct):
    command: str  # the name under `driftward backtest`
    file: str | None  # None for the results that come with Driftward
    result: dict[str, Any]  # as that command prints it with --json


class Backtest(NamedTuple):
    outcome: Outcome
    caption: str
    tables: list[list[tuple[str, ...]]]
    charts: list[Markup]


def load_backtests(paths: Sequence[Path]) -> list[Backtest]:
    """The user's own first, then those that come with Driftward."""
    recorded = sorted((files("driftward.backtest") / "results").iterdir(), key=str)
    own = [_drawn(_read(path), path.name) for path in paths]
    return own + [_drawn(_decoded(file.read_bytes(), file.name), None) for file in recorded]


def _read(path: Path) -> Result:
    try:
        return _decoded(path.read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"Cannot read the backtest {path}: {error.strerror}.") from None


def _decoded(content: bytes, name: str) -> Result:
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(content, type=ClinicBacktest)
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(content, type=WearableBacktest)
    raise InputError(f"{name} is not the output of `driftward backtest ... --json`.")


def _drawn(result: Result, file: str | None) -> Backtest:
    printed = msgspec.to_builtins(result)
    if isinstance(result, ClinicBacktest):
        drawn = clinic_report.tables(result), clinic_report.charts(result)
        return Backtest(Outcome("clinics", file, printed), clinic_report.caption(result), *drawn)
    drawn = wearable_report.tables(result), wearable_report.charts(result)
    return Backtest(Outcome("wearable", file, printed), result.data, *drawn)
