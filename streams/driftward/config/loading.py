"""Finding the settings: flags first, then the environment and `.env`, then the TOML file."""

import os
import re
import tomllib
from pathlib import Path

import msgspec
from dotenv import dotenv_values
from msgspec.structs import replace

from driftward.config.common import WindowSettings
from driftward.config.deployment import AnyMonitorSettings, Config
from driftward.config.scan import ScanSettings
from driftward.config.wearable import WearableSettings
from driftward.errors import InputError

PRESETS = {"quick": WindowSettings(pane=100, warmup=4, reference=20, current=2)}
_CONNECTION = re.compile("://|=")  # a URL, or libpq's keywords


def environment(name: str) -> str | None:
    """`DRIFTWARD_<name>`, from the environment or else from `.env` in the working folder."""
    variable = f"DRIFTWARD_{name}"
    return os.environ.get(variable) or dotenv_values(".env", interpolate=False).get(variable)


def load_config(
    path: str | Path | None = None,
    *,
    broker: str | None = None,
    db: str | None = None,
    preset: str | None = None,
) -> Config:
    path = path or environment("CONFIG")
    config = _read(Path(path)) if path else Config()
    if preset is not None and preset not in PRESETS:
        raise InputError(f"Unknown preset {preset!r}. Choose from: {', '.join(PRESETS)}.")
    return replace(
        config,
        broker=broker or environment("BROKER") or config.broker,
        db=db or environment("DB") or config.db,
        monitors={name: _with_preset(each, preset) for name, each in config.monitors.items()},
    )


def _with_preset(settings: AnyMonitorSettings, preset: str | None) -> AnyMonitorSettings:
    # Scan monitors learn and look by count as they are.
    if preset and isinstance(settings, WearableSettings):
        return replace(settings, windows=PRESETS[preset])
    return settings


def _read(path: Path) -> Config:
    try:
        given = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        config = msgspec.convert(given, Config)
    except OSError as error:
        raise InputError(f"Cannot read the configuration {path}: {error.strerror}.") from None
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None

    def beside(file: str | None) -> str | None:
        return file and str(path.parent / Path(file).expanduser())

    def relocated(settings: AnyMonitorSettings) -> AnyMonitorSettings:
        if isinstance(settings, ScanSettings):
            settings = settings.with_model_paths(beside)
        return replace(settings, reference=beside(settings.reference))

    kafka = config.kafka
    names_a_file = "db" in given and not _CONNECTION.search(config.db)
    return replace(
        config,
        db=beside(config.db) if names_a_file else config.db,
        kafka=replace(
            kafka,
            ca_file=beside(kafka.ca_file),
            cert_file=beside(kafka.cert_file),
            key_file=beside(kafka.key_file),
        ),
        monitors={name: relocated(settings) for name, settings in config.monitors.items()},
    )
