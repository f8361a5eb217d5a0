"""Debian 13's packages, unpacked into one folder on any Debian from 12 on.

apt runs with lists and a package database of its own, so it needs no root and leaves the system
as it was. The programs are then pointed at the loader and libraries that came with them.
"""

import shutil
from dataclasses import dataclass
from pathlib import Path

from infra.servers.cache import UnavailableError, cached, require, run

SUITE = "trixie"
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


@dataclass(frozen=True)
class Bundle:
    """Some packages with all that they depend on, and the programs that are wanted of them."""

    name: str
    packages: tuple[str, ...]
    programs: tuple[str, ...]

    def root(self) -> Path:
        return cached(f"{self.name}-{SUITE}", self._install)

    def program(self, name: str) -> Path:
        return self.root() / next(path for path in self.programs if Path(path).name == name)

    def _install(self, root: Path) -> None:
        apt = root / "apt"
        for package in _download(apt, ["patchelf", *self.packages]):
            run("dpkg", "--extract", package, root)
        shutil.rmtree(apt)
        for program in self.programs:
            _relocate(root, root / program)


def _mirror() -> str:
    """The Debian mirror that this machine already uses."""
    apt_get = require("apt-get", "Debian 12 or later, or use docker-compose.yml")
    sources = run(apt_get, "indextargets", "--no-release-info", "--format", "$(REPO_URI)")
    for uri in sources.split():
        if uri.rstrip("/").endswith(("/debian", "/debian.list")):
            return uri
    raise UnavailableError("apt has no Debian mirror to fetch it from; use docker-compose.yml")


def _download(apt: Path, packages: list[str]) -> list[Path]:
    source = f"deb [signed-by={KEYRING}] {_mirror()} {SUITE} main\n"
    for folder in ("lists/partial", "archives/partial", "none"):
        (apt / folder).mkdir(parents=True)
    (apt / "sources.list").write_text(source)
    (apt / "status").touch()
    private = {
        "Dir::Etc::SourceList": apt / "sources.list",
        "Dir::Etc::SourceParts": apt / "none",
        "Dir::Etc::PreferencesParts": apt / "none",
        "Dir::State": apt,
        "Dir::State::status": apt / "status",
        "Dir::Cache": apt,
        "APT::Default-Release": SUITE,
        "Debug::NoLocking": "true",
    }
    apt_get = ["apt-get", "--yes", *(f"--option={key}={value}" for key, value in private.items())]
    run(*apt_get, "update", "--error-on=any")
    run(*apt_get, "install", "--download-only", "--no-install-recommends", *packages)
    return sorted((apt / "archives").glob("*.deb"))


def _relocate(root: Path, program: Path) -> None:
    loader = next(root.glob("usr/lib/*-linux-*/ld-linux*.so.*"))
    libraries = loader.parent
    patchelf: list[str | Path] = [loader, "--library-path", libraries, root / "usr/bin/patchelf"]
    run(*patchelf, "--set-interpreter", loader, program)
    # Unlike a RUNPATH, an RPATH also serves the libraries' own dependencies.
    run(*patchelf, "--force-rpath", "--set-rpath", libraries, program)
