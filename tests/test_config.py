import os
from pathlib import Path

import pytest

from driftward.config.loading import load_config
from driftward.errors import InputError

WEARABLE = '[monitors.ward]\nkind = "wearable"\n'


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_flags_come_before_the_environment_then_dotenv_then_the_file():
    Path("a.toml").write_text('\ufeffdb = "file.db"\r\n')
    assert load_config("a.toml").db == "file.db"
    Path(".env").write_text("DRIFTWARD_DB=dot$env.db\nDRIFTWARD_CONFIG=a.toml\n")
    assert load_config().db == "dot$env.db"
    os.environ["DRIFTWARD_DB"] = "environment.db"
    assert load_config().db == "environment.db"
    assert load_config(db="flag.db").db == "flag.db"


def test_a_reference_is_found_beside_the_configuration():
    Path("etc").mkdir()
    Path("etc/a.toml").write_text(f'{WEARABLE}reference = "baseline.csv"')

    config = load_config("etc/a.toml")

    assert config.monitors["ward"].reference == "etc/baseline.csv"
    assert config.topic_of("ward") == "driftward.ward"


@pytest.mark.parametrize(
    ("toml", "db"),
    [
        ('db = "ward.db"', "etc/ward.db"),
        ('db = "postgresql://db.example/ward"', "postgresql://db.example/ward"),
        ("", "driftward.db"),
    ],
)
def test_so_is_a_database_file_that_it_names(toml, db):
    Path("etc").mkdir()
    Path("etc/a.toml").write_text(toml)

    assert load_config("etc/a.toml").db == db


@pytest.mark.parametrize(
    ("toml", "cause"),
    [
        (f"{WEARABLE}contxt = []", "contxt"),
        (f"{WEARABLE}cutoff = 0.5", "cutoff"),
        (f'{WEARABLE}timezone = "Mars/Olympus"', "Mars/Olympus"),
        (f'{WEARABLE}lateness = "soon"', "lateness"),
        (f"{WEARABLE}windows.warmup = 30", "warmup"),
        (f'{WEARABLE}topic = "driftward.alarms"', "used twice"),
        ("[monitors.ward]", "kind"),
        ("db = ", "a.toml"),
    ],
)
def test_a_mistake_is_named(toml, cause):
    Path("a.toml").write_text(toml)

    with pytest.raises(InputError, match=cause):
        load_config("a.toml")
