"""Each file format, opened as a `Table`."""

import gzip
import io
import json
import re
import shutil
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from driftward.errors import InputError
from driftward.files.formats.delimited import open_delimited
from driftward.files.formats.documents import open_documents
from driftward.files.formats.parquet import open_parquet
from driftward.files.formats.workbook import open_workbook
from driftward.files.options import ReadOptions
from driftward.files.table import Table
from driftward.files.tally import Tally
from driftward.files.workspace import Workspace

STANDARD_INPUT = "-"

_GZIP = b"\x1f\x8b"
_PARQUET = b"PAR1"
_JSON = re.compile(r"(\s*(#|//|```).*\n)*\s*(\[\s*)*[{\]]")  # perhaps under a comment
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def display_name(path: Path) -> str:
    return "standard input" if str(path) == STANDARD_INPUT else str(path)


def open_table(workspace: Workspace, path: Path, options: ReadOptions) -> Table:
    """The format is told from the first bytes, since standard input has no extension."""
    tally = Tally(display_name(path))
    path = _rereadable(workspace, path)
    if _start(path) == _PARQUET:
        return open_parquet(workspace, path, tally)
    if _start(path) in _WORKBOOKS:
        return open_workbook(workspace, path, options.sheet, tally)
    with _open_text(path, options.encoding) as text:
        is_json = _JSON.match(text.read(4096))
        text.seek(0)
        if is_json:
            return open_documents(workspace, text, tally)
        is_utf8 = text.encoding == "utf-8" and not isinstance(text.buffer, gzip.GzipFile)
        return open_delimited(workspace, text, tally, path if is_utf8 else None)


def _rereadable(workspace: Workspace, path: Path) -> Path:
    if str(path) != STANDARD_INPUT and path.is_file():
        return path
    copy = workspace.new_file()
    pipe = sys.stdin.buffer if str(path) == STANDARD_INPUT else path.open("rb")
    with pipe, copy.open("wb") as kept:
        shutil.copyfileobj(pipe, kept)
    return copy


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4)


@contextmanager
def _open_text(path: Path, encoding: str | None) -> Iterator[io.TextIOWrapper]:
    try:
        with gzip.open(path) if _start(path).startswith(_GZIP) else path.open("rb") as file:
            encoding = encoding or json.detect_encoding(file.peek(4)[:4])
            with io.TextIOWrapper(file, encoding) as text:
                yield text
    except UnicodeError as error:
        raise InputError(
            f"this is not {encoding} text; name its encoding, as in --encoding cp1252"
        ) from error
    except (EOFError, zlib.error) as error:
        raise InputError(f"the gzip file is damaged or cut short ({error})") from error
