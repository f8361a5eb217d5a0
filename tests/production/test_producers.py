"""However the events were produced, each committed one counts once."""

from tests.production.traffic import SMALL, Outcome, send_everything
from tests.support.load import LIBRDKAFKA_HASHING, Load, Sender

A_DAY = SMALL.devices * SMALL.readings_a_day


def test_librdkafkas_key_hashing_gives_the_same_results_on_two_workers(deployment, undisturbed):
    send_everything(deployment, SMALL, partitioner=LIBRDKAFKA_HASHING)
    # Started together on an empty database, they also race to migrate it.
    deployment.start_worker()
    deployment.start_worker()

    outcome = Outcome.of(deployment, SMALL)

    outcome.assert_same_as(undisturbed)
    deployment.wait_for_members(2)
    assert any(
        week["caught"] and week["missed"] for week in outcome.tables["weekly_evidence_internal"]
    )


def test_an_aborted_transaction_is_not_counted(deployment):
    sender = Sender(deployment.client | {"transactional.id": deployment.prefix})
    producer = sender.producer
    producer.init_transactions()
    endings = [producer.commit_transaction, producer.abort_transaction, producer.commit_transaction]
    for day, end in enumerate(endings):
        producer.begin_transaction()
        sender.send(deployment.topic(), SMALL.singles([day]))
        end()

    deployment.start_worker()
    deployment.wait_until_stored(2 * A_DAY)
    # The markers that end the transactions must not read as a backlog for ever.
    deployment.wait_until_caught_up()


def test_a_committed_transaction_counts_though_an_aborted_one_surrounds_it(deployment):
    failing, sound = (
        Sender(deployment.client | {"transactional.id": deployment.prefix + name}) for name in "ab"
    )
    for each in failing, sound:
        each.producer.init_transactions()
        each.producer.begin_transaction()
    failing.send(deployment.topic(), SMALL.singles([0]))
    sound.send(deployment.topic(), SMALL.singles([1]))
    sound.producer.commit_transaction()
    deployment.send(SMALL.singles([2]))
    failing.send(deployment.topic(), SMALL.singles([3]))
    failing.producer.abort_transaction()

    deployment.start_worker()

    deployment.wait_until_caught_up()
    deployment.wait_until_stored(2 * A_DAY)


def test_every_codec_is_read_and_a_fetch_of_many_records_whole(deployment):
    load = Load(devices=1, days=40, interval=1)
    for number, codec in enumerate(["gzip", "snappy", "lz4", "zstd"]):
        days = range(10 * number, 10 * number + 10)
        deployment.send(load.singles(days), **{"compression.type": codec})

    deployment.start_worker()

    deployment.wait_until_caught_up()
    deployment.wait_until_stored(load.readings)


def test_added_partitions_are_taken_up_and_split_no_device(deployment):
    deployment.send(SMALL.singles([0]))
    deployment.start_worker()
    deployment.wait_until_caught_up()

    deployment.topics.grow(deployment.topic(), 11)
    deployment.send(SMALL.singles([1]))

    deployment.wait_until_stored(2 * A_DAY)
    events = [source["events"] for source in deployment.query("SELECT events FROM sources")]
    assert events == [2 * SMALL.readings_a_day] * SMALL.devices
