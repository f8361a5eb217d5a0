"""The ten iterations of the AEGIS sepsis study (arXiv 2603.22322), streamed through Driftward.

    python examples/sepsis_study.py DATA_FOLDER

The folder holds `sepsis_hospital_a.csv` and `sepsis_hospital_b.csv`: a row for each patient of the
PhysioNet/CinC Challenge 2019 (Reyna and others), with `patient`, the means of 34 vitals and labs,
and `SepsisLabel`. The example needs pandas and scikit-learn.
"""

import argparse
import json
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

GOLDEN_PATIENTS = 3000
BATCH = 1600
PAPERS_SENSITIVITY = 0.723
FIRST_MONDAY = pd.Timestamp("2026-01-05", tz="UTC")
WEEK = pd.Timedelta(weeks=1)
BATCHES = {6: "half hospital B", 8: "scaled", 10: "noise, flipped labels"}


def read_hospital(folder, name):
    table = pd.read_csv(folder / f"sepsis_hospital_{name}.csv")
    return table.drop(columns="patient").rename(columns={"SepsisLabel": "label"})


def train(patients, features):
    """The model, and the golden set: each patient scored by a fit that did not see them."""
    imputer = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
    model = make_pipeline(imputer, StandardScaler(), LogisticRegression(C=0.05, max_iter=500))
    x, y = patients[features], patients.label
    scores = cross_val_predict(model, x, y, method="predict_proba")[:, 1]
    return model.fit(x, y), patients.assign(score=scores)


def draw_batch(iteration, unseen, other_hospital, spread, rng):
    """Only 2,000 patients of hospital A are left, so different iterations share some of them."""
    features = list(spread.index)
    batch = unseen.sample(100 if iteration == 8 else BATCH, random_state=rng)
    if iteration == 6:
        return pd.concat([batch[: BATCH // 2], other_hospital.sample(BATCH // 2, random_state=rng)])
    if iteration == 8:
        batch[features] = 5 * batch[features] + 5 * spread
    if iteration == 10:
        batch[features] += 4 * spread.to_numpy() * rng.normal(size=batch[features].shape)
        batch["label"] ^= rng.random(BATCH) < np.where(batch.label, 0.8, 0.3)
    return batch


def write_study(data, folder, seed):
    """A golden set, a configuration, and a week of labelled cases for each iteration."""
    a, b = read_hospital(data, "a"), read_hospital(data, "b")
    features = list(a.columns.drop("label"))
    model, golden = train(a[:GOLDEN_PATIENTS], features)
    golden.to_csv(folder / "golden.csv", index=False)
    cutoff = golden.score[golden.label == 1].quantile(1 - PAPERS_SENSITIVITY)
    settings = f'[monitors.sepsis]\nkind = "scan"\nreference = "golden.csv"\ncutoff = {cutoff}\n'
    (folder / "driftward.toml").write_text(settings)

    rng, weeks = np.random.default_rng(seed), []
    for iteration in range(1, 12):
        batch = draw_batch(iteration, a[GOLDEN_PATIENTS:], b, golden[features].std(), rng)
        start = FIRST_MONDAY + (iteration - 1) * WEEK
        batch["time"] = pd.date_range(start, start + WEEK, len(batch) + 1)[:-1].round("s")
        weeks.append(batch if iteration <= 10 else batch[:1])  # One more case closes week 10.
    cases = pd.concat(weeks, ignore_index=True).rename_axis("scan_id")
    cases["score"] = model.predict_proba(cases[features])[:, 1]
    cases["clinic_id"] = "icu"
    before_review = cases.time <= FIRST_MONDAY + 9 * WEEK
    cases[before_review].to_csv(folder / "first_nine.csv")
    cases[~before_review].to_csv(folder / "tenth.csv")


def driftward(folder, *arguments):
    """Run a command, and return the alarm messages that it prints."""
    command = [Path(sys.executable).with_name("driftward"), *arguments, "--json"]
    command += ["--config", "driftward.toml", "--db", "study.db"]
    return list(map(json.loads, subprocess.check_output(command, cwd=folder).splitlines()))


def replay(folder):
    """The weekly decisions, and the alarm messages.

    A drift alarm stays open until it is reviewed. So that of iterations 6 and 8 is resolved after
    the clean ninth, and the tenth raises its own.
    """
    alarms = driftward(folder, "replay", "first_nine.csv")
    for alarm_id in {alarm["alarm_id"] for alarm in alarms if alarm["kind"] == "input_drift"}:
        alarms += driftward(folder, "resolve", alarm_id, "--by", "study", "--reason", "It passed.")
    alarms += driftward(folder, "replay", "tenth.csv")
    with closing(sqlite3.connect(folder / "study.db")) as database:
        query = """SELECT drift_score, drift_level, sensitivity, specificity, auc, rule, decision
                   FROM decisions WHERE NOT partial ORDER BY week"""
        weeks = pd.read_sql(query, database)
    weeks.index = pd.RangeIndex(1, len(weeks) + 1, name="iteration")
    weeks.insert(0, "batch", [BATCHES.get(iteration, "hospital A") for iteration in weeks.index])
    for alarm in alarms:
        alarm["iteration"] = int(np.ceil((pd.Timestamp(alarm["time"]) - FIRST_MONDAY) / WEEK))
    return weeks, alarms


def run_study(data, seed=0):
    with tempfile.TemporaryDirectory() as folder:
        write_study(data, Path(folder), seed)
        return replay(Path(folder))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder of the two hospitals' files")
    parser.add_argument("--seed", type=int, default=0, help="for drawing the batches")
    weeks, alarms = run_study(**vars(parser.parse_args()))
    print(weeks.fillna({"rule": "–"}).round(3).to_string(), end="\n\n")
    for alarm in alarms:
        print("{iteration:>2}  {state} {severity} {kind}: {summary}".format(**alarm))
