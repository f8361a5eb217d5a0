"""Where files are worked on: within its memory, ahead of its reader, and gone afterwards."""

import errno
import os
import signal
import sys

import pytest

from driftward.errors import DriftwardError
from driftward.files import workspace
from tests.support.processes import Process

IN_TWO_WORKSPACES = """
import signal, time
from driftward.files.workspace import open_workspace

signal.signal(signal.SIGHUP, signal.SIG_DFL)  # in case the tests run under nohup
with open_workspace() as outer, open_workspace() as inner:
    outer.spool("SELECT 1", 1), inner.spool("SELECT 2", 1)
    print("ready", flush=True)
    while True:
        time.sleep(0.01)
"""


def test_work_that_cannot_spill_is_given_more_memory(monkeypatch):
    monkeypatch.setattr(workspace, "_BASE_MEGABYTES", 1)
    with workspace.open_workspace() as space:
        space.make_room(0)
        assert space.row("SELECT len(list(range)) FROM range(500000)") == (500_000,)


def test_a_stream_that_runs_out_of_memory_midway_is_given_more(monkeypatch):
    monkeypatch.setattr(workspace, "_BASE_MEGABYTES", 1)
    with workspace.open_workspace() as space:
        space.make_room(0)
        rows = space.spool("SELECT len(range(range // 99999 * 500000)) AS n FROM range(100000)", 1)
        assert space.row(f"SELECT count(*), max(n) FROM {rows}") == (100_000, 500_000)


def test_reading_ahead_keeps_the_order_and_takes_only_one_more():
    numbers = iter(range(100))
    with workspace.open_workspace() as space:
        assert list(space.ahead(iter(range(9)))) == list(range(9))
        assert next(space.ahead(numbers)) == 0
    assert next(numbers) == 2


def test_an_error_while_reading_ahead_comes_after_the_items_before_it():
    def items():
        yield from "ab"
        raise OSError(errno.ENOSPC, "No space left on device")

    taken = []
    with pytest.raises(DriftwardError, match=r"^no room"), workspace.open_workspace() as space:
        taken += space.ahead(items())
    assert taken == ["a", "b"]


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP], ids=lambda each: each.name)
def test_a_process_that_is_ended_leaves_no_copy_of_the_data(tmp_path, ending):
    (scratch := tmp_path / "scratch").mkdir()
    command = [sys.executable, "-c", IN_TWO_WORKSPACES]
    process = Process(command, tmp_path / "log", os.environ | {"TMPDIR": str(scratch)})
    process.wait_for(lambda: "ready" in process.log, "the workspaces")
    assert len(list(scratch.glob("*/file*"))) == 2

    process.send_signal(ending)

    assert process.exit_code() == -ending
    assert not list(scratch.iterdir())


def test_the_handlers_of_signals_are_as_they_were_afterwards():
    before = signal.getsignal(signal.SIGTERM)
    with workspace.open_workspace():
        pass
    assert signal.getsignal(signal.SIGTERM) is before
