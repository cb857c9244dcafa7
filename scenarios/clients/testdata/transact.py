"""The play of transactions_test.go, with librdkafka."""
import sys

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, Producer, TopicPartition

address, name = sys.argv[1:]
consumer = Consumer({"bootstrap.servers": address, "group.id": name, "isolation.level": "read_committed", "enable.auto.commit": False})


def instance():
    producer = Producer({"bootstrap.servers": address, "transactional.id": name})
    producer.init_transactions()
    return producer


def begin(producer, value, offset=None):
    producer.begin_transaction()
    for partition in range(3):
        producer.produce(name, value, partition=partition)
    producer.flush()
    if offset:
        producer.send_offsets_to_transaction([TopicPartition("input", 0, offset)], consumer.consumer_group_metadata())


first = instance()
begin(first, "committed", 1)
first.commit_transaction()
begin(first, "aborted", 2)
first.abort_transaction()
begin(first, "zombie", 3)
second = instance()
try:
    first.commit_transaction()
except KafkaException as refusal:
    print("fenced" if refusal.args[0].code() == KafkaError._FENCED else refusal)
begin(second, "last")
second.commit_transaction()

consumer.assign([TopicPartition(name, 0, OFFSET_BEGINNING)])
value = None
while value != "last":
    value = consumer.poll().value().decode()
    print(value)
consumer.close()
