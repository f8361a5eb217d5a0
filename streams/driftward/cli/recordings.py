"""What `replay` and `send` both do with their files: open them, show progress, and account."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace
from rich.console import Console
from rich.progress import Progress

from driftward.cli.output import print_json, say
from driftward.config.deployment import Config
from driftward.config.wearable import WearableSettings
from driftward.errors import InputError
from driftward.events.rows import Rows
from driftward.files.options import ReadOptions
from driftward.files.recording import Recording, open_recording
from driftward.files.roles import context_of
from driftward.files.tally import listed


def with_context(config: Config, options: ReadOptions) -> Config:
    """The configuration, with `--context` added to each wearable monitor's own."""
    monitors = {
        name: replace(settings, context=tuple(dict.fromkeys(settings.context + options.context)))
        for name, settings in config.monitors.items()
        if isinstance(settings, WearableSettings)
    }
    return replace(config, monitors=config.monitors | monitors)


class Reading:
    """Open files, and the progress bar that follows their events on a terminal."""

    def __init__(self, recording: Recording, progress: Progress) -> None:
        self.recording, self._progress = recording, progress

    def events(self, verb: str) -> Iterator[tuple[str, str, Rows]]:
        task = self._progress.add_task(verb, total=self.recording.event_count)
        for chunk in self.recording.events():
            yield chunk
            self._progress.advance(task, len(chunk[-1]))

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Take the bar off the terminal while something else is printed."""
        self._progress.stop()
        yield
        self._progress.start()

    def require_rows(self) -> None:
        """A table with no usable row is a mistake; an Observation with no value is not."""
        tallies = self.recording.tallies
        if self.recording.sheets and not any(tally.used for tally in tallies):
            reasons = [f"{n:,} with {why}" for one in tallies for why, n in one.skipped.items()]
            names = listed([tally.file for tally in tallies])
            raise InputError(f"{names}: no row can be used ({listed(reasons) or 'there are none'})")

    def print_roles(self, as_json: bool = False) -> None:
        self._progress.stop()
        plans = [
            {"file": sheet.tally.file, "monitor": monitor, "columns": sheet.roles}
            for monitor, sheet in self.recording.sheets
        ]
        if as_json:
            print_json(plans)
            return
        for monitor, sheet in self.recording.sheets:
            say(f"{sheet.tally.file}: {'events' if sheet.holds_events else 'labels'} for {monitor}")
            width = min(max(map(len, sheet.roles)), 40)
            for name, role in sheet.roles.items():
                say(f"  {name:{width}}  {role}")

    def print_account(self, aside: bool = False) -> None:
        self._progress.stop()
        for tally in self.recording.tallies:
            for line in tally.lines():
                say(line, aside=aside)
        for monitor in self.recording.without_context():
            looked_for = ", ".join(context_of(self.recording.config.monitors[monitor])) or "none"
            say(
                f"{monitor}: no context channel (looked for: {looked_for}), so exercise cannot be "
                "told from other change. Name one with --context, or --map steps=COLUMN.",
                aside=aside,
            )


@contextmanager
def reading_files(paths: Sequence[Path], config: Config, options: ReadOptions) -> Iterator[Reading]:
    progress = Progress(
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        disable=not sys.stderr.isatty(),
    )
    with progress:
        task = progress.add_task("Reading", total=None)
        with open_recording(paths, config, options) as recording:
            progress.remove_task(task)
            yield Reading(recording, progress)
