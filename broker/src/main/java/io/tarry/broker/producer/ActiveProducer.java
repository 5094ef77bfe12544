package io.tarry.broker.producer;

/**
 * A producer whose state a partition keeps.
 *
 * @param transactionStartOffset the first offset of its open transaction in the partition, or -1
 */
public record ActiveProducer(ProducerBatch lastBatch, long transactionStartOffset) {}
