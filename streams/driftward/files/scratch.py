"""A private folder for copies of users' data, which goes even if a signal ends the process."""

import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

# These end a process without unwinding it: `kill`, a time limit, a closed terminal, Ctrl-\.
_ENDINGS = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP", "SIGQUIT")]

_folders: set[str] = set()


@contextmanager
def private_folder() -> Iterator[Path]:
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for ending in _ENDINGS:
                if signal.getsignal(ending) is signal.SIG_DFL:
                    signal.signal(ending, _remove_and_end)
                    stack.callback(signal.signal, ending, signal.SIG_DFL)
        folder = tempfile.TemporaryDirectory(prefix="driftward-")
        _folders.add(folder.name)
        stack.callback(_folders.discard, folder.name)
        yield Path(stack.enter_context(folder))


def _remove_and_end(ending: int, _: object) -> None:
    for folder in list(_folders):
        shutil.rmtree(folder, ignore_errors=True)
    signal.signal(ending, signal.SIG_DFL)
    signal.raise_signal(ending)
    os._exit(128 + ending)  # A container's first process outlives its own signals.
