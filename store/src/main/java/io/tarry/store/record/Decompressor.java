package io.tarry.store.record;

import static java.util.Objects.requireNonNull;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdDecompressCtx;
import com.github.luben.zstd.ZstdException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.record.internal.CompressionType;
import org.apache.kafka.common.utils.internals.BufferSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Gives the uncompressed records of a batch. An ordinary batch goes into a buffer that is used again. A larger one is
 * measured first, so memory is taken only for bytes that exist and are within the limit. One thread at a time.
 */
public final class Decompressor implements AutoCloseable {
    /** Records up to this size cost no allocation, and little enough time for an event loop. */
    public static final int QUICK_BYTES = 2 << 20;

    /** The most heap that one keeps between batches. */
    static final int MAX_KEPT_BYTES = 2 * QUICK_BYTES;

    private final ReentrantLock largeBatchLock;
    private boolean holdsLargeBatch;
    private final BufferSupplier blocks = BufferSupplier.create();
    private byte[] input = new byte[0];
    private byte[] output = new byte[0];
    private @Nullable ZstdDecompressCtx zstd;

    /**
     * Whoever holds the lock may have a large batch on the heap. Sharing it keeps many threads from filling the heap
     * together.
     */
    Decompressor(ReentrantLock largeBatchLock) {
        this.largeBatchLock = largeBatchLock;
    }

    /**
     * Returns the records of a producer's batch, valid until the next call, or null if they would inflate to more than
     * the limit.
     *
     * @param batch fills its buffer
     * @throws InvalidRecordException if the bytes are not what the codec writes, or consumers could not read them
     */
    public @Nullable ByteBuffer records(ByteBuffer batch, int limitBytes) {
        return records(batch, limitBytes, /* strict= */ true);
    }

    /** The same for a batch from the log. It was accepted, so no limit and no later rule applies to it. */
    public ByteBuffer storedRecords(ByteBuffer batch) {
        return requireNonNull(records(batch, Integer.MAX_VALUE, /* strict= */ false));
    }

    private @Nullable ByteBuffer records(ByteBuffer batch, int limitBytes, boolean strict) {
        ByteBuffer payload = batch.slice(Batch.HEADER_BYTES, batch.limit() - Batch.HEADER_BYTES);
        CompressionType codec = Batch.codec(batch, 0);
        if (codec == CompressionType.NONE) {
            return payload;
        }
        if (output.length == 0) {
            output = new byte[QUICK_BYTES];
        }
        try {
            ByteBuffer records = codec == CompressionType.SNAPPY
                    ? snappy(payload, limitBytes, strict)
                    : inflate(codec, payload, limitBytes, strict);
            return records == null || records.limit() > limitBytes ? null : records;
        } catch (IOException | RuntimeException e) {
            // The codecs report bad input with every kind of exception.
            throw new InvalidRecordException("The batch is not valid " + codec.name + " data: " + e.getMessage(), e);
        }
    }

    private @Nullable ByteBuffer inflate(CompressionType codec, ByteBuffer payload, int limitBytes, boolean strict)
            throws IOException {
        int bytes = codec == CompressionType.ZSTD ? zstdAtOnce(payload, strict) : stream(codec, payload, output);
        if (bytes >= 0) {
            return ByteBuffer.wrap(output, 0, bytes);
        }
        long measured = limitBytes <= QUICK_BYTES ? Long.MAX_VALUE : measure(codec, payload, limitBytes);
        if (measured > limitBytes) {
            return null;
        }
        var large = allocateLarge((int) measured);
        return ByteBuffer.wrap(large, 0, stream(codec, payload, large));
    }

    /** Several times cheaper than a stream, which sets up a context and a window for each batch. */
    private int zstdAtOnce(ByteBuffer payload, boolean strict) throws IOException {
        if (zstd == null) {
            zstd = new ZstdDecompressCtx();
        }
        try {
            byte[] data = onHeap(payload);
            int bytes = zstd.decompressByteArray(output, 0, output.length, data, 0, payload.limit());
            // Unusual data must also pass the very reader that Java consumers use.
            return strict && !ZstdFrame.isSafeToStream(data, payload.limit(), bytes)
                    ? stream(CompressionType.ZSTD, payload, output)
                    : bytes;
        } catch (ZstdException e) {
            if (e.getErrorCode() == Zstd.errDstSizeTooSmall()) {
                return -1;
            }
            throw e;
        }
    }

    /** Returns the size of the records, or -1 if the target is too small. */
    private int stream(CompressionType codec, ByteBuffer payload, byte[] target) throws IOException {
        try (InputStream in = open(codec, payload)) {
            int bytes = in.readNBytes(target, 0, target.length);
            return bytes < target.length || in.read() < 0 ? bytes : -1;
        }
    }

    /** Returns the size of the records, or anything above the limit if they pass it. */
    private long measure(CompressionType codec, ByteBuffer payload, int limitBytes) throws IOException {
        try (InputStream in = open(codec, payload)) {
            long total = 0;
            for (int bytes = 0; bytes >= 0 && total <= limitBytes; bytes = in.read(output)) {
                total += bytes;
            }
            return total;
        }
    }

    private InputStream open(CompressionType codec, ByteBuffer payload) {
        return Compression.of(codec).build().wrapForInput(payload.duplicate(), Batch.MAGIC, blocks);
    }

    private @Nullable ByteBuffer snappy(ByteBuffer payload, int limitBytes, boolean strict) throws IOException {
        var chunks = new SnappyChunks(onHeap(payload), payload.limit());
        if (strict) {
            chunks.checkHeader();
        }
        long bytes = chunks.declaredBytes();
        if (bytes > limitBytes) {
            return null;
        }
        if (bytes > output.length) {
            chunks.verify();
        }
        byte[] target = bytes > output.length ? allocateLarge((int) bytes) : output;
        return ByteBuffer.wrap(target, 0, chunks.inflateInto(target));
    }

    private byte[] onHeap(ByteBuffer payload) {
        if (payload.limit() > input.length && payload.limit() <= QUICK_BYTES) {
            input = new byte[payload.limit()];
        }
        byte[] copy = payload.limit() <= input.length ? input : allocateLarge(payload.limit());
        payload.get(0, copy, 0, payload.limit());
        return copy;
    }

    private byte[] allocateLarge(int bytes) {
        if (!holdsLargeBatch) {
            largeBatchLock.lock();
            holdsLargeBatch = true;
        }
        return new byte[bytes];
    }

    /** The records that it gave are no longer in use. */
    void endLargeBatch() {
        if (holdsLargeBatch) {
            holdsLargeBatch = false;
            largeBatchLock.unlock();
        }
    }

    @Override
    public void close() {
        blocks.close();
        if (zstd != null) {
            zstd.close();
        }
    }
}
