import hashlib
import json
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.support.commands import run
from tests.support.sepsis import hourly_halves, sepsis_comparisons


def saved(name, table):
    frame = pd.DataFrame(table)
    (frame.to_parquet if name.endswith(".parquet") else frame.to_csv)(name, index=False)
    return name


def vitals(name, seed, shift=0.0):
    rng = np.random.default_rng(seed)
    return saved(name, {"Pulse": rng.normal(shift, size=200), "temp": rng.normal(size=200)})


def drifted(*arguments):
    features = json.loads(run("compare", *arguments, "--json").out)["features"]
    return sum(feature["drifted"] for feature in features), len(features)


def test_the_sepsis_comparisons_from_files(real_data):
    reference, cases = sepsis_comparisons(real_data)
    saved("reference.parquet", reference)
    for current, expected in cases:
        assert drifted("reference.parquet", saved("current.csv", current)) == (expected, 34)


def test_hourly_rows_by_patient(real_data):
    files = list(map(saved, ("a.csv", "b.csv"), hourly_halves(real_data)))
    assert drifted(*files, "--subject", "patient") == (0, 34)
    assert drifted(*files) == (7, 34)


@pytest.mark.parametrize(
    ("shift", "level", "code"), [(0, "minor", 0), (2, "minor", 1), (2, "moderate", 0)]
)
def test_fail_on_gives_the_exit_code(shift, level, code):
    result = run("compare", vitals("a.csv", 0), vitals("b.csv", 1, shift), "--fail-on", level)
    assert result.code == code


def test_too_little_data_fails_the_job():
    few = saved("b.csv", {"pulse": [1], "temp": [1]})
    result = run("compare", vitals("a.csv", 0), few, "--fail-on", "major")
    assert (result.code, "Too little data" in result.out) == (1, True)


def test_chosen_features_in_any_letter_case():
    assert drifted(vitals("a.csv", 0), vitals("b.csv", 1, 2), "--feature", "pulse") == (1, 1)
    assert drifted("a.csv", "b.csv", "--ignore", "PULSE") == (0, 1)


def test_the_report_is_written_beside_clean_json_and_never_over_an_input():
    files = vitals("a.csv", 0), vitals("b.csv", 1, 2)
    result = run("compare", *files, "--json", "--html", "report.html")
    assert json.loads(result.out)["level"] == "minor"
    assert "1 of 2 features drifted" in Path("report.html").read_text()
    assert "would overwrite" in run("compare", *files, "--html", "a.csv").err


def test_a_columns_name_cannot_drive_the_terminal():
    file = saved("a.parquet", {"\x1b[2Jx": range(9)})
    assert "\\x1b[2Jx" in run("compare", file, file).out


def test_calibrated_thresholds_apply_once_pasted():
    table = run("calibrate", vitals("a.csv", 0)).out
    Path("c.toml").write_text(f'[monitors.scan]\nkind = "scan"\n{table}')
    result = json.loads(run("compare", "a.csv", "a.csv", "--config", "c.toml", "--json").out)
    pasted = tomllib.loads(table)["monitors"]["scan"]["governance"]
    assert result["thresholds"] | {"alpha": 0.05} == pasted
    assert result["level"] == "none"


def scored(name, caught, cases=100, shift=0.0):
    """A golden set in which a model catches so many of the positive cases."""
    score = np.repeat([0.9, 0.2, 0.1], [caught, cases - caught, cases])
    sharpness = np.linspace(0, 1, 2 * cases) + shift
    ids, label = [f"s{n}" for n in range(2 * cases)], np.repeat([1, 0], cases)
    return saved(name, {"scan_id": ids, "score": score, "label": label, "sharpness": sharpness})


def decide(candidate, *flags):
    return run("decide", candidate, "--reference", "golden.csv", "--cutoff", 0.5, *flags)


@pytest.mark.parametrize(
    ("caught", "cases", "shift", "rule", "code"),
    [
        (79, 100, 0, "P4", 0),
        (80, 100, 1, "P3", 3),
        (78, 100, 0, "P2", 4),
        (64, 100, 0, "P1", 5),
        (10, 10, 0, None, 6),
    ],
)
def test_a_candidates_decision_is_the_exit_code(caught, cases, shift, rule, code):
    scored("golden.csv", cases * 4 // 5, cases)
    candidate = scored("new.csv", caught, cases, shift)
    result = decide(candidate, "--data", candidate, "--json")
    assert (json.loads(result.out)["rule"], result.code) == (rule, code)


def test_a_candidates_rows_are_matched_by_id():
    rows = pd.read_csv(scored("golden.csv", 80))[::-1]
    assert decide(saved("new.csv", rows[["scan_id", "score"]])).code == 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows[:150], "whole golden set"),
        (lambda rows: rows.assign(score=rows.score.mask(rows.score == 0.2)), "no score for 20"),
        (lambda rows: rows[::-1].drop(columns="scan_id"), "labels differ"),
        (lambda rows: rows.drop(columns="score"), "needs a `score` column"),
    ],
)
def test_a_candidate_must_be_scored_on_the_whole_golden_set(change, message):
    result = decide(saved("new.csv", change(pd.read_csv(scored("golden.csv", 80)))))
    assert (result.code, message in result.err) == (2, True)


def test_decisions_are_exported_with_hashes_that_can_be_checked(db_url):
    def sha256(content):
        compact = json.dumps(content, sort_keys=True, separators=(",", ":"))
        return hashlib.sha256(compact.encode()).hexdigest()

    scored("golden.csv", 80)
    made = json.loads(decide(scored("new.csv", 70), "--db", db_url, "--json").out)
    decide("golden.csv", "--db", db_url, "--model-version", "2.2")
    first, second = map(json.loads, run("audit", "--db", db_url, "--json").out.splitlines())
    assert first == made
    assert (second["model_version"], second["decision"]) == ("2.2", "approve")
    assert first.pop("record_hash") == sha256(first)
    assert first["config_hash"] == sha256({"cutoff": 0.5, "thresholds": first["thresholds"]})
    assert first["reference_hash"] == hashlib.sha256(Path("golden.csv").read_bytes()).hexdigest()
    assert "P2 clinical review" in run("audit", first["decision_id"], "--db", db_url).out
