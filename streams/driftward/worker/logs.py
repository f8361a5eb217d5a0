"""The worker's log, as text or as JSON. It holds no reading and no secret."""

import asyncio
import logging
import threading
import traceback
from datetime import UTC, datetime

import msgspec

from driftward.printable import printable

log = logging.getLogger(__name__)


class _Formatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="seconds")
        level, message = record.levelname.lower(), record.getMessage()
        trace = _trace(record.exc_info[1]) if record.exc_info and record.exc_info[1] else ""
        if self._as_json:
            entry = {"time": time, "level": level, "logger": record.name, "message": message}
            return msgspec.json.encode(entry | ({"trace": trace} if trace else {})).decode()
        return f"{time} {level:7} {printable(message)}\n{trace}".rstrip()


def configure_logging(as_json: bool) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(as_json))
    logging.basicConfig(level=logging.ERROR, handlers=[handler], force=True)
    logging.getLogger("driftward").setLevel(logging.INFO)
    # Faust's services log under the module of their class, which for ours is this one.
    logging.getLogger("driftward.worker.faust_adapter").setLevel(logging.ERROR)
    # The clients log each retry of an outage, which `health` reports once.
    for client in "kafka", "aiokafka":
        logging.getLogger(client).addHandler(logging.NullHandler())
        logging.getLogger(client).propagate = False
    threading.excepthook = log_thread_fault


def log_fault(what: str, error: BaseException) -> None:
    log.error("%s with %s.", what, type(error).__name__, exc_info=error)


def log_thread_fault(fault: threading.ExceptHookArgs) -> None:
    """Python's own hook would print the error's text. Faust's thread may be cancelled on exit."""
    if fault.exc_value and not isinstance(fault.exc_value, asyncio.CancelledError):
        log_fault("A thread failed", fault.exc_value)


def _trace(error: BaseException) -> str:
    """Without the error's own text, which may quote data."""
    return "".join(traceback.format_tb(error.__traceback__)) + type(error).__name__
