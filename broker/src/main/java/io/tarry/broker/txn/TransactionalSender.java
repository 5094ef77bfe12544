package io.tarry.broker.txn;

/**
 * A {@link TransactionalId}, with the producer id and epoch that the request gives. These have not been verified yet.
 */
public record TransactionalSender(String transactionalId, boolean transactionV2, ProducerIdentity producer) {}
