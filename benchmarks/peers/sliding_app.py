"""Times one library's incremental KS on a sliding window. Runs on that library's interpreter.

Usage: sliding_app.py LIBRARY READINGS.npy WINDOW. Prints CPU-seconds for each reading.
The first window of the readings is the reference, and the second fills the sliding one.
"""

import sys
import time

import numpy as np

BUDGET = 3.0  # seconds


def with_river(reference, first):
    """It takes readings in pairs, so a reference value leaves and comes back with each one."""
    from river.stats import KolmogorovSmirnov

    statistic = KolmogorovSmirnov()
    for pair in zip(reference, first, strict=True):
        statistic.update(*pair)

    def slide(leaving, entering):
        statistic.revert(reference[0], leaving)
        statistic.update(reference[0], entering)
        return statistic.get()

    return slide


def with_frouros(reference, first):
    from frouros.detectors.data_drift import IncrementalKSTest

    detector = IncrementalKSTest(window_size=len(first))
    detector.fit(X=np.array(reference))
    for reading in first:
        detector.update(value=reading)
    return lambda _, entering: detector.update(value=entering)


if __name__ == "__main__":
    readings, window = np.load(sys.argv[2]).tolist(), int(sys.argv[3])
    slide = globals()[f"with_{sys.argv[1]}"](readings[:window], readings[window : 2 * window])
    start, done = time.process_time(), 0
    for pair in zip(readings[window:], readings[2 * window :], strict=False):
        slide(*pair)
        done += 1
        if time.process_time() - start > BUDGET:
            break
    print((time.process_time() - start) / done)
