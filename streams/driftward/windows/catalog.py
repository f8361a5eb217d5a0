"""The features that a source has sent, and the check that new events agree with them."""

from collections.abc import Iterator
from itertools import pairwise, starmap

import msgspec
import numpy as np

from driftward import limits
from driftward.arrays import Bools, Floats
from driftward.cells import ABSENT, LARGEST_NUMBER
from driftward.events.refusals import Reason, Refusal, refusals_of
from driftward.events.rows import Rows
from driftward.events.standards.measures import FEATURES as MEASUREMENTS


class Catalog(msgspec.Struct):
    """`names` only grows. A feature's first value settles whether it holds numbers or text.

    A well-known measurement always holds numbers, even if a sensor starts by sending "--".
    """

    names: tuple[str, ...] = ()
    numeric: set[str] = set()
    categories: dict[str, dict[float, str]] = {}
    embedding_width: int = 0

    @property
    def most_events_a_day(self) -> int:
        return limits.CELLS_PER_DAY // max(len(self.names) + self.embedding_width, 1)

    def runs(self, rows: Rows) -> Iterator[slice]:
        """Cut where a feature first appears, so that nothing earlier can depend on it."""
        firsts = sorted(int(sent.argmax()) for sent in self._new_names(rows).values())
        room = max(limits.FEATURES_PER_SOURCE - len(self.names), 0)
        cuts = {0, *firsts[:room], len(rows)}
        if "embedding" in rows.fields and not self.embedding_width:
            cuts.add(int(np.isnan(rows.fields["embedding"][:, 0]).argmin()))
        return starmap(slice, pairwise(sorted(cuts)))

    def learn(self, rows: Rows) -> list[Refusal]:
        """Note what is new in one of `runs`, and refuse the events that do not fit."""
        refusals = self._learn_names(rows) + self._learn_embedding(rows)
        if rows.texts or self.categories or len(self.numeric) < len(self.names):
            known = set(self.names)
            for row in np.flatnonzero(np.isfinite(rows.values).any(axis=1)).tolist():
                if rows.names[row] in known:
                    refusals += self._learn_values(rows.names[row], rows.values[row], rows.texts)
        return refusals

    def fitted(self, rows: Rows) -> Rows:
        """What is left after the refusals, without the empty shell of a refused embedding."""
        embeddings = rows.fields.get("embedding")
        if embeddings is not None and embeddings.shape[1] != self.embedding_width:
            del rows.fields["embedding"]
        return rows

    def _new_names(self, rows: Rows) -> dict[str, Bools]:
        """Each feature that is new here, with the events that have it."""
        if rows.names == self.names or (known := set(self.names)).issuperset(rows.names):
            return {}
        sent = rows.values != ABSENT
        used = np.flatnonzero(sent.any(axis=1)).tolist()
        return {rows.names[row]: sent[row] for row in used if rows.names[row] not in known}

    def _learn_names(self, rows: Rows) -> list[Refusal]:
        refused: Bools = np.zeros(len(rows), bool)
        new = self._new_names(rows).items()
        for name, sent in sorted(new, key=lambda each: (each[1].argmax(), each[0])):
            if len(self.names) >= limits.FEATURES_PER_SOURCE:
                refused |= sent
            else:
                self.names += (name,)
        detail = f"a source may have {limits.FEATURES_PER_SOURCE} features"
        return refusals_of(refused, Reason.OVER_LIMIT, detail)

    def _learn_embedding(self, rows: Rows) -> list[Refusal]:
        embeddings = rows.fields.get("embedding")
        if embeddings is None or not (sent := ~np.isnan(embeddings[:, 0])).any():
            return []
        width = embeddings.shape[1]
        self.embedding_width = self.embedding_width or width
        detail = f"the embedding has {width} numbers, and earlier ones had {self.embedding_width}"
        return refusals_of(sent & (width != self.embedding_width), Reason.WRONG_TYPE, detail)

    def _learn_values(self, name: str, cells: Floats, texts: dict[float, str]) -> list[Refusal]:
        is_text = cells > LARGEST_NUMBER
        if name in self.numeric:
            return refusals_of(is_text, Reason.WRONG_TYPE, f"{name!r} holds numbers, not text")
        sent = np.isfinite(cells)
        if name not in self.categories and (name in MEASUREMENTS or not is_text[np.argmax(sent)]):
            self.numeric.add(name)
            return self._learn_values(name, cells, texts)
        known = self.categories.setdefault(name, {})
        refusals = refusals_of(
            sent & ~is_text, Reason.WRONG_TYPE, f"{name!r} has been text, not a number"
        )
        new = [cell for cell in dict.fromkeys(cells[is_text].tolist()) if cell not in known]
        room = limits.CATEGORIES_PER_FEATURE - len(known)
        known.update((cell, texts[cell]) for cell in new[:room])
        if len(new) > room:
            detail = f"{name!r} may have {limits.CATEGORIES_PER_FEATURE} categories"
            refusals += refusals_of(np.isin(cells, new[room:]), Reason.OVER_LIMIT, detail)
        return refusals
