package io.tarry.broker.producer;

/**
 * A producer that a partition remembers.
 *
 * @param transactionStartOffset where its open transaction begins there, or -1
 */
public record ActiveProducer(ProducerBatch lastBatch, long transactionStartOffset) {}
