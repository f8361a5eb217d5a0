import asyncio
import threading

import pytest

from driftward.worker.logs import log_thread_fault


@pytest.mark.parametrize(
    ("error", "logged"),
    [(asyncio.CancelledError(), []), (ValueError("62"), ["A thread failed with ValueError."])],
)
def test_a_threads_fault_is_logged_and_its_cancellation_is_not(caplog, error, logged):
    log_thread_fault(threading.ExceptHookArgs((type(error), error, None, None)))

    assert caplog.messages == logged
