"""What the fleet job costs on TimescaleDB: with all of a history to read, then with one new day."""

import argparse
import time
from collections.abc import Callable

from benchmarks.harness.report import show
from driftward.store.cohorts import cohort_weeks
from driftward.store.database import open_database
from tests.support import servers
from tests.support.fleets import Verdicts, mixed_cohorts

FEATURES = ("heart_rate", "spo2", "skin_temperature", "steps")


def timed(name: str, work: Callable[[], object]) -> list[str]:
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    return [name, f"{time.perf_counter() - wall:.2f}", f"{time.process_time() - cpu:.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--devices", type=int, default=20_000)
    parser.add_argument("--weeks", type=int, default=52)
    options = parser.parse_args()
    days = 7 * options.weeks - 2
    with (
        servers.any_postgres(servers.QUICK_POSTGRES) as admin,
        servers.fresh_database(admin) as url,
        open_database(url, create=True) as database,
    ):
        fleet = Verdicts(database, mixed_cohorts(options.devices), features=FEATURES)
        fleet.add_false_alarms(days).strike(fleet.having(firmware="4.2"), days - 10)
        for first in range(0, options.devices, 500):
            fleet.advance(days, list(fleet.cohorts)[first : first + 500])
        with database.write() as connection:
            connection.exec_driver_sql("ANALYZE")
        rows = [timed("The whole history", fleet.judge), timed("Nothing new", fleet.judge)]
        rows.append(timed("One more day", fleet.advance(days + 1).judge))
        with database.read() as connection:
            rows.append(timed("Reading the rates", lambda: cohort_weeks(connection)))
        title = f"{options.devices:,} devices, {options.weeks} weeks"
        show(f"{title}, {len(fleet.incidents())} incident(s)", ["Run", "Seconds", "Own CPU"], rows)


if __name__ == "__main__":
    main()
