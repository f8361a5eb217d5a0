"""Quix Streams, decoding each message and counting it. Nothing else."""

import sys

from quixstreams import Application


def main(broker: str, topic: str, expected: str) -> None:
    app = Application(
        broker_address=broker,
        consumer_group=f"{topic}-quix",
        auto_offset_reset="earliest",
        loglevel="WARNING",
    )
    last, seen = int(expected), 0

    def count(_: object) -> None:
        nonlocal seen
        seen += 1
        if seen == last:
            print("done", flush=True)

    app.dataframe(app.topic(topic, value_deserializer="json")).update(count)
    app.run()


if __name__ == "__main__":
    main(*sys.argv[1:])
