"""What a window of scans is set against, whether it came from a file or from the first scans."""

from collections.abc import Collection

import msgspec
import numpy as np
from msgspec.structs import replace

from driftward.arrays import Embeddings, Floats, Texts
from driftward.cells import LARGEST_NUMBER
from driftward.events.rows import Rows
from driftward.monitors.scan.units import one_row_each, units_of
from driftward.stats.tables import Tables, tabulate

SCORE, EMBEDDING = "score", "embedding"
_FLOAT32_MAX = float(np.finfo(np.float32).max)


class DriftReference(msgspec.Struct, eq=False):
    features: tuple[str, ...]
    units: int
    has_repeats: bool  # some subject has several rows
    feature_tables: Tables
    output_tables: Tables  # of `outputs_of`
    presence: Floats  # the share of rows that have each feature, a score and an embedding
    embedding_width: int
    sample: Embeddings  # what the classifier sees, a row for each unit
    sample_subjects: Texts | None  # whose those rows are, so that one can be erased

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.features, SCORE, EMBEDDING)

    def without(self, subject_id: str) -> "DriftReference":
        if self.sample_subjects is None:
            return self
        kept = self.sample_subjects != subject_id
        return replace(self, sample=self.sample[kept], sample_subjects=self.sample_subjects[kept])


def build_reference(rows: Rows, covariates: Collection[str], sample_size: int) -> DriftReference:
    features = tuple(name for name in rows.names if name not in covariates)
    rows = rows.aligned(features)
    embeddings = column_of(rows, EMBEDDING)
    width = 0 if np.isnan(embeddings).all() else embeddings.shape[1]
    units = one_row_each(rows, units_of(rows))
    sampled = units[np.random.default_rng(len(units)).permutation(len(units))[:sample_size]]
    return DriftReference(
        features=features,
        units=len(units),
        has_repeats=len(units) < len(rows),
        feature_tables=tabulate(units.values),
        output_tables=tabulate(outputs_of(units, width)),
        presence=presence_in(rows, width),
        embedding_width=width,
        sample=classifier_inputs(sampled, width),
        sample_subjects=sampled.fields.get("subject_id"),
    )


def column_of(rows: Rows, field: str) -> Floats:
    return rows.fields[field] if field in rows.fields else np.full(len(rows), np.nan)


def outputs_of(rows: Rows, embedding_width: int) -> Floats:
    """The score, and the embedding's length, which shows the change of scale that a linear
    classifier cannot. It goes in steps of 1%, so that normalised embeddings all tie.
    """
    embeddings = _embeddings(rows, embedding_width)
    length = np.sqrt(np.einsum("ij,ij->i", embeddings, embeddings, dtype=np.float64))
    steps = np.log(length + 1e-30).round(2) if embedding_width else np.full(len(rows), np.nan)
    return np.array([column_of(rows, SCORE), steps])


def classifier_inputs(rows: Rows, embedding_width: int) -> Embeddings:
    """The numeric features, the score and the embedding. Categories have a test of their own."""
    numbers = np.where(np.abs(rows.values) <= LARGEST_NUMBER, rows.values, np.nan)
    narrow = np.vstack([numbers, column_of(rows, SCORE)]).T.clip(-_FLOAT32_MAX, _FLOAT32_MAX)
    return np.hstack([narrow, _embeddings(rows, embedding_width)], dtype=np.float32)


def presence_in(rows: Rows, embedding_width: int) -> Floats:
    has_embedding = np.isfinite(_embeddings(rows, embedding_width)[:, :1]).any(axis=1)
    known = np.vstack([np.isfinite(rows.values), ~np.isnan(column_of(rows, SCORE)), has_embedding])
    shares: Floats = known.sum(axis=1) / max(len(rows), 1)
    return shares


def _embeddings(rows: Rows, width: int) -> Embeddings:
    """An embedding of another width cannot be compared, so it counts as missing."""
    embeddings = rows.fields.get(EMBEDDING)
    if embeddings is None or embeddings.shape[1] != width:
        return np.full((len(rows), width), np.nan, np.float32)
    return embeddings
