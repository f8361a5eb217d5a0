"""What all the sources of a monitor share, worked out once."""

from copy import deepcopy
from functools import lru_cache

import numpy as np
from msgspec.structs import replace

from driftward import headers
from driftward.cells import ABSENT
from driftward.config.common import micros
from driftward.events.rows import Rows
from driftward.monitors.judge import Monitor
from driftward.monitors.panel import judges_for
from driftward.stats.tables import tabulate
from driftward.windows.calendar import Calendar
from driftward.windows.catalog import Catalog
from driftward.windows.reference import FileTables


class Blueprint:
    def __init__(self, monitor: Monitor) -> None:
        settings, reference = monitor.settings, monitor.reference
        self.monitor = monitor
        self.judges = judges_for(monitor)
        self.calendar = Calendar(settings.timezone)
        self.lateness = micros(settings.lateness)
        pane = settings.windows.pane
        self.pane_count = pane if isinstance(pane, int) else None
        self.pane_length = 0 if isinstance(pane, int) else micros(pane)
        self._catalog = Catalog()
        self._file_tables: dict[tuple[str, ...], FileTables] = {}
        if reference:
            self._catalog.names = reference.rows.names
            self._catalog.learn(reference.rows)
        self._spellings = {headers.key(name): name for name in self._catalog.names}

    def new_catalog(self) -> Catalog:
        """A source starts with the reference file's features, so that they share its tables."""
        return deepcopy(self._catalog)

    def respelled(self, rows: Rows) -> Rows:
        """A feature that the reference file spells another way takes that spelling."""
        if not self._spellings:
            return rows
        names = [self._spelling(name) for name in rows.names]
        distinct = tuple(dict.fromkeys(names))
        if distinct == rows.names:
            return rows
        values = np.full((len(distinct), len(rows)), ABSENT)
        for name, cells in zip(names, rows.values, strict=True):
            np.copyto(values[distinct.index(name)], cells, where=cells != ABSENT)
        return replace(rows, names=distinct, values=values)

    def _spelling(self, name: str) -> str:
        is_known = name in self._catalog.numeric or name in self._catalog.categories
        return name if is_known else self._spellings.get(headers.key(name), name)

    def file_tables(self, catalog: Catalog) -> FileTables | None:
        """In the order of this source's features, which an earlier file may have set."""
        reference = self.monitor.reference
        if reference is None:
            return None
        own = reference.rows.names
        catalog.names += tuple(name for name in own if name not in catalog.names)
        names = catalog.names[: max(map(catalog.names.index, own), default=-1) + 1]
        if names not in self._file_tables:
            tables = tabulate(reference.rows.aligned(names).values)
            self._file_tables[names] = FileTables(tables, reference.digest or "unversioned")
        return self._file_tables[names]


blueprint_of = lru_cache(32)(Blueprint)
