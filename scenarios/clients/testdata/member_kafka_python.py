"""A member of a group, with kafka-python. See groups_test.go."""

import sys

from kafka import KafkaConsumer

address, group = sys.argv[1:]
consumer = KafkaConsumer(
    "orders",
    bootstrap_servers=address.split(","),
    group_id=group,
    auto_offset_reset="earliest",
    auto_commit_interval_ms=200,
    session_timeout_ms=4000,
    heartbeat_interval_ms=500,
)
# Without the topic's metadata kafka-python 3.0 joins twice, and if a poll runs out
# during the second join, it never takes its assignment or heartbeats again.
consumer.partitions_for_topic("orders")
while True:
    for records in consumer.poll(200).values():
        for record in records:
            print(record.value.decode(), flush=True)
