"""The clinic monitor's CPU time: one AUC beside scikit-learn's, busy weeks, grades, one replay."""

import time

import numpy as np
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from benchmarks.harness.report import show
from driftward.backtest.clinic_replay import replay
from driftward.config.scan import ScanSettings
from driftward.drivers.embedded import EmbeddedRun
from driftward.drivers.startup import share_monitor
from driftward.events.rows import concatenate
from driftward.monitors.judge import Monitor
from driftward.records.cases import Label
from driftward.simulate.clinic_cases import simulated_populations
from driftward.stats.classifier import classifier_auc
from driftward.store.database import open_database
from driftward.times import to_datetime
from tests.support import servers
from tests.support.clinics import Clinic, scans, validation

# Scans, features, and the embedding's width.
BUSY_WEEKS = (50_000, 4, 0), (50_000, 4, 32), (10_000, 4, 768), (10_000, 200, 0)


def cpu_seconds(work, *arguments, repeats=5):
    """The least of a few runs, after one to warm up."""
    times = []
    for _ in range(repeats + 1):
        start = time.process_time()
        work(*arguments)
        times.append(time.process_time() - start)
    return min(times[1:])


def scikit_learn_auc(reference, current):
    """Like ours, it finds the components once and refits only the regression."""
    pooled = np.concatenate([reference, current])
    projected = make_pipeline(StandardScaler(), PCA(min(50, pooled.shape[1]))).fit_transform(pooled)
    is_current = np.arange(len(pooled)) >= len(reference)
    model = LogisticRegression(C=0.1, class_weight="balanced")
    margins = cross_val_predict(model, projected, is_current, method="decision_function")
    return roc_auc_score(is_current, margins)


def auc_row(rng, width):
    pair = rng.normal(size=(500, width)), rng.normal(0.2, size=(50, width))
    ours, theirs = cpu_seconds(classifier_auc, *pair), cpu_seconds(scikit_learn_auc, *pair)
    return str(width), f"{ours * 1e3:.1f}", f"{theirs * 1e3:.1f}", f"{theirs / ours:.1f}x"


def busy_week_row(rng, count, features, width):
    rows, golden = scans(rng, count, features=features, width=width), validation(features, width)
    seconds = cpu_seconds(lambda: Clinic(golden).feed(rows).end(1), repeats=1)
    return f"{count:,} scans, {features} features, embedding of {width}", f"{count / seconds:,.0f}"


def graded_turn_row(rng, scans_a_week):
    """One more scan, after a year in which every scan was graded."""
    weeks = [scans(rng, scans_a_week, week) for week in range(1, 54)]
    year, latest = concatenate(weeks[:-1]), weeks[-1]
    grades = zip(year.fields["id"], year.time.tolist(), year.fields["truth"], strict=True)
    with (
        servers.any_postgres() as admin,
        servers.fresh_database(admin) as url,
        open_database(url, create=True) as database,
    ):
        monitor = share_monitor(database, Monitor("scan", ScanSettings(), validation()))
        run = EmbeddedRun(database, lambda _: monitor)
        run.add_labels([Label("scan", "c", s, "", to_datetime(t), int(y)) for s, t, y in grades])
        list(run.feed([("scan", "c", year), ("scan", "c", latest[:-1])]))
        began = time.perf_counter()
        list(run.feed([("scan", "c", latest[-1:])]))
        return f"{scans_a_week:,}", f"{(time.perf_counter() - began) * 1e3:.0f}"


def main():
    rng = np.random.default_rng(0)
    with threadpool_limits(1):
        aucs = [auc_row(rng, width) for width in (8, 32, 128, 768)]
        weeks = [busy_week_row(rng, *size) for size in BUSY_WEEKS]
        one_replay = cpu_seconds(replay, 0, simulated_populations(), ScanSettings(), repeats=2)
        turns = [graded_turn_row(rng, count) for count in (50, 500)]
    show("A fully graded clinic's turn, on TimescaleDB", ("Scans a week", "ms"), turns)
    show("One AUC, 500 scans against 50", ("Width", "ms", "scikit-learn, ms", "Ratio"), aucs)
    show("A busy week through the engine", ("Week", "Scans a CPU-second"), weeks)
    show("The backtest", ("Work", "CPU-seconds"), [("One replay", f"{one_replay:.2f}")])


if __name__ == "__main__":
    main()
