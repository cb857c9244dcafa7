"""A round trip with kafka-python, old or new."""

import contextlib
import itertools
import sys

# The copy of six inside 2.0.2 fails to load on Python 3.12, so its overlay brings a newer one.
with contextlib.suppress(ImportError):
    import six

    sys.modules["kafka.vendor.six.moves"] = six.moves

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition
from kafka.admin import NewTopic

import trip

records = trip.read()

admin = KafkaAdminClient(bootstrap_servers=trip.address)
admin.create_topics([NewTopic(trip.topic, 1, 1)])
admin.close()

producer = KafkaProducer(
    bootstrap_servers=trip.address,
    compression_type=None if trip.codec == "none" else trip.codec,
    acks=trip.acks if trip.acks == "all" else int(trip.acks),
)
receipts = [producer.send(trip.topic, value=value, key=key, headers=headers, partition=0) for key, value, headers in records]
for receipt in receipts:
    receipt.get(60)
producer.close()

consumer = KafkaConsumer(bootstrap_servers=trip.address, auto_offset_reset="earliest", consumer_timeout_ms=60000)
consumer.assign([TopicPartition(trip.topic, 0)])
for message in itertools.islice(consumer, len(records)):
    trip.show(message.key, message.value, message.headers)
consumer.close()
