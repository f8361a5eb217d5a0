"""The ceiling for any worker on aiokafka: fetch, decode with msgspec, and drop the result."""

import asyncio
import gc
import sys
from datetime import datetime

import msgspec
from aiokafka import AIOKafkaConsumer


class Reading(msgspec.Struct, gc=False):
    device_id: str
    time: datetime | list[datetime]
    values: dict[str, float | list[float]]


async def main(broker: str, topic: str, expected: str) -> None:
    decode = msgspec.json.Decoder(Reading).decode
    gc.disable()
    async with AIOKafkaConsumer(
        topic, bootstrap_servers=broker, group_id=f"{topic}-bare", auto_offset_reset="earliest"
    ) as consumer:
        seen = 0
        while True:
            for records in (await consumer.getmany(timeout_ms=1000, max_records=2000)).values():
                seen += len([decode(record.value) for record in records])
                if seen == int(expected):
                    print("done", flush=True)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
