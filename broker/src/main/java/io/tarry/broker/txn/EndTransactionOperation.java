package io.tarry.broker.txn;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tarry.store.log.format.FrameBuilder;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.InvalidTxnStateException;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.jspecify.annotations.Nullable;

/** One request to the coordinator to commit or abort a transaction. */
record EndTransactionOperation(
        OutcomeWrite.Services services, OutcomeSender sender, TransactionalSender txnSender, boolean commit) {
    /**
     * The state in which a request has left the transactional id.
     *
     * @param isOwn false if the id was busy with an outcome that had been decided earlier
     */
    private record Result(TransactionMetadata transaction, boolean isOwn) {}

    /** Completes, when the outcome is in force on every shard, with the identity for the producer's next transaction. */
    CompletableFuture<ProducerIdentity> run() {
        return new OutcomeWrite<>(services, txnSender.transactionalId(), /* isDecided= */ false, this::decide)
                .run()
                .thenCompose(this::finish);
    }

    private CompletableFuture<ProducerIdentity> finish(Result result) {
        TransactionMetadata transaction = result.transaction();
        if (!transaction.isEnding()) {
            return completedFuture(transaction.producer());
        }
        ProducerIdentity next =
                transaction.endsWithNewEpoch() ? transaction.producer().nextEpoch() : transaction.producer();
        // Where the answer is not known in advance, the request is repeated, and then finds the transaction ended.
        return sender.send(transaction.id())
                .thenCompose(applied -> result.isOwn() && next.isUsable() ? completedFuture(next) : run());
    }

    private @Nullable Result decide(FrameBuilder frame, Predicate<TransactionContents> scheduleTimers) {
        MarkerWriter markers = services.markers();
        TransactionTable table = markers.log().appended();
        TransactionMetadata known = table.find(txnSender.transactionalId());
        if (known != null && known.isEnding()) {
            return new Result(known, /* isOwn= */ false);
        }
        if (known != null && isRepeatOfTheEndOf(known)) {
            if (commit != (known.state() == TransactionMetadata.State.COMMITTED)) {
                throw invalid(known);
            }
            return new Result(known, /* isOwn= */ true);
        }
        TransactionMetadata transaction =
                TransactionVerifier.requireOwner(table, txnSender, ProducerFencedException::new);
        // With transaction protocol V2, a producer may abort without knowing whether any of its writes arrived, so the
        // transaction need not be open.
        if (!transaction.isOpen() && (commit || !txnSender.transactionV2())) {
            throw invalid(transaction);
        }
        TransactionContents contents = table.contentsOf(txnSender.producer().id());
        if (commit && contents != null) {
            if (contents.spansShards()) {
                sender.checkCommitsAreNotHeld();
            }
            if (!scheduleTimers.test(contents)) {
                return null;
            }
        }
        TransactionMetadata ended = markers.end(frame, transaction, commit, /* newEpoch= */ txnSender.transactionV2());
        markers.log().put(frame, ended);
        return new Result(ended, /* isOwn= */ true);
    }

    private boolean isRepeatOfTheEndOf(TransactionMetadata known) {
        boolean ended = known.state() == TransactionMetadata.State.COMMITTED
                || known.state() == TransactionMetadata.State.ABORTED;
        return ended
                && txnSender.producer().id() >= 0
                && txnSender.producer().equals(txnSender.transactionV2() ? known.predecessor() : known.producer());
    }

    private ApiException invalid(TransactionMetadata transaction) {
        return new InvalidTxnStateException("The transaction is in state %s, so it cannot %s."
                .formatted(transaction.state().kafkaName(), commit ? "commit" : "abort"));
    }
}
