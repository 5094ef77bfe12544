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
 * @param producer who holds the id
 * @param predecessor what the holder was before its last new epoch, if it may have missed that answer and ask again
 * @param retiredProducerId the id's producer id before this one, or -1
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

    /** There are no states in between, because an outcome is atomic. The order is part of the format. */
    public enum State {
        EMPTY("Empty"),
        ONGOING("Ongoing"),
        COMMITTED("CompleteCommit"),
        ABORTED("CompleteAbort"),
        /** Only ever in an entry, which removes the id. */
        EXPIRED("Dead");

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

    /** A producer that begins has learnt its epoch, so requests in the one before are no longer retries. */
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
