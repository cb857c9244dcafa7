// A member of a group, with KafkaJS. See groups_test.go.
const { Kafka, logLevel } = require("kafkajs");

async function main([address, groupId]) {
  const kafka = new Kafka({ brokers: address.split(","), logLevel: logLevel.NOTHING });
  const consumer = kafka.consumer({ groupId, sessionTimeout: 4000, heartbeatInterval: 500, maxWaitTimeInMs: 200 });
  await consumer.connect();
  await consumer.subscribe({ topic: "orders", fromBeginning: true });
  await consumer.run({ eachMessage: async ({ message }) => console.log(message.value.toString()) });
}

main(process.argv.slice(2));
