import pytest

from tests.support.commands import run


def status_after_a_week_of(tmp_path, columns, pane="1d"):
    cells = ",0.5" * len(columns)
    rows = "".join(f"w-1,{1772409600 + 3600 * hour}{cells}\n" for hour in range(24 * 7))
    (tmp_path / "a.csv").write_text(f"device_id,time,{','.join(columns)}\n{rows}")
    (tmp_path / "a.toml").write_text(
        f'[monitors.wearable]\nkind = "wearable"\nwindows = {{ pane = "{pane}", warmup = 20 }}\n'
    )
    where = "--db", tmp_path / "a.db", "--config", tmp_path / "a.toml"
    assert run("replay", tmp_path / "a.csv", *where).code == 0
    return run("status", *where).out


@pytest.mark.parametrize(("pane", "unit"), [("1d", "days"), ("1w", "weeks"), ("12h", "panes")])
def test_a_warm_up_by_time_suggests_the_quick_preset(tmp_path, pane, unit):
    said = status_after_a_week_of(tmp_path, ["heart_rate"], pane)
    assert f"of 20 {unit}" in said
    assert "--preset quick" in said


def test_a_device_that_sends_context_and_a_score_warms_up_as_any_other(tmp_path):
    said = status_after_a_week_of(tmp_path, ["steps", "score"])
    assert "6 of 20 days" in said
    assert "--preset quick" in said
