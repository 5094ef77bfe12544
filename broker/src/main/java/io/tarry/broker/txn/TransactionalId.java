package io.tarry.broker.txn;

/**
 * The transactional id that a request names, and the transaction protocol that it uses.
 *
 * @param transactionV2 whether it uses KIP-890's protocol, in which a write joins the transaction implicitly and each
 *     transaction has its own epoch
 */
public record TransactionalId(String id, boolean transactionV2) {
    public TransactionalSender sentBy(long producerId, short epoch) {
        return new TransactionalSender(id, transactionV2, new ProducerIdentity(producerId, epoch));
    }
}
