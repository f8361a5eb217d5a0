"""Printing, for people and for programs."""

import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import typer

from driftward.errors import InputError
from driftward.printable import printable

if TYPE_CHECKING:
    from driftward.records.alarms import AlarmEvent

T = TypeVar("T")

_COLOURS = {"info": "blue", "warning": "yellow", "critical": "red"}


def say(line: str = "", *, aside: bool = False) -> None:
    """One line, in which users' text stays text. An aside goes to standard error."""
    typer.echo(printable(line), err=aside)


def print_json(value: object) -> None:
    import msgspec

    typer.echo(msgspec.json.encode(value))


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], *, text: int) -> None:
    """The first `text` columns are set to the left, and the figures after them to the right."""
    lines = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = enumerate(zip(line, widths, strict=True))
        say("  ".join(c.ljust(w) if at < text else c.rjust(w) for at, (c, w) in cells).rstrip())


def print_alarm(message: "AlarmEvent", *, as_json: bool = False) -> None:
    if as_json:
        print_json(message)
        return
    resolved = message.state == "resolved"
    grade = message.severity if message.state == "raised" else f"{message.state} {message.severity}"
    heading = typer.style(grade.upper(), fg="green" if resolved else _COLOURS[message.severity])
    where = printable(f"{message.kind}  {message.monitor}/{message.source_id}")
    typer.echo(f"{message.time:%Y-%m-%d %H:%M}  {heading}  {where}  [{message.alarm_id}]")
    summary = f"    {printable(message.summary)}"
    if sys.stdout.isatty():
        width = min(shutil.get_terminal_size().columns, 100)
        summary = textwrap.fill(summary, width, subsequent_indent="    ")
    typer.echo(summary)


def confirm(question: str, yes: bool) -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        raise InputError(f"{question} Pass --yes to go ahead.")
    typer.confirm(printable(question), abort=True)


def with_progress(work: Iterable[T], verb: str) -> Iterable[T]:
    """The bar shows only on a terminal."""
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    return track(work, verb, console=console, transient=True, disable=not console.is_terminal)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a failure to write this file into one line."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
