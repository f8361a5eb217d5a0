"""What all the sources of a monitor share, worked out once."""

from copy import deepcopy
from functools import lru_cache

from driftward.config.common import micros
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

    def new_catalog(self) -> Catalog:
        """A source starts with the reference file's features, so that they share its tables."""
        return deepcopy(self._catalog)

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
