// KafkaJS behind the command line that ProgramClient describes.
const { Kafka, logLevel } = require("kafkajs");

const [action, address, topic, ...rest] = process.argv.slice(2);
// KafkaJS logs to stdout, which is for the records.
const logCreator = () => ({ log }) => console.error(log);
const kafka = new Kafka({ brokers: [address], logLevel: logLevel.WARN, logCreator });

async function produce(delay, ...values) {
  const headers = delay ? { "x-delay": delay } : {};
  const producer = kafka.producer();
  await producer.connect();
  await producer.send({ topic, messages: values.map((value) => ({ value, headers })) });
  await producer.disconnect();
}

async function consume(groupId, count) {
  const consumer = kafka.consumer({ groupId, maxWaitTimeInMs: 100 });
  await consumer.connect();
  await consumer.subscribe({ topic, fromBeginning: true });
  let left = Number(count);
  await new Promise((resolve, reject) => {
    const eachMessage = async ({ partition, message }) => {
      console.log(message.value.toString());
      await consumer.commitOffsets([{ topic, partition, offset: String(Number(message.offset) + 1) }]);
      if (--left === 0) resolve();
    };
    consumer.run({ autoCommit: false, eachMessage }).catch(reject);
  });
  await consumer.disconnect();
}

({ produce, consume })[action](...rest);
