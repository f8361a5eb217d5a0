"""Plain-text tables of results."""

from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Column, Table


def show(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    first, *figures = header
    table = Table(first, *(Column(name, justify="right") for name in figures), box=box.MARKDOWN)
    for row in rows:
        table.add_row(*row)
    console = Console(width=140, markup=False, highlight=False)
    console.print(f"\n{title}")
    console.print(table)
