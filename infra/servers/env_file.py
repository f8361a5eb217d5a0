"""The block of `.env` that `make up` owns. The user's own lines are never changed."""

import re
from collections.abc import Mapping
from pathlib import Path

BEGIN = "# Written by `make up`; `make down` removes it.\n"
END = "# End of `make up`.\n"
BLOCK = re.compile(f"{re.escape(BEGIN)}.*?{re.escape(END)}", re.DOTALL)


def write_block(path: Path, values: Mapping[str, str]) -> None:
    """Put the block last, where it overrides any earlier line of the same name."""
    others = _other_lines(path)
    if others and not others.endswith("\n"):
        others += "\n"
    block = "".join(f"{name}={value}\n" for name, value in values.items())
    path.touch(mode=0o600)
    path.chmod(0o600)  # The database's URL holds its password.
    path.write_text(others + BEGIN + block + END)


def remove_block(path: Path) -> None:
    if others := _other_lines(path):
        path.write_text(others)
    else:
        path.unlink(missing_ok=True)


def _other_lines(path: Path) -> str:
    return BLOCK.sub("", path.read_text()) if path.exists() else ""
