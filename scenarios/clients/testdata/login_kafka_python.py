"""Gets in by each way on the input, with kafka-python old or new. See site_test.go."""

import contextlib
import json
import sys

# The copy of six inside 2.0.2 fails to load on Python 3.12, so its overlay brings a newer one.
with contextlib.suppress(ImportError):
    import six

    sys.modules["kafka.vendor.six.moves"] = six.moves

from kafka import KafkaConsumer, KafkaProducer, TopicPartition

try:
    from kafka.net.sasl.oauth import AbstractTokenProvider
except ImportError:
    from kafka.oauth import AbstractTokenProvider


class Token(AbstractTokenProvider):
    def __init__(self, text):
        self.text = text

    def token(self):
        return self.text


for way in map(json.loads, sys.stdin):
    settings = dict(
        bootstrap_servers=way["address"],
        security_protocol=way["protocol"],
        ssl_cafile=way["authority"],
        ssl_certfile=way["own"],
        ssl_keyfile=way["own"],
        sasl_mechanism=way["mechanism"] or None,
        sasl_plain_username="alice",
        sasl_plain_password=way["password"],
        sasl_oauth_token_provider=Token(way["token"]),
    )
    producer = KafkaProducer(**settings)
    producer.send(way["topic"], way["topic"].encode(), partition=0).get(60)
    producer.close()

    consumer = KafkaConsumer(auto_offset_reset="earliest", consumer_timeout_ms=60000, fetch_max_wait_ms=10, **settings)
    consumer.assign([TopicPartition(way["topic"], 0)])
    print(next(consumer).value.decode())
    consumer.close()
