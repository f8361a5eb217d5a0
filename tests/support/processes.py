"""A child process to watch and mistreat, and a patient way to wait."""

import signal
import subprocess
import time

import psutil


def wait_for(condition, what, timeout=120, interval=0.1):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what}")
        time.sleep(interval)
    return result


class Process:
    def __init__(self, command, log_file, env=None):
        self._log_file = log_file
        self.dismissed = False
        self.started_at = time.monotonic()
        with log_file.open("w") as log:
            self._child = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=log_file.parent,
                env=env,
            )
        self._usage = psutil.Process(self._child.pid)

    @property
    def log(self):
        return self._log_file.read_text(errors="replace")

    @property
    def cpu_seconds(self):
        """Of all its threads and finished children, in the kernel too."""
        return sum(self._usage.cpu_times()[:4])

    @property
    def resident_bytes(self):
        return self._usage.memory_info().rss

    def check(self):
        """Raise if it has ended without being told to."""
        code = self._child.poll()
        assert self.dismissed or code is None, f"exited with {code}:\n{self.log[-4000:]}"

    def wait_for(self, condition, what, **patience):
        return wait_for(lambda: self.check() or condition(), what, **patience)

    def exit_code(self, timeout=60):
        self.dismissed = True
        return self._child.wait(timeout)

    def kill(self):
        self._child.kill()
        self.exit_code()

    def terminate(self, timeout=60):
        self._child.terminate()
        return self.exit_code(timeout)

    def send_signal(self, number):
        self._child.send_signal(number)

    def freeze(self):
        self._child.send_signal(signal.SIGSTOP)

    def thaw(self):
        self._child.send_signal(signal.SIGCONT)
