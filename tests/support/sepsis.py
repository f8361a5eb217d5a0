"""The PhysioNet 2019 sepsis tables, cut into the comparisons whose results are known."""

import pandas as pd


def sepsis_comparisons(real_data):
    """The reference, and each current table with the number of features that differ."""
    a, b = (pd.read_csv(real_data / f"sepsis_hospital_{name}.csv") for name in "ab")
    return a[:3000], [(a[3000:4600], 0), (pd.concat([a[3000:3800], b[:800]]), 13), (b[:1600], 21)]


def hourly_halves(real_data):
    hours = pd.read_csv(real_data / "sepsis_hospital_a_hourly.csv.gz")
    first = hours.patient.isin(hours.patient.unique()[:500])
    return hours[first], hours[~first]
