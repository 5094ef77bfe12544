package io.tarry.store.record;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdDecompressCtx;
import com.github.luben.zstd.ZstdException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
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

    private final BufferSupplier blocks = BufferSupplier.create();
    private byte[] input = new byte[0];
    private byte[] output = new byte[0];
    private @Nullable ZstdDecompressCtx zstd;

    /**
     * Returns the records, valid until the next call, or null if they would inflate to more than the limit.
     *
     * @param batch fills its buffer
     * @throws InvalidRecordException if the bytes are not what the codec writes
     */
    public @Nullable ByteBuffer records(ByteBuffer batch, int limitBytes) {
        ByteBuffer payload = batch.slice(Batch.HEADER_BYTES, batch.limit() - Batch.HEADER_BYTES);
        CompressionType codec = Batch.codec(batch, 0);
        if (codec == CompressionType.NONE) {
            return payload;
        }
        if (output.length == 0) {
            output = new byte[QUICK_BYTES];
        }
        try {
            ByteBuffer records =
                    codec == CompressionType.SNAPPY ? snappy(payload, limitBytes) : inflate(codec, payload, limitBytes);
            return records == null || records.limit() > limitBytes ? null : records;
        } catch (IOException | RuntimeException e) {
            // The codecs report bad input with every kind of exception.
            throw new InvalidRecordException("The batch is not valid " + codec.name + " data: " + e.getMessage(), e);
        }
    }

    private @Nullable ByteBuffer inflate(CompressionType codec, ByteBuffer payload, int limitBytes) throws IOException {
        int bytes = codec == CompressionType.ZSTD ? zstdAtOnce(payload) : stream(codec, payload, output);
        if (bytes >= 0) {
            return ByteBuffer.wrap(output, 0, bytes);
        }
        long measured = limitBytes <= QUICK_BYTES ? Long.MAX_VALUE : measure(codec, payload, limitBytes);
        if (measured > limitBytes) {
            return null;
        }
        var large = new byte[(int) measured];
        return ByteBuffer.wrap(large, 0, stream(codec, payload, large));
    }

    /** Several times cheaper than a stream, which sets up a context and a window for each batch. */
    private int zstdAtOnce(ByteBuffer payload) {
        if (zstd == null) {
            zstd = new ZstdDecompressCtx();
        }
        try {
            return zstd.decompressByteArray(output, 0, output.length, onHeap(payload), 0, payload.limit());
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

    private @Nullable ByteBuffer snappy(ByteBuffer payload, int limitBytes) throws IOException {
        var chunks = new SnappyChunks(onHeap(payload), payload.limit());
        long bytes = chunks.declaredBytes();
        if (bytes > limitBytes) {
            return null;
        }
        if (bytes > output.length) {
            chunks.verify();
        }
        byte[] target = bytes > output.length ? new byte[(int) bytes] : output;
        return ByteBuffer.wrap(target, 0, chunks.inflateInto(target));
    }

    private byte[] onHeap(ByteBuffer payload) {
        byte[] copy = payload.limit() <= input.length ? input : new byte[payload.limit()];
        if (copy.length <= QUICK_BYTES) {
            input = copy;
        }
        payload.get(0, copy, 0, payload.limit());
        return copy;
    }

    @Override
    public void close() {
        blocks.close();
        if (zstd != null) {
            zstd.close();
        }
    }
}
