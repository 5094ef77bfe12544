package io.tarry.broker.produce;

import static java.util.Objects.requireNonNull;

import io.tarry.broker.producer.ProducerBatch;
import io.tarry.broker.producer.ProducerHistory;
import io.tarry.broker.producer.Producers;
import io.tarry.broker.topic.Partition;
import io.tarry.broker.txn.Admission;
import io.tarry.broker.txn.Claim;
import io.tarry.scheduler.HeldRecords;
import io.tarry.scheduler.IdBacklog;
import io.tarry.scheduler.Scheduler;
import io.tarry.store.Command;
import io.tarry.store.Priority;
import io.tarry.store.Refusal;
import io.tarry.store.WriteErrors;
import io.tarry.store.key.KeyIndex;
import io.tarry.store.log.FrameBuilder;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.InvalidTxnStateException;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** Stores one checked batch: its immediate records, its held ones and its sequence numbers, all in one frame. */
public final class Append implements Command {
    /** In place of the base offset of a batch that had records held. */
    public static final long HELD = ProducerHistory.HELD;

    /** Hears the outcome, once, usually on the writer thread. */
    public interface Listener {
        void stored(long baseOffset, long logAppendTimeMs);

        void failed(ApiException error);
    }

    private final Partition partition;
    /** Null unless the batch is transactional. */
    private final @Nullable Claim claim;

    private final Scheduler scheduler;
    private final Admission admission;
    private final KeyIndex keyIndex;
    private final AppendLimits limits;
    private final int maxBytes;
    private final Priority priority;

    /** What it takes in the scheduler's {@link IdBacklog}. The records of a transaction take that only at its commit. */
    private final long idBytes;

    private boolean holdsIdBytes;

    /** Null once it is decided, so that a wait for the disk holds no memory. */
    private @Nullable Payload payload;

    /** Null once it has heard. */
    private @Nullable Listener listener;

    private boolean leaderSuffices;
    private long baseOffset;
    private long logAppendTimeMs;
    private @Nullable ApiException error;

    Append(
            Partition partition,
            Payload payload,
            @Nullable Claim claim,
            Scheduler scheduler,
            Admission admission,
            KeyIndex keyIndex,
            AppendLimits limits,
            Listener listener) {
        this.limits = limits;
        this.claim = claim;
        this.admission = admission;
        this.keyIndex = keyIndex;
        this.partition = partition;
        this.payload = payload;
        this.scheduler = scheduler;
        this.listener = listener;
        this.maxBytes = payload.maxEntryBytes() + (claim == null ? 0 : Admission.maxEntryBytes(claim));
        this.priority = payload.priority();
        this.idBytes = claim == null && payload.held() != null ? payload.held().idBytes() : 0;
    }

    /** In a cluster, has the listener told as soon as the leader has the batch, unless that holds or cancels anything. */
    public void answerWithoutMajority() {
        leaderSuffices = requireNonNull(payload).held() == null;
    }

    /** Gives up an append that was not submitted. */
    public void discard() {
        if (payload != null) {
            payload.release().run();
            payload = null;
        }
    }

    long idBytes() {
        return idBytes;
    }

    /** Its {@link #idBytes} have been admitted, and it gives them back when it ends. */
    void admitted() {
        holdsIdBytes = idBytes > 0;
    }

    private void releaseIdBytes() {
        if (holdsIdBytes) {
            holdsIdBytes = false;
            scheduler.idBacklog().release(idBytes);
        }
    }

    @Override
    public int maxBytes() {
        return maxBytes;
    }

    @Override
    public boolean isQuick() {
        return true;
    }

    @Override
    public Priority priority() {
        return priority;
    }

    @Override
    public void decide(FrameBuilder frame) {
        try {
            append(frame, requireNonNull(payload));
        } catch (ApiException e) {
            error = e;
        }
        discard();
    }

    private void append(FrameBuilder frame, Payload payload) {
        if (!partition.acceptsWrites()) {
            throw Errors.UNKNOWN_TOPIC_OR_PARTITION.exception();
        }
        HeldRecords held = payload.held();
        ProducerBatch sender = payload.sender();
        if (sender != null) {
            checkTransaction(sender, held, frame.appendTimeMs());
        }
        limits.check(partition, sender, held, frame.appendTimeMs());
        baseOffset = payload.isWhole() ? partition.appendedEndOffset() : HELD;
        logAppendTimeMs = payload.logAppendTimeMs();
        frame.beginChanges();
        ProducerHistory.Stored firstCopy =
                sender == null ? null : partition.producers().admit(sender, baseOffset, frame.appendTimeMs());
        if (firstCopy != null) {
            baseOffset = firstCopy.baseOffset();
            logAppendTimeMs = firstCopy.batch().timestamp(); // Kafka answers a retry so, whatever the timestamp type.
            return;
        }
        if (claim != null) {
            admission.admit(frame, claim, partition, held);
        }
        if (payload.keys() != null) {
            keyIndex.offer(frame, payload.keys());
        }
        for (int i = 0; i < payload.batches().size(); i++) {
            partition.append(frame, payload.batches().get(i));
        }
        if (held != null) {
            if (claim == null) {
                scheduler.hold(frame, held);
            }
            partition.countTowardsFlush(frame, held.count());
        }
        if (payload.needsSequenceEntry()) {
            partition.appendSequence(frame, requireNonNull(sender), baseOffset);
        }
    }

    private void checkTransaction(ProducerBatch sender, @Nullable HeldRecords held, long nowMs) {
        Producers producers = partition.producers();
        if (claim == null) {
            if (producers.appendedTransactions().firstOffsetOf(sender.producerId()) >= 0) {
                throw new InvalidTxnStateException(
                        "The producer has a transaction open in this partition, so its batches must be transactional.");
            }
        } else if (admission.check(claim, partition, held) && claim.secondVersion()) {
            producers.checkStartsEpoch(sender, nowMs);
        }
    }

    @Override
    public void appended() {
        if (leaderSuffices && error == null && listener != null) {
            listener.stored(baseOffset, logAppendTimeMs);
            listener = null;
        }
    }

    @Override
    public void committed() {
        releaseIdBytes();
        if (error != null) {
            fail(error);
        } else if (listener != null) {
            listener.stored(baseOffset, logAppendTimeMs);
        }
    }

    @Override
    public void refused(Refusal refusal) {
        discard();
        releaseIdBytes();
        fail(WriteErrors.refused(refusal));
    }

    @Override
    public void overdue() {
        fail(WriteErrors.overdue());
    }

    private void fail(ApiException cause) {
        if (listener != null) {
            listener.failed(cause);
            listener = null;
        }
    }
}
