package io.tarry.broker.txn;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.log.format.Frame;
import org.apache.kafka.common.record.internal.RecordBatch;

/**
 * A transactional id, and its open or last transaction. The body of a {@link EntryKind#TRANSACTION} entry is these
 * fields in order.
 *
 * @param producer the producer that owns the id
 * @param predecessor the owner's identity before its last epoch bump, kept while the owner may have missed the response
 *     and retry
 * @param retiredProducerId the id's previous producer id, or -1
 * @param serial counts the id's transactions
 * @param startMs when the transaction began, or -1
 */
public record TransactionMetadata(
        String id,
        ProducerIdentity producer,
        ProducerIdentity predecessor,
        long retiredProducerId,
        int timeoutMs,
        State state,
        long serial,
        long startMs,
        long changedMs) {
    public static final int MAX_ID_CHARS = 1024;

    private static final int FIXED_BYTES = 2 * Integer.BYTES + 2 * ProducerIdentity.BYTES + 4 * Long.BYTES + 1;
    private static final int MAX_BYTES_PER_CHAR = 3;

    /**
     * The state of a transaction. One that has written to a single shard ends atomically, and so is never in a prepare state. The order
     * of the constants is part of the stored format.
     */
    public enum State {
        EMPTY("Empty"),
        ONGOING("Ongoing"),
        COMMITTED("CompleteCommit"),
        ABORTED("CompleteAbort"),
        /** Appears only in a log entry, where it removes the id. */
        EXPIRED("Dead"),
        /** The commit has been decided, and some shard has yet to apply it. This shard's own timers have been scheduled. */
        COMMITTING("PrepareCommit"),
        ABORTING("PrepareAbort");

        private final String kafkaName;

        State(String kafkaName) {
            this.kafkaName = kafkaName;
        }

        public String kafkaName() {
            return kafkaName;
        }
    }

    static TransactionMetadata first(String id, long producerId, int timeoutMs, long nowMs) {
        var producer = new ProducerIdentity(producerId, (short) 0);
        return new TransactionMetadata(
                id, producer, ProducerIdentity.NONE, RecordBatch.NO_PRODUCER_ID, timeoutMs, State.EMPTY, 0, -1, nowMs);
    }

    public boolean isOpen() {
        return state == State.ONGOING;
    }

    /** Whether the outcome has been decided, but is not yet in force on every shard. */
    public boolean isEnding() {
        return state == State.COMMITTING || state == State.ABORTING;
    }

    /** Records the outcome of a transaction that spans shards. Until it has ended, a predecessor means that the epoch is to be bumped then. */
    TransactionMetadata decided(boolean commit, boolean newEpoch, long nowMs) {
        return new TransactionMetadata(
                id,
                producer,
                newEpoch ? producer : ProducerIdentity.NONE,
                retiredProducerId,
                timeoutMs,
                commit ? State.COMMITTING : State.ABORTING,
                serial,
                startMs,
                nowMs);
    }

    /** Whether a transaction that {@linkplain #isEnding is ending} gives its producer a new epoch. */
    boolean endsWithNewEpoch() {
        return predecessor.equals(producer);
    }

    /**
     * Begins a transaction. This clears the predecessor: the producer has evidently received its new epoch, so a
     * request with the previous epoch cannot be a retry.
     */
    TransactionMetadata begun(long nowMs) {
        return new TransactionMetadata(
                id,
                producer,
                ProducerIdentity.NONE,
                retiredProducerId,
                timeoutMs,
                State.ONGOING,
                serial + 1,
                nowMs,
                nowMs);
    }

    TransactionMetadata ended(State outcome, long nowMs) {
        return new TransactionMetadata(
                id,
                producer,
                predecessor,
                retiredProducerId,
                timeoutMs,
                outcome,
                serial,
                isOpen() ? startMs : nowMs,
                nowMs);
    }

    TransactionMetadata initialised(int newTimeoutMs, long nowMs) {
        return new TransactionMetadata(
                id, producer, predecessor, retiredProducerId, newTimeoutMs, State.EMPTY, serial, -1, nowMs);
    }

    TransactionMetadata ownedBy(ProducerIdentity owner, ProducerIdentity formerly) {
        long retired = owner.id() == producer.id() ? retiredProducerId : producer.id();
        return new TransactionMetadata(id, owner, formerly, retired, timeoutMs, state, serial, startMs, changedMs);
    }

    static int maxEntryBytes(String id) {
        return Frame.entryBytes(FIXED_BYTES + MAX_BYTES_PER_CHAR * Math.min(id.length(), MAX_ID_CHARS));
    }

    static TransactionMetadata read(Decoder in) {
        return new TransactionMetadata(
                in.getString(),
                ProducerIdentity.read(in),
                ProducerIdentity.read(in),
                in.getLong(),
                in.getInt(),
                State.values()[in.getByte()],
                in.getLong(),
                in.getLong(),
                in.getLong());
    }

    @SuppressWarnings("EnumOrdinal")
    Encoder write(Encoder out) {
        producer.write(out.putString(id));
        return predecessor
                .write(out)
                .putLong(retiredProducerId)
                .putInt(timeoutMs)
                .putByte(state.ordinal())
                .putLong(serial)
                .putLong(startMs)
                .putLong(changedMs);
    }
}
