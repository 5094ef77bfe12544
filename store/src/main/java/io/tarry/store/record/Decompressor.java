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
 * Decompresses the records of a batch. A batch of ordinary size goes into a reused buffer. A larger one is measured
 * first, so that memory is allocated only for data that really exists and is within the limit. One thread at a time may
 * use a decompressor.
 */
public final class Decompressor implements AutoCloseable {
    /**
     * Up to this decompressed size, a batch needs no allocation, and is quick enough to decompress on an event loop.
     */
    public static final int QUICK_BYTES = 2 << 20;

    /** The most heap that a decompressor keeps between batches. */
    static final int MAX_KEPT_BYTES = 2 * QUICK_BYTES;

    private final ReentrantLock largeBatchLock;
    private boolean holdsLargeBatch;
    private final BufferSupplier blocks = BufferSupplier.create();
    private byte[] input = new byte[0];
    private byte[] output = new byte[0];
    private @Nullable ZstdDecompressCtx zstd;

    /**
     * Creates a decompressor. It takes the shared lock before it allocates for a large batch, so that several threads
     * cannot fill the heap together.
     */
    Decompressor(ReentrantLock largeBatchLock) {
        this.largeBatchLock = largeBatchLock;
    }

    /**
     * Returns the records of a producer's batch, or null if they would decompress to more than the limit. The result is
     * valid until the next call.
     *
     * @param batch a buffer that contains exactly one batch
     * @throws InvalidRecordException if the bytes are not valid for the codec, or consumers could not read them
     */
    public @Nullable ByteBuffer records(ByteBuffer batch, int limitBytes) {
        return records(batch, limitBytes, /* strict= */ true);
    }

    /**
     * Returns the records of a batch from the log. The batch was already accepted, so neither the size limit nor the
     * strict checks apply.
     */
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
            // The codecs throw many different exceptions for bad input.
            throw new InvalidRecordException("The batch is not valid " + codec.name + " data: " + e.getMessage(), e);
        }
    }

    private @Nullable ByteBuffer inflate(CompressionType codec, ByteBuffer payload, int limitBytes, boolean strict)
            throws IOException {
        int bytes = codec == CompressionType.ZSTD ? decompressZstd(payload, strict) : stream(codec, payload, output);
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

    /**
     * Decompresses zstd in one call, and returns the size, or -1 if the output buffer is too small. This is several
     * times cheaper than a stream, which sets up a context and a window for each batch.
     */
    private int decompressZstd(ByteBuffer payload, boolean strict) throws IOException {
        if (zstd == null) {
            zstd = new ZstdDecompressCtx();
        }
        try {
            byte[] data = onHeap(payload);
            int bytes = zstd.decompressByteArray(output, 0, output.length, data, 0, payload.limit());
            // If the data is unusual, also check that the streaming reader of Java consumers can read it.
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

    /** Decompresses into the target. Returns the size of the records, or -1 if the target is too small. */
    private int stream(CompressionType codec, ByteBuffer payload, byte[] target) throws IOException {
        try (InputStream in = open(codec, payload)) {
            int bytes = in.readNBytes(target, 0, target.length);
            return bytes < target.length || in.read() < 0 ? bytes : -1;
        }
    }

    /**
     * Returns the decompressed size of the records. If that exceeds the limit, it stops early and returns some larger
     * value.
     */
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

    /**
     * Releases the lock for large batches, if this decompressor has it. The records that it returned must not be in
     * use.
     */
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
