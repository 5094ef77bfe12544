package io.tarry.protocol.codec;

import io.tarry.protocol.net.BadInputException;
import io.tarry.store.memory.HeapLimits;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.Readable;

/**
 * Supplies the input of Kafka's generated decoders, and stops them when a request exceeds its budget of fields or time.
 *
 * <p>Those decoders trust their input: a byte on the wire can become tens of bytes of heap, and their keyed collections
 * take quadratic time on colliding keys. Every element reads at least one field, so counting fields bounds the heap,
 * and gives regular opportunities to check the clock.
 */
public final class BudgetedReader extends ByteBufferAccessor {
    /** Ordinary requests have fewer fields than this, so they never read the clock. */
    private static final int FIELDS_PER_CLOCK_CHECK = 256;
    /**
     * The approximate heap of one decoded field. Copied byte arrays count as one more field for each this many bytes.
     */
    static final int BYTES_PER_FIELD = 64;

    private final Budget budget;
    private final boolean lendsBytes;
    private int fields;
    private int nextCheckAtFields = FIELDS_PER_CLOCK_CHECK;
    private boolean timing;
    private long deadlineNs;

    /** The limits on decoding one request. For scale, a partition takes four to ten fields. */
    public record Budget(int maxFields, long maxMs) {
        /** Allows too few fields for key collisions to be costly, so no {@link CollisionCheck} is needed. */
        static final Budget SMALL = new Budget(511, 10);

        public static final Budget EVENT_LOOP = new Budget(65_536, 10);

        private static final int MAX_WORKER_FIELDS = 2_000_000;

        /**
         * The budget on the worker thread. It keeps one request within the memory limit of all connections together.
         */
        public static Budget ofWorker(HeapLimits heap) {
            return new Budget(
                    (int) Math.min(
                            Math.max(heap.connectionBytes() / BYTES_PER_FIELD, EVENT_LOOP.maxFields),
                            MAX_WORKER_FIELDS),
                    5000);
        }

        public BadInputException refusal(ApiKeys api) {
            return new BadInputException(
                    "its %s request has over %d fields or takes over %d ms to decode. Split it into smaller ones%s.",
                    api.name, maxFields, maxMs, maxFields < MAX_WORKER_FIELDS ? ", or " + HeapLimits.RAISE_HEAP : "");
        }
    }

    public static final class OverBudgetException extends RuntimeException {
        OverBudgetException() {
            super(null, null, false, false);
        }
    }

    /**
     * With {@code lendsBytes}, records and other buffer fields are slices of {@code rawRequest}. Otherwise they are
     * copies.
     */
    BudgetedReader(ByteBuffer rawRequest, Budget budget, boolean lendsBytes) {
        super(rawRequest);
        this.budget = budget;
        this.lendsBytes = lendsBytes;
    }

    int fields() {
        return fields;
    }

    void charge(int count) {
        fields += count;
        if (fields >= nextCheckAtFields) {
            check();
        }
    }

    private void check() {
        long nowNs = System.nanoTime();
        if (!timing) {
            timing = true;
            deadlineNs = nowNs + TimeUnit.MILLISECONDS.toNanos(budget.maxMs);
        }
        if (fields > budget.maxFields || nowNs - deadlineNs > 0) {
            throw new OverBudgetException();
        }
        nextCheckAtFields = fields + FIELDS_PER_CLOCK_CHECK;
    }

    private void requireRemaining(int length) {
        if (length < 0 || length > remaining()) {
            throw new BufferUnderflowException();
        }
    }

    @Override
    public byte[] readArray(int length) {
        requireRemaining(length);
        charge(1 + length / BYTES_PER_FIELD);
        return super.readArray(length);
    }

    @Override
    public ByteBuffer readByteBuffer(int length) {
        if (!lendsBytes) {
            return ByteBuffer.wrap(readArray(length));
        }
        requireRemaining(length);
        charge(1);
        ByteBuffer rawRequest = buffer();
        ByteBuffer slice = rawRequest.slice(rawRequest.position(), length);
        rawRequest.position(rawRequest.position() + length);
        return slice;
    }

    @Override
    public Readable slice() {
        throw new UnsupportedOperationException("A slice would escape the budget.");
    }

    @Override
    public byte readByte() {
        charge(1);
        return super.readByte();
    }

    @Override
    public short readShort() {
        charge(1);
        return super.readShort();
    }

    @Override
    public int readInt() {
        charge(1);
        return super.readInt();
    }

    @Override
    public long readLong() {
        charge(1);
        return super.readLong();
    }

    @Override
    public double readDouble() {
        charge(1);
        return super.readDouble();
    }

    @Override
    public int readUnsignedVarint() {
        charge(1);
        return super.readUnsignedVarint();
    }

    @Override
    public int readVarint() {
        charge(1);
        return super.readVarint();
    }

    @Override
    public long readVarlong() {
        charge(1);
        return super.readVarlong();
    }
}
