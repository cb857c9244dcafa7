"""A member of a group, with librdkafka. See groups_test.go."""

import sys

from confluent_kafka import Consumer

address, group, *settings = sys.argv[1:]
consumer = Consumer(
    {"bootstrap.servers": address, "group.id": group, "auto.offset.reset": "earliest", "auto.commit.interval.ms": 200}
    | dict(setting.split("=") for setting in settings)
)
consumer.subscribe(["orders"])
while True:
    message = consumer.poll(0.2)
    if message is not None and not message.error():
        print(message.value().decode(), flush=True)
