import json
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from driftward.backtest.clinic_data import read_populations
from driftward.backtest.clinic_policies import OURS
from driftward.backtest.clinic_replay import Run, Week, replay
from driftward.backtest.clinics import firing_weeks, outcome_of
from driftward.config.clinic import Costs, Safety
from driftward.config.scan import ScanSettings
from driftward.simulate.clinic_cases import simulated_populations
from driftward.simulate.clinics import Site, simulate_clinics
from driftward.times import DAY
from tests.support.clinics import HOME
from tests.support.commands import run


def test_ours_catches_every_change_at_under_half_the_published_cost(tmp_path):
    code, out, _ = run(
        "backtest", "clinics", "--replays", 4, "--json", "--plot", tmp_path / "p.svg"
    )
    result = json.loads(out)
    ours, published, *_ = result["policies"]
    weeks = {found["fault"]: found["median_week"] for found in ours["detections"]}
    assert (code, ours["all_caught"], ours["false_alarm_rate"]) == (0, 4, 0)
    assert (weeks["raised_cutoff"], weeks["worn_camera"]) == (10, 8)
    assert ours["avoidable_cost"] <= published["avoidable_cost"] / 2
    assert {point["swept"] for point in result["sweep"]} == {"miss", "referral", "review"}
    assert result["data"] in " ".join(ElementTree.parse(tmp_path / "p.svg").getroot().itertext())


def test_deciding_stored_weeks_again_gives_the_engines_own_alarms():
    for clinic in replay(7, simulated_populations(), ScanSettings()):
        assert list(firing_weeks(OURS, clinic, Costs(), Safety()))[:1] == clinic.alarm_weeks[:1]


@pytest.mark.parametrize(
    ("fault", "alarms", "avoidable", "cost"),
    [
        ("raised_cutoff", [10], 0, 25_000),
        ("raised_cutoff", [12, 13], 2 * 20_150, 2 * 20_150 + 25_000),
        ("raised_cutoff", [3, 10], 25_000, 50_000),
        ("raised_cutoff", [], 11 * 20_150, 11 * 20_150),
        ("none", [4, 5], 25_000, 25_000),
    ],
)
def test_cost_runs_from_a_change_to_the_week_before_its_alarm(fault, alarms, avoidable, cost):
    weeks = [Week(None, None, None, None, extra_misses=2, extra_referrals=1)] * 20
    outcome = outcome_of(Run(Site("c", 0, 0, fault, 10), weeks, []), alarms, Costs())
    assert (outcome.avoidable_cost, outcome.cost) == (avoidable, cost)


def test_a_seed_fixes_the_scans_and_their_late_grades():
    first, same, other = (simulate_clinics(seed).clinics[0] for seed in (1, 1, 2))
    assert first.labels() == same.labels() != other.labels()
    assert not np.array_equal(first.scans.fields["score"], other.scans.fields["score"])
    delays = (first.grades.time - first.scans.time[first.grades.scan]) / DAY
    assert 35 <= delays.min() <= delays.max() <= 49
    assert len(delays) == pytest.approx(100, abs=30)


def test_a_users_file_is_named_and_its_embeddings_are_said_to_be_simulated(tmp_path):
    margins = 40 * HOME.scores[:4000] - 7
    pd.DataFrame({"score": margins, "label": HOME.labels[:4000] * 1}).to_csv(
        tmp_path / "mine.csv", index=False
    )
    code, out, _ = run("backtest", "clinics", tmp_path / "mine.csv", "--replays", 1)
    assert code == 0
    assert "from mine.csv" in out
    assert "Embeddings, populations and faults are simulated" in out


def test_a_files_text_column_names_its_populations(tmp_path):
    site = np.repeat(["north", "south", "east"], [100, 3000, 60])
    table = {"dataset": site, "score": HOME.scores[:3160], "label": HOME.labels[:3160] * 1}
    pd.DataFrame(table).to_csv(tmp_path / "f.csv", index=False)
    found = read_populations(tmp_path / "f.csv", None, None)
    assert [len(cases.scores) for cases in found.others] == [100, 60]
    assert len(found.home.scores) + len(found.validation.scores) == 3000


@pytest.mark.parametrize(
    ("content", "flags", "cause"),
    [
        ("score\n0.5\n", [], "both a score and a label"),
        ("score,label\n0.5,1\n0.1,0\n", [], "needs 30 of each"),
        ("score,label\n0.5,1\n", ["--group", "site"], "--group names 'site'"),
        ("score,label\n0.5,1\n", ["--miss-cost", "nan"], "--miss-cost"),
        ("score,label\n0.5,1\n", ["--plot", "plot.png"], ".svg"),
    ],
)
def test_bad_input_is_one_clear_line(tmp_path, content, flags, cause):
    (tmp_path / "mine.csv").write_text(content)
    code, _, err = run("backtest", "clinics", tmp_path / "mine.csv", *flags)
    assert (code, err.count("\n")) == (2, 1)
    assert cause in err
