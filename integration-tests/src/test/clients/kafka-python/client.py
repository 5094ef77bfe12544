"""kafka-python behind the command line that ProgramClient describes."""

import sys

from kafka import KafkaConsumer, KafkaProducer


def produce(address, topic, delay, *values):
    headers = [("x-delay", delay.encode())] if delay else []
    producer = KafkaProducer(bootstrap_servers=address)
    for result in [producer.send(topic, value.encode(), headers=headers) for value in values]:
        result.get()
    producer.close()


def consume(address, topic, group, count):
    consumer = KafkaConsumer(
        topic, bootstrap_servers=address, group_id=group, auto_offset_reset="earliest", enable_auto_commit=False
    )
    for _ in range(int(count)):
        print(next(consumer).value.decode())
    consumer.commit()
    consumer.close()


{"produce": produce, "consume": consume}[sys.argv[1]](*sys.argv[2:])
