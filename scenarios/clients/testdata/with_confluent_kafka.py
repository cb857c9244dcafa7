"""A round trip with confluent-kafka."""

from confluent_kafka import OFFSET_BEGINNING, Consumer, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic

import trip

records = trip.read()
cluster = {"bootstrap.servers": trip.address}

admin = AdminClient(cluster)
admin.create_topics([NewTopic(trip.topic, 1, 1)])[trip.topic].result()

errors = []
producer = Producer({**cluster, "compression.type": trip.codec, "acks": trip.acks, "enable.idempotence": trip.acks == "all"})
for key, value, headers in records:
    producer.produce(trip.topic, value, key, partition=0, headers=headers, on_delivery=lambda error, _: errors.append(error))
producer.flush()
assert errors == [None] * len(records), errors

# The library demands a group id, but does not use one for assigned partitions.
consumer = Consumer({**cluster, "group.id": "unused", "enable.auto.commit": False, "check.crcs": True})
consumer.assign([TopicPartition(trip.topic, 0, OFFSET_BEGINNING)])
for _ in records:
    message = consumer.poll(60)
    assert message is not None and not message.error(), message and message.error()
    trip.show(message.key(), message.value(), message.headers())
consumer.close()
