"""The folder outside the checkout where downloaded programs are kept, each installed once."""

import fcntl
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path


class UnavailableError(Exception):
    """A program cannot be installed or started on this machine."""


def cache_root() -> Path:
    if os.geteuid() == 0:
        # PostgreSQL refuses to run as root, and no other user can enter root's home.
        return Path("/var/cache/driftward")
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "driftward"


def cached(name: str, install: Callable[[Path], None]) -> Path:
    """The folder that `install` fills. An interrupted install starts again from nothing."""
    folder = cache_root() / name
    folder.parent.mkdir(parents=True, exist_ok=True)
    complete = folder / ".complete"
    with (folder.parent / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not complete.exists():
            print(f"Installing {name} into {folder} (first use only)", file=sys.stderr)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            install(folder)
            complete.touch()
    return folder


def require(program: str, package: str) -> str:
    path = shutil.which(program)
    if path is None:
        raise UnavailableError(f"`{program}` is not on PATH; install {package}")
    return path


def run(*command: str | Path, user: int | None = None) -> str:
    """The command's output. If it fails, the error quotes its last words."""
    done = subprocess.run(command, capture_output=True, text=True, user=user, cwd="/")
    if done.returncode:
        output = (done.stdout + done.stderr).strip()
        raise UnavailableError(f"`{Path(command[0]).name}` failed: {output[-1500:]}")
    return done.stdout
