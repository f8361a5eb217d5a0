"""The worker picks up where its database says, or stops and says why it cannot."""

import pytest

from driftward.store.database import open_database
from infra.servers.cache import run
from infra.servers.timescale import POSTGRES
from tests.production.traffic import SMALL, Outcome, scans_and_labels
from tests.support.proxy import Cut, DatabaseProxy
from tests.support.servers import execute, fresh_database, skipping_if_unavailable

EARLY, MIDDLE, LATE = range(5), range(5, 9), range(9, SMALL.days)


def send_the_start(deployment):
    scans, labels = scans_and_labels()
    deployment.send(labels, to="labels")
    deployment.send(scans, to="scan")
    deployment.send(SMALL.singles(EARLY))


def test_a_dump_restored_elsewhere_resumes_from_its_own_offsets(
    deployment, postgres, undisturbed, tmp_path
):
    with skipping_if_unavailable():
        pg_dump, pg_restore = map(POSTGRES.program, ("pg_dump", "pg_restore"))
    send_the_start(deployment)
    worker = deployment.start_worker()
    deployment.wait_until_caught_up()
    run(pg_dump, "--format=custom", "--file", tmp_path / "dump", deployment.db)
    # The worker goes on, so that the offsets in Kafka are ahead of the dump's.
    deployment.send(SMALL.singles(MIDDLE))
    deployment.wait_until_caught_up()
    assert worker.terminate() == 0

    with fresh_database(postgres) as deployment.db:
        execute(deployment.db, "CREATE EXTENSION timescaledb", "SELECT timescaledb_pre_restore()")
        run(pg_restore, "--dbname", deployment.db, tmp_path / "dump")
        execute(deployment.db, "SELECT timescaledb_post_restore()")
        deployment.send(SMALL.singles(LATE))
        deployment.start_worker()
        Outcome.of(deployment, SMALL).assert_same_as(undisturbed)


def test_a_worker_whose_connection_is_cut_as_it_starts_tries_again(deployment):
    open_database(deployment.db, create=True).close()
    with DatabaseProxy(deployment.db) as proxy:
        proxy.cut_next_commit(Cut.AFTER_COMMIT)

        worker = deployment.start_worker("--db", proxy.url).wait_until_ready()

    assert worker.log.index("Retrying") < worker.log.index("Reading")


def test_a_worker_frozen_inside_a_transaction_blocks_no_one_and_is_fenced(deployment, undisturbed):
    with DatabaseProxy(deployment.db) as proxy:
        send_the_start(deployment)
        frozen = deployment.start_worker("--db", proxy.url)
        deployment.wait_until_caught_up()
        proxy.cut_next_commit(Cut.SILENCE)
        deployment.send(SMALL.singles(MIDDLE))
        deployment.wait_for(proxy.has_cut.is_set, "a commit")
        frozen.freeze()

        deployment.start_worker()
        deployment.wait_until_caught_up()
        frozen.thaw()
        deployment.send(SMALL.singles(LATE))
        deployment.wait_for_members(2)
        Outcome.of(deployment, SMALL).assert_same_as(undisturbed)


def lose_to_retention(deployment):
    deployment.send(SMALL.singles([1]))
    deployment.topics.expire(deployment.topic())


def recreate_the_topic(deployment):
    deployment.topics.delete(deployment.topic())
    # Longer than the old one, so that the stored offsets look valid.
    deployment.send(SMALL.singles([1, 2]))


@pytest.mark.parametrize("lose_events", [lose_to_retention, recreate_the_topic])
def test_lost_events_stop_the_worker_with_the_way_forward(deployment, lose_events):
    deployment.send(SMALL.singles([0]))
    worker = deployment.start_worker()
    deployment.wait_until_caught_up()
    assert worker.terminate() == 0
    before = deployment.tables()

    lose_events(deployment)
    worker = deployment.start_worker()

    assert worker.exit_code() == 1
    assert deployment.config.topic_of("wearable") in worker.log.splitlines()[-1]
    assert "Traceback" not in worker.log
    assert deployment.tables() == before
