"""A user's scored file as the populations that the backtest's clinics draw from."""

from pathlib import Path

import numpy as np
from scipy.special import expit

from driftward.arrays import Bools, Floats
from driftward.config.scan import ScanSettings
from driftward.errors import InputError
from driftward.events.reference import Reference
from driftward.files.columns import read_table
from driftward.files.options import ReadOptions
from driftward.files.reference import read_reference
from driftward.monitors.scan.reference import SCORE, column_of
from driftward.monitors.scan.units import units_of
from driftward.simulate.clinic_cases import Cases, Populations, unlike

_FEWEST_OF_EACH_CLASS = 30
_SMALLEST_GROUP = 40


def read_populations(path: Path, validation: Path | None, group: str | None) -> Populations:
    """The largest group is the model's own population, and the rest are the other clinics'.

    Without a validation file, half of that group's subjects are set aside as one.
    """
    group = _group_column(path, group)
    file = _read_scored(path, group)
    cases = _cases_of(file)
    home, *others = _groups(file, group, path)
    if validation:
        golden, source = _cases_of(_read_scored(validation)), validation.name
    else:
        units = units_of(file.rows)
        aside = home & (np.random.default_rng(0).random(units.max() + 1) < 0.5)[units]
        golden, home, source = cases.pick(aside), home & ~aside, "half of its largest group"
    _require_both_classes(golden, f"The validation set ({source})")
    _require_both_classes(cases.pick(home), f"The largest group of {path}")
    golden, cases = _as_probabilities(golden, cases)
    real = [cases.pick(own) for own in others if own.sum() >= _SMALLEST_GROUP]
    faults = "the worn camera and the raised cut-off" if real else "populations and faults"
    return Populations(
        golden,
        cases.pick(home),
        real or unlike(cases.pick(home)),
        f"Scores and labels are from {path.name}, validated on {source}. "
        f"Embeddings, {faults} are simulated.",
    )


def _read_scored(path: Path, group: str | None = None) -> Reference:
    file = read_reference(path, ScanSettings(fields={group: group} if group else {}))
    usable = ~np.isnan(column_of(file.rows, SCORE) + file.labels)
    if not usable.any():
        raise InputError(f"{path} has no rows with both a score and a label.")
    return Reference(file.rows[usable], file.labels[usable])


def _cases_of(file: Reference) -> Cases:
    return Cases(file.rows.fields[SCORE], file.labels == 1)


def _group_column(path: Path, named: str | None) -> str | None:
    """A file's only text column is taken to name its populations."""
    if named is not None:
        return named
    columns = read_table(path, ReadOptions()).features
    texts = [
        name
        for name, column in columns.items()
        if column.dtype == object and len(set(column)) * _SMALLEST_GROUP <= len(column)
    ]
    return texts[0] if len(texts) == 1 else None


def _groups(file: Reference, column: str | None, path: Path) -> list[Bools]:
    """Largest first."""
    rows = file.rows
    if column is None:
        return [np.ones(len(rows), bool)]
    if column not in rows.names:
        raise InputError(f"--group names {column!r}, but {path} has no such column to group by.")
    _, group_of, sizes = np.unique(rows.feature(column), return_inverse=True, return_counts=True)
    return [group_of == group for group in np.argsort(-sizes, kind="stable")]


def _require_both_classes(cases: Cases, what: str) -> None:
    positive, negative = int(cases.labels.sum()), int((~cases.labels).sum())
    if min(positive, negative) < _FEWEST_OF_EACH_CLASS:
        raise InputError(
            f"{what} has {positive} positive and {negative} negative cases; "
            f"the backtest needs {_FEWEST_OF_EACH_CLASS} of each."
        )


def _as_probabilities(golden: Cases, cases: Cases) -> tuple[Cases, Cases]:
    """The simulated faults work on log-odds. Squashing other scales keeps every score's rank."""
    scores: Floats = np.concatenate([golden.scores, cases.scores])
    if scores.min() < 0 or scores.max() > 1:
        scores = expit(3 * (scores - scores.mean()) / (scores.std() or 1))
    size = len(golden.scores)
    return golden._replace(scores=scores[:size]), cases._replace(scores=scores[size:])
