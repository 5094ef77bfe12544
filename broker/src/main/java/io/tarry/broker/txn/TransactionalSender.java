package io.tarry.broker.txn;

/** A {@link TransactionalId}, and the producer that it says it is. */
public record TransactionalSender(String transactionalId, boolean transactionV2, ProducerIdentity producer) {}
