package io.tarry.broker.txn;

/** A {@link Transactor}, and the producer that it says it is. */
public record Claim(String transactionalId, boolean secondVersion, ProducerIdentity producer) {}
