"""What `replay` is measured against. Usage: replay_app {duckdb,pandas,textbook} FILE"""

import sys

WARM_UP, REFERENCE, CURRENT = 7, 28, 3  # days, as in the default wearable monitor


def sort_with_duckdb(file: str) -> None:
    import duckdb

    # A hash groups each device's rows as well as its name does, and sorts far faster.
    for _ in duckdb.read_csv(file).order("hash(device_id), time").to_arrow_reader(100_000):
        pass


def sort_with_pandas(file: str):
    import pandas as pd

    return pd.read_csv(file, parse_dates=["time"]).sort_values(["device_id", "time"])


def textbook(file: str) -> None:
    """PSI and KS of each device's features, each day, on the monitor's windows."""
    import numpy as np
    from scipy.stats import ks_2samp

    from benchmarks.peers.formulas import psi

    results = []
    for _, frame in sort_with_pandas(file).groupby("device_id"):
        day = (frame["time"] - frame["time"].iloc[0].normalize()).dt.days.to_numpy()
        for name in frame.columns[2:]:
            values = frame[name].to_numpy()
            for end in range(WARM_UP + 1, day[-1] + 1):
                split = max(end - CURRENT, WARM_UP)
                first, middle, last = np.searchsorted(day, [split - REFERENCE, split, end])
                reference, current = values[first:middle], values[middle:last]
                results.append(
                    (psi(reference, current), ks_2samp(reference, current, method="asymp"))
                )


if __name__ == "__main__":
    programs = {"duckdb": sort_with_duckdb, "pandas": sort_with_pandas, "textbook": textbook}
    programs[sys.argv[1]](sys.argv[2])
