import numpy as np
import pytest

from driftward.config.scan import ScanSettings
from driftward.monitors.scan.golden import prepare_golden
from driftward.records.clinic import ReferenceSet
from driftward.store import rows
from driftward.store.database import open_database
from driftward.store.references import share
from tests.support.clinics import CUTOFF, validation


def test_workers_share_one_version_until_the_file_or_its_cutoff_changes(db_url):
    def start(reference, cutoff):
        golden = prepare_golden(reference, cutoff, ScanSettings())
        with database.write() as connection:
            return share(connection, "scan", {"2.1": golden})["2.1"]

    with open_database(db_url, create=True) as database:
        first, again = start(validation(2, 4), CUTOFF), start(validation(2, 4), CUTOFF)
        later = start(validation(2, 4), 0.5), start(validation(1), 0.5)
        with database.read() as connection:
            stored = sorted(rows.fetch(connection, ReferenceSet), key=lambda row: row.version)

    assert [golden.version for golden in (first, again, *later)] == [1, 1, 2, 3]
    assert np.array_equal(again.drift.sample, first.drift.sample)
    assert again.validation.calibration == first.validation.calibration
    assert len({row.digest for row in stored}) == 3
    scores, labels = validation(2, 4).rows.fields["score"], validation(2, 4).labels
    assert stored[0].sensitivity == pytest.approx(np.mean(scores[labels == 1] >= CUTOFF))
    assert stored[0].specificity == pytest.approx(np.mean(scores[labels == 0] < CUTOFF))
    assert (stored[0].calibration, stored[0].prevalence) == ("temperature", labels.mean())
