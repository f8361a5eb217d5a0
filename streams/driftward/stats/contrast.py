"""PSI, KS and the tests of categories and missingness, between two sets of tables."""

import math
from typing import cast

import msgspec
import numpy as np

from driftward.arrays import Bools, Floats, Ints
from driftward.stats.jit import kernel
from driftward.stats.ks import exact_p_value, quick_p_value
from driftward.stats.tables import Tables, count_numbers, table_quantiles

FEWEST_VALUES = 5
PSI_BINS = 10
_SMOOTHING = 1e-6
_SPARSE = 5
_ZERO = cast(int, np.int64(0))  # Passed a literal 0, a kernel would be compiled a second time.


class Contrast(msgspec.Struct, eq=False, frozen=True):
    """How a current sample differs from its reference, by feature. NaN if a side is empty.

    - `psi`: over the reference's deciles, or over the categories.
    - `ks`: the Kolmogorov-Smirnov distance; NaN for categories.
    - `p_value`: of that distance, or of a G-test of the categories.
    - `effect`: the KS distance once values are rounded to float32, so that a change of storage
      format is no change; for categories, the total variation distance.
    - `missing_p`: of a G-test of the share of nulls.
    - `unseen`: how many current values are in categories that the reference lacks.
    - `n_reference`, `n_current`: the values counted.
    """

    psi: Floats
    ks: Floats
    p_value: Floats
    effect: Floats
    missing_p: Floats
    unseen: Ints
    categorical: Bools
    n_reference: Ints
    n_current: Ints

    @property
    def enough(self) -> Bools:
        """Without `FEWEST_VALUES` on each side, the figures are no ground for a verdict."""
        enough: Bools = np.minimum(self.n_reference, self.n_current) >= FEWEST_VALUES
        return enough

    def p_value_against(self, level: float) -> Floats:
        """`p_value`, made exact wherever its error could put it on the wrong side of `level`."""
        p_value = self.p_value.copy()
        doubt = 1.1 if level >= 1e-4 else 1.1 * (1e-4 / level) ** 0.25
        for f in ((p_value > level / doubt) & (p_value < level * doubt)).nonzero()[0]:
            if not self.categorical[f]:
                sizes = int(self.n_reference[f]), int(self.n_current[f])
                p_value[f] = exact_p_value(self.ks[f], *sizes)
        return p_value


def contrast(reference: Tables, current: Tables) -> Contrast:
    a, b = reference.padded(len(current)), current.padded(len(reference))
    psi, ks, p_value, effect, missing_p = np.full((5, len(a)), np.nan)
    unseen, categorical = np.zeros(len(a), np.int64), np.empty(len(a), np.bool_)
    found = Contrast(psi, ks, p_value, effect, missing_p, unseen, categorical, a.n, b.n)
    _contrast_numbers(
        a.starts, a.values, a.counts, a.n, a.missing,
        b.starts, b.values, b.counts, b.n, b.missing,
        psi, ks, p_value, effect, missing_p, categorical,
    )  # fmt: skip
    for feature in categorical.nonzero()[0].tolist():
        if a.n[feature] and b.n[feature]:
            _contrast_categories(*aligned_counts(a, b, feature)[1:], found, feature)
    return found


def aligned_counts(reference: Tables, current: Tables, feature: int) -> tuple[Floats, Ints, Ints]:
    """Every value that a feature takes on either side, and its count on each."""
    sides = reference.table(feature), current.table(feature)
    values = np.union1d(sides[0][0], sides[1][0])
    aligned = np.zeros((2, len(values)), np.int64)
    for row, (own, counts) in zip(aligned, sides, strict=True):
        row[values.searchsorted(own)] = counts
    return values, aligned[0], aligned[1]


def _contrast_categories(a: Ints, b: Ints, found: Contrast, feature: int) -> None:
    from scipy.special import chdtrc

    psi, distance, g, groups = _category_figures(a, b, a.sum(), b.sum())
    found.psi[feature], found.effect[feature] = psi, distance
    found.p_value[feature] = chdtrc(groups - 1, max(g, 0.0)) if groups > 1 else 1.0
    found.unseen[feature] = b[a == 0].sum()


@kernel
def _category_figures(a: Ints, b: Ints, m: int, n: int) -> tuple[float, float, float, int]:
    """PSI, total variation, and G with its number of groups. Rare categories form one group."""
    psi = distance = g = 0.0
    groups = rare_a = rare_b = _ZERO
    for i in range(len(a)):
        psi += _psi_term(a[i] / m, b[i] / n)
        distance += abs(a[i] / m - b[i] / n) / 2
        if a[i] + b[i] < _SPARSE:
            rare_a += a[i]
            rare_b += b[i]
        else:
            g += _g_term(a[i], b[i], m, n)
            groups += 1
    if rare_a + rare_b:
        g += _g_term(rare_a, rare_b, m, n)
        groups += 1
    return psi, distance, g, groups


@kernel
def _g_term(a: float, b: float, m: float, n: float) -> float:
    """One group's part of G, for `a` of `m` against `b` of `n`.

    Where few are expected the counts move half a unit towards that (Yates), which keeps a single
    sighting from being significant.
    """
    expected_a, expected_b = (a + b) * m / (m + n), (a + b) * n / (m + n)
    excess = a - expected_a
    if expected_a < _SPARSE or expected_b < _SPARSE:
        excess = excess - math.copysign(0.5, excess) if abs(excess) > 0.5 else 0.0
    g = 0.0
    for seen, expected in ((expected_a + excess, expected_a), (expected_b - excess, expected_b)):
        if seen > 0:
            g += 2 * seen * math.log(seen / expected)
    return g


@kernel
def _psi_term(reference_share: float, current_share: float) -> float:
    ratio = (current_share + _SMOOTHING) / (reference_share + _SMOOTHING)
    return (current_share - reference_share) * math.log(ratio)


@kernel
def _psi(a: Floats, a_counts: Ints, m: int, b: Floats, b_counts: Ints, n: int) -> float:
    """A bin holds its lower edge. Where edges tie, the tied value gets a bin of its own."""
    deciles, edges = np.empty(PSI_BINS - 1), np.empty(PSI_BINS - 1)
    for k in range(PSI_BINS - 1):
        deciles[k] = (k + 1) * (1 / PSI_BINS)  # To the last bit as `np.linspace` gives them.
    table_quantiles(a, a_counts, m, deciles, edges)
    psi, i, j = 0.0, _ZERO, _ZERO
    for k in range(len(edges) + 1):
        edge = edges[k] if k < len(edges) else np.inf
        if k and edge == edges[k - 1]:
            edge = np.nextafter(edge, np.inf)
        i, in_a = _count_below(a, a_counts, i, edge)
        j, in_b = _count_below(b, b_counts, j, edge)
        psi += _psi_term(in_a / m, in_b / n)
    return psi


@kernel
def _distances(
    a: Floats, a_counts: Ints, m: int, b: Floats, b_counts: Ints, n: int
) -> tuple[float, float]:
    """The KS distance, and the same among values rounded to float32."""
    gap = widest = widest_rounded = 0.0  # In units of 1 / (m n), so whole and exact.
    i = j = _ZERO
    stride = int(math.sqrt(len(a))) // 6 + 8
    while i < len(a) or j < len(b):
        a_end = i + stride if i + stride < len(a) else len(a)
        beyond = a[a_end] if a_end < len(a) else np.inf
        _, in_a = _count_below(a, a_counts, i, beyond)
        b_end, in_b = _count_below(b, b_counts, j, beyond)
        rise, fall = float(in_a) * n, float(in_b) * m
        # Merging is slow, as its branches are random. Most stretches cannot hold the widest gap.
        if gap + rise <= widest_rounded and fall - gap <= widest_rounded:
            gap, i, j = gap + rise - fall, a_end, b_end
        while i < a_end or j < b_end:
            value = _lowest(a, i, b, j)
            if i < a_end and a[i] == value:
                gap += float(a_counts[i]) * n
                i += 1
            if j < b_end and b[j] == value:
                gap -= float(b_counts[j]) * m
                j += 1
            if abs(gap) > widest_rounded:
                widest = abs(gap) if abs(gap) > widest else widest
                if np.float32(value) != np.float32(_lowest(a, i, b, j)):
                    widest_rounded = abs(gap)
    return widest / m / n, widest_rounded / m / n


@kernel
def _count_below(values: Floats, counts: Ints, start: int, edge: float) -> tuple[int, int]:
    """The first entry from `start` that reaches `edge`, and the count of those before it."""
    total = 0
    while start < len(values) and values[np.uint64(start)] < edge:
        total += counts[np.uint64(start)]  # Unsigned, to spare the check for a negative index.
        start += 1
    return start, total


@kernel
def _lowest(a: Floats, i: int, b: Floats, j: int) -> float:
    x: float = a[i] if i < len(a) else np.inf
    y: float = b[j] if j < len(b) else np.inf
    return x if x < y else y


@kernel
def _contrast_numbers(
    a_starts: Ints, a_values: Floats, a_counts: Ints, a_n: Ints, a_missing: Ints,
    b_starts: Ints, b_values: Floats, b_counts: Ints, b_n: Ints, b_missing: Ints,
    psi: Floats, ks: Floats, p_value: Floats, effect: Floats, missing_p: Floats, categorical: Bools,
) -> None:  # fmt: skip
    for f in range(len(psi)):
        in_a, in_b = slice(a_starts[f], a_starts[f + 1]), slice(b_starts[f], b_starts[f + 1])
        a, a_count, b, b_count = a_values[in_a], a_counts[in_a], b_values[in_b], b_counts[in_b]
        m, n = a_n[f], b_n[f]
        a_rows, b_rows = m + a_missing[f], n + b_missing[f]
        if a_rows and b_rows:
            g = _g_term(m, n, a_rows, b_rows) + _g_term(a_missing[f], b_missing[f], a_rows, b_rows)
            missing_p[f] = math.erfc(math.sqrt(abs(g) / 2))
        categorical[f] = (m > 0 and count_numbers(a, a_count, m) == 0) or (
            n > 0 and count_numbers(b, b_count, n) == 0
        )
        if m and n and not categorical[f]:
            psi[f] = _psi(a, a_count, m, b, b_count, n)
            ks[f], effect[f] = _distances(a, a_count, m, b, b_count, n)
            p_value[f] = quick_p_value(ks[f], m, n)
