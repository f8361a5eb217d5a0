"""`driftward decide`."""

import hashlib
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from driftward.cli.options import ConfigFile, Db, Json
from driftward.cli.output import print_json, print_table, say
from driftward.cli.tables import ScanMonitor, scan_monitor
from driftward.errors import InputError

if TYPE_CHECKING:
    from driftward.config.scan import ScanSettings
    from driftward.events.reference import Reference
    from driftward.monitors.governance.score import DriftRating
    from driftward.records.governance import Decision

app = typer.Typer()

EXIT_CODES = {"P4": 0, "P3": 3, "P2": 4, "P1": 5, None: 6}

Candidate = Annotated[Path, typer.Argument(help="The golden set's cases with the new `score`.")]
Golden = Annotated[
    Path | None,
    typer.Option(
        "--reference",
        metavar="FILE",
        help="The golden set, with `label` and the released `score`. Default: the monitor's.",
    ),
]
Data = Annotated[
    Path | None,
    typer.Option("--data", metavar="FILE", help="The new training data, to test for drift (P3)."),
]
Cutoff = Annotated[
    float | None, typer.Option("--cutoff", help="The released model's. Default: the monitor's.")
]
CandidateCutoff = Annotated[
    float | None, typer.Option("--candidate-cutoff", help="The candidate's, if it has its own.")
]
Version = Annotated[str | None, typer.Option("--model-version", help="The candidate's name.")]


@app.command()
def decide(
    candidate: Candidate,
    reference: Golden = None,
    data: Data = None,
    cutoff: Cutoff = None,
    candidate_cutoff: CandidateCutoff = None,
    model_version: Version = None,
    monitor: ScanMonitor = None,
    as_json: Json = False,
    db: Db = None,
    config: ConfigFile = None,
) -> None:
    """Decide whether a retrained model may be released.

    Stores the decision, and exits 0 to approve, 3 for conditional approval, 4 for clinical review,
    5 to reject, and 6 when the evidence is not enough.
    """
    from driftward.config.loading import load_config
    from driftward.files.reference import read_reference
    from driftward.monitors.governance.audit import Baseline, Occasion, exported, record_decision
    from driftward.monitors.governance.release import measure_pair
    from driftward.store import rows
    from driftward.store.database import open_database

    loaded = load_config(config, db=db)
    name, settings = scan_monitor(loaded, monitor)
    model = next(iter(settings.all_models.values()))
    if not (path := reference or model.reference):
        raise InputError(f"Monitor {name!r} has no golden set: pass --reference.")
    cutoff = model.cutoff if cutoff is None else cutoff
    candidate_cutoff = cutoff if candidate_cutoff is None else candidate_cutoff
    golden_hash, candidate_hash = _sha256(Path(path)), _sha256(candidate)
    golden = read_reference(path, settings)
    released, proposed = measure_pair(
        golden, cutoff, read_reference(candidate, settings), candidate_cutoff
    )
    decision = record_decision(
        Occasion(
            name,
            datetime.now(UTC),
            model_version,
            candidate_hash=candidate_hash,
            candidate_cutoff=candidate_cutoff,
        ),
        proposed,
        _rate(golden, read_reference(data, settings), settings) if data else None,
        Baseline(golden_hash, cutoff, released),
        settings.governance,
    )
    with open_database(loaded.db, create=True) as database, database.write() as connection:
        rows.write(connection, [decision])
    if as_json:
        print_json(exported(decision))
    else:
        _print(decision, database.name)
    raise typer.Exit(EXIT_CODES[decision.rule])


def _sha256(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def _rate(golden: "Reference", data: "Reference", settings: "ScanSettings") -> "DriftRating":
    from driftward.comparison.units import Units, contrast_units
    from driftward.monitors.governance.score import rate_drift
    from driftward.monitors.scan.units import units_of

    names = tuple(name for name in golden.rows.names if name not in settings.covariates)
    if set(names).isdisjoint(data.rows.names):
        raise InputError("--data shares no feature with the golden set.")
    a, b = (Units(side.rows.aligned(names).values, units_of(side.rows)) for side in (golden, data))
    return rate_drift(names, contrast_units(a, b)[2], settings.governance)


def _print(decision: "Decision", database: str) -> None:
    from driftward.monitors.governance.performance import METRICS

    def row(metric: str) -> list[str]:
        value, low, high = (getattr(decision, metric + end) for end in ("", "_low", "_high"))
        released = decision.reference_metrics[metric]
        return [metric, f"{released:.3f}", f"{value:.3f}", f"{low:.3f} to {high:.3f}"]

    rows = [row(metric) for metric in METRICS if metric in decision.reference_metrics]
    print_table(["Metric", "Released", "Candidate", "Interval"], rows, text=1)
    say()
    say(f"{decision.headline}: {decision.reason}")
    say(f"Stored as {decision.decision_id} in {database}.")
