package io.tarry.broker.txn;

/**
 * The transactional id that a request names, and the protocol that it speaks.
 *
 * @param secondVersion whether that is KIP-890's, in which a write joins the transaction by itself and each transaction
 *     has an epoch of its own
 */
public record Transactor(String id, boolean secondVersion) {
    public Claim as(long producerId, short epoch) {
        return new Claim(id, secondVersion, new ProducerIdentity(producerId, epoch));
    }
}
