"""Confluent's three serializers, each with a schema that refers to another."""

import json
import sys

from confluent_kafka import OFFSET_BEGINNING, Consumer, Producer, TopicPartition
from confluent_kafka.schema_registry import Schema, SchemaReference, SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.schema_registry.error import SchemaRegistryError
from confluent_kafka.schema_registry.json_schema import JSONDeserializer, JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer, ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format, timestamp_pb2

step, address, url, authority = sys.argv[1:]
registry = SchemaRegistryClient({"url": url, "basic.auth.user.info": "alice:secret", "ssl.ca.location": authority})
cluster = {
    "bootstrap.servers": address, "security.protocol": "SASL_SSL", "ssl.ca.location": authority,
    "sasl.mechanism": "SCRAM-SHA-512", "sasl.username": "alice", "sasl.password": "secret",
}


def referring(kind, text, name, target):
    subject = "shop-money-" + kind
    registry.register_schema(subject, Schema(json.dumps(target), kind))
    return Schema(json.dumps(text), kind, [SchemaReference(name, subject, 1)])


def avro_order(*more):
    fields = [{"name": "id", "type": "int"}, {"name": "total", "type": "Money"}, {"name": "note", "type": ["null", "string"], "default": None}]
    money = {"type": "record", "name": "Money", "fields": [{"name": "cents", "type": "int"}]}
    return referring("AVRO", {"type": "record", "name": "Order", "fields": fields + list(more)}, "Money", money)


json_order = referring(
    "JSON", {"title": "Order", "type": "object", "properties": {"id": {"type": "integer"}, "total": {"$ref": "money.json"}}},
    "money.json", {"type": "object", "required": ["cents"]})

# What protoc would make of two files.
pool = descriptor_pool.Default()
for file in [
    'name: "shop/money.proto" message_type { name: "Money" field { name: "cents" number: 1 type: TYPE_INT32 label: LABEL_OPTIONAL } }',
    f"""name: "shop/order.proto" dependency: "shop/money.proto" dependency: "{timestamp_pb2.DESCRIPTOR.name}"
    message_type {{ name: "Unused" }}
    message_type {{ name: "Order"
      field {{ name: "id" number: 1 type: TYPE_INT32 label: LABEL_OPTIONAL }}
      field {{ name: "total" number: 2 type: TYPE_MESSAGE type_name: ".shop.Money" label: LABEL_OPTIONAL }}
      field {{ name: "at" number: 3 type: TYPE_MESSAGE type_name: ".google.protobuf.Timestamp" label: LABEL_OPTIONAL }}
      field {{ name: "line_counts" number: 4 type: TYPE_MESSAGE type_name: ".shop.Order.LineCountsEntry" label: LABEL_REPEATED }}
      field {{ name: "paid_by" number: 5 type: TYPE_ENUM type_name: ".shop.Order.Means" label: LABEL_OPTIONAL oneof_index: 0 }}
      field {{ name: "gift_note" number: 6 type: TYPE_STRING label: LABEL_OPTIONAL oneof_index: 1 proto3_optional: true }}
      nested_type {{ name: "LineCountsEntry" options {{ map_entry: true }}
        field {{ name: "key" number: 1 type: TYPE_STRING label: LABEL_OPTIONAL }}
        field {{ name: "value" number: 2 type: TYPE_INT32 label: LABEL_OPTIONAL }} }}
      enum_type {{ name: "Means" value {{ name: "CASH" number: 0 }} }}
      oneof_decl {{ name: "payment" }} oneof_decl {{ name: "_gift_note" }} }}""",
]:
    pool.AddSerializedFile(text_format.Parse('syntax: "proto3" package: "shop" ' + file, descriptor_pb2.FileDescriptorProto()).SerializeToString())
Order = message_factory.GetMessageClass(pool.FindMessageTypeByName("shop.Order"))

# In the second step a serializer must find its schema again.
options = {"auto.register.schemas": step == "write"}
formats = {
    "shop-avro": (AvroSerializer(registry, avro_order(), conf=options), AvroDeserializer(registry), {"id": 7, "total": {"cents": 250}, "note": "gift"}),
    "shop-protobuf": (
        ProtobufSerializer(Order, registry, conf=options), ProtobufDeserializer(Order, schema_registry_client=registry),
        Order(id=7, total={"cents": 250}, at={"seconds": 1893456000}, line_counts={"tea": 2}, paid_by="CASH", gift_note="")),
    "shop-json": (JSONSerializer(json_order, registry, conf=options), JSONDeserializer(None, schema_registry_client=registry), {"id": 7, "total": {"cents": 250}}),
}


def write():
    producer, errors = Producer(cluster), []
    for topic, (serialize, _, value) in formats.items():
        producer.produce(topic, serialize(value, SerializationContext(topic, MessageField.VALUE)), on_delivery=lambda error, _: errors.append(error))
    producer.flush()
    assert errors == [None] * len(formats), errors


def read():
    consumer = Consumer({**cluster, "group.id": "unused", "enable.auto.commit": False})
    consumer.assign([TopicPartition(topic, 0, OFFSET_BEGINNING) for topic in formats])
    for _ in range(2 * len(formats)):
        message = consumer.poll(60)
        assert message is not None and not message.error(), message and message.error()
        serialize, deserialize, value = formats[message.topic()]
        context = SerializationContext(message.topic(), MessageField.VALUE)
        assert deserialize(message.value(), context) == value, message.value()
        assert serialize(value, context)[:5] == message.value()[:5], message.value()
    consumer.close()


def evolve():
    subject, wider = "shop-avro-value", avro_order({"name": "customer", "type": "string"})
    assert not registry.test_compatibility(subject, wider)
    try:
        registry.register_schema(subject, wider)
        raise AssertionError("an incompatible schema was taken")
    except SchemaRegistryError as refusal:
        assert refusal.http_status_code == 409 and "customer" in refusal.error_message, refusal
    registry.set_compatibility(subject, "FORWARD")
    assert registry.get_compatibility(subject) == "FORWARD"
    assert registry.register_schema(subject, wider) == registry.get_latest_version(subject).schema_id
    assert registry.get_versions(subject) == [1, 2]
    assert registry.delete_subject(subject) == [1, 2]
    assert subject not in registry.get_subjects()


if step == "write":
    write()
else:
    read()
    evolve()
