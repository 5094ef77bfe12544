package io.tarry.broker.txn;

/**
 * The transactional id that a request names, and the protocol that it speaks.
 *
 * @param transactionV2 whether that is KIP-890's, in which a write joins the transaction by itself and each transaction
 *     has an epoch of its own
 */
public record TransactionalId(String id, boolean transactionV2) {
    public TransactionalSender sentBy(long producerId, short epoch) {
        return new TransactionalSender(id, transactionV2, new ProducerIdentity(producerId, epoch));
    }
}
