"""What a deployment's topics hold, as the worker would decode it."""

from driftward.events.decoding import Decoder
from driftward.events.labels import decode_labels
from tests.support.files import events_of


def events_on(deployment, monitor="wearable"):
    """As `events_of` gives them, by source and then in the order of the topic."""
    decoder = Decoder(deployment.config.monitors[monitor])
    events = []
    for value in deployment.topics.read(deployment.config.topic_of(monitor)):
        for source, payload in decoder.split(value).pieces:
            (run,), refusals = decoder.decode([payload])
            assert not refusals
            events += events_of(source, run.rows)
    return sorted(events, key=lambda event: event[0])


def labels_on(deployment):
    values = deployment.topics.read(deployment.config.labels_topic)
    return [label for value in values for label in decode_labels(value)]


def first_key(deployment, monitor="wearable"):
    with deployment.topics.consumer(deployment.config.topic_of(monitor)) as consumer:
        return consumer.poll(60).key()
