"""Times one library's two-sample KS check of every column. Runs on that library's interpreter.

Usage: compare_app.py LIBRARY TABLES.npz. Prints CPU-seconds for one pass over all the pairs.
Each library starts from the data in the form that it prefers, made outside the timing.
"""

import sys
import time
import warnings

import numpy as np

BUDGET = 2.0  # seconds of repeats, after the first


def with_scipy(reference, current):
    from scipy.stats import ks_2samp

    columns = list(zip(reference.T.copy(), current.T.copy(), strict=True))
    return lambda: [ks_2samp(a, b) for a, b in columns]


def with_frouros(reference, current):
    from frouros.detectors.data_drift import KSTest

    def check(a, b):
        detector = KSTest()
        detector.fit(X=a)
        return detector.compare(X=b)

    columns = list(zip(reference.T.copy(), current.T.copy(), strict=True))
    return lambda: [check(a, b) for a, b in columns]


def with_evidently(reference, current):
    from evidently import Report
    from evidently.metrics import DriftedColumnsCount

    a, b = _frame(reference), _frame(current)
    return lambda: Report([DriftedColumnsCount(method="ks")]).run(b, a)


def with_nannyml(reference, current):
    from nannyml import UnivariateDriftCalculator

    a, b = _frame(reference), _frame(current)
    options = {"continuous_methods": ["kolmogorov_smirnov"], "chunk_number": 1}
    return lambda: UnivariateDriftCalculator(list(a.columns), **options).fit(a).calculate(b)


def _frame(table):
    import pandas as pd

    return pd.DataFrame(table).add_prefix("feature_")


def quickest_pass(checks):
    """The least CPU time of several passes. One check runs first, to load and compile."""
    checks[0]()
    times = []
    while sum(times) < BUDGET and len(times) < 50:
        start = time.process_time()
        for check in checks:
            check()
        times.append(time.process_time() - start)
    return min(times)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    library, tables = globals()[f"with_{sys.argv[1]}"], np.load(sys.argv[2])
    pairs = zip(tables["reference"], tables["current"], strict=True)
    print(quickest_pass([library(*pair) for pair in pairs]))
