"""Other libraries, each installed apart from Driftward, and the scripts that run on them."""

import os
import sys
from pathlib import Path

from infra.servers.cache import cached, run

REQUIREMENTS = {
    "quixstreams": ["quixstreams==3.28.1"],
    "evidently": ["evidently==0.7.23", "pandas<3"],
    "nannyml": ["nannyml==0.13.1", "statsmodels"],
    "frouros": ["frouros==0.9.0"],
}

TELEMETRY_OFF = {"DO_NOT_TRACK": "1", "NML_DISABLE_USAGE_LOGGING": "1"}


def peer_python(name: str) -> Path:
    """The interpreter of the peer's own environment, which is installed on first use."""

    def install(folder: Path) -> None:
        run(sys.executable, "-m", "venv", folder)
        run(folder / "bin" / "pip", "install", "--quiet", *REQUIREMENTS[name])

    return cached(f"peer-{REQUIREMENTS[name][0].replace('==', '-')}", install) / "bin" / "python"


def peer_environment() -> dict[str, str]:
    return {**os.environ, **TELEMETRY_OFF}
