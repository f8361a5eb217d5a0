"""Runs on disk merge into the order that one sort in memory gives."""

import itertools

import numpy as np
import pyarrow as pa
import pytest

from driftward.files import sorting

ROWS, RUN = 6_000, 200


@pytest.mark.parametrize(("shuffled", "most_runs"), [(False, 99), (True, 99), (True, 9)])
@pytest.mark.parametrize(("sources", "times"), [(1, 1), (1, 900), (30, 50), (5_000, 2)])
def test_rows_come_in_order_and_in_small_batches(
    monkeypatch, tmp_path, sources, times, shuffled, most_runs
):
    monkeypatch.setattr(sorting, "_BYTES_A_RUN", 1)
    monkeypatch.setattr(sorting, "_MOST_RUNS", most_runs)
    place = np.random.default_rng(1).permutation(ROWS) if shuffled else np.arange(ROWS)
    rows = [
        {"source": at % sources, "time": -(at // sources % times), "place": at, "id": f"e-{at}"}
        for at in place.tolist()
    ]
    batches = (pa.RecordBatch.from_pylist(rows[at : at + RUN]) for at in range(0, ROWS, RUN))
    files = (tmp_path / str(number) for number in itertools.count())
    merged = list(sorting.in_order(batches, ("source", "time", "place"), files.__next__))
    expected = sorted(rows, key=lambda row: tuple(row.values()))
    assert [row for batch in merged for row in batch.to_pylist()] == expected
    assert max(map(len, merged)) < 2 * RUN


def test_no_rows_give_no_batch(tmp_path):
    empty = pa.record_batch({"place": np.arange(0)})
    assert not list(sorting.in_order([empty], ["place"], lambda: tmp_path / "run"))
