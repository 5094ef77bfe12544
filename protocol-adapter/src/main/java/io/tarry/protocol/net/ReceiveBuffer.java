package io.tarry.protocol.net;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * Splits one connection's bytes into length-prefixed requests, and keeps them until they are released. Owned by the
 * connection's event loop.
 *
 * <p>A request that arrives in one read stays in the buffer that it was read into. A request that spans reads gets its
 * own buffer, into which the rest of it is read directly. The declared length is not trusted: that buffer is never
 * larger than twice the bytes received, or than a complete request that the connection has already sent.
 */
public final class ReceiveBuffer {
    /** The maximum size of one socket read. */
    static final int MAX_READ_BYTES = 64 * 1024;

    /**
     * If fewer bytes than this are missing from a request, they are read together with whatever follows, which saves a
     * system call.
     */
    private static final int MIN_DIRECT_READ_BYTES = 16 * 1024;
    /**
     * The largest buffer that is allocated from a declared length. This is slightly more than a producer's default
     * maximum request size.
     */
    private static final int MAX_TRUSTED_BYTES = 1280 * 1024;

    private static final int LENGTH_BYTES = Integer.BYTES;
    /**
     * The size of the smallest request header: an API key, a version, a correlation id and the length of a client id.
     */
    private static final int MIN_RAW_REQUEST_BYTES = 10;

    private final ByteBufAllocator allocator;
    private final int maxRawRequestBytes;
    private final ArrayDeque<Chunk> waiting = new ArrayDeque<>();
    private @Nullable ByteBuf partial;
    /** A slice of the free space in {@link #partial}, while the socket is being read into it. */
    private @Nullable ByteBuf lent;

    private int largestRawRequestBytes;
    private long chunkBytes;
    private boolean firstBytesChecked;

    /** The size limit before a login. It is 0 once the client has logged in, or if no login is required. */
    private int maxLoginBytes;

    /**
     * A buffer of complete requests. Any one of them keeps the whole buffer allocated, so the whole buffer is counted.
     */
    private static final class Chunk {
        final ByteBuf buffer;
        /** Positioned at the next request to take. */
        final ByteBuffer rawRequests;
        /** The number of requests taken and not yet released, plus one while the chunk is in the waiting queue. */
        int users = 1;

        Chunk(ByteBuf buffer, int start, int end) {
            this.buffer = buffer;
            rawRequests = buffer.nioBuffer(start, end - start);
        }
    }

    /**
     * The bytes of one request, without the length prefix. They are valid until it is
     * {@linkplain ReceiveBuffer#release(RawRequest) released}.
     */
    public static final class RawRequest {
        private final Chunk chunk;
        private final ByteBuffer bytes;

        private RawRequest(Chunk chunk, ByteBuffer bytes) {
            this.chunk = chunk;
            this.bytes = bytes;
        }

        public ByteBuffer bytes() {
            return bytes;
        }
    }

    public ReceiveBuffer(ByteBufAllocator allocator, int maxRawRequestBytes) {
        this.allocator = allocator;
        this.maxRawRequestBytes = maxRawRequestBytes;
    }

    /**
     * Limits requests to this size until the client has logged in. The minimum size is lifted too, since a bare SASL
     * token has no header. Pass 0 to restore the usual limits.
     */
    public void limitForLogin(int bytes) {
        maxLoginBytes = bytes;
    }

    /**
     * Returns a buffer that lets the next read go directly into the partial request, or null if an ordinary buffer
     * should be used.
     */
    public @Nullable ByteBuf readBuffer() {
        ByteBuf rawRequest = partial;
        if (rawRequest == null || knownEnd(rawRequest) - rawRequest.writerIndex() < MIN_DIRECT_READ_BYTES) {
            return null;
        }
        if (rawRequest.writableBytes() < MAX_READ_BYTES) {
            rawRequest.capacity(grownCapacity(rawRequest));
        }
        lent = rawRequest
                .retainedSlice(rawRequest.writerIndex(), rawRequest.writableBytes())
                .clear();
        return lent;
    }

    /**
     * Forgets a buffer from {@link #readBuffer} that the socket had no bytes for. Called when a series of reads ends.
     */
    public void endReads() {
        lent = null;
    }

    /**
     * Takes ownership of a buffer that was just read, and will release it.
     *
     * @throws BadInputException if a request declares an invalid length. The requests before it can still be taken.
     */
    @SuppressWarnings("ReferenceEquality")
    public void add(ByteBuf read) throws BadInputException {
        try {
            if (read == lent && partial != null) {
                partial.writerIndex(partial.writerIndex() + read.readableBytes());
                read.clear();
                finishIfWhole(partial);
            }
            lent = null;
            while (partial != null && read.isReadable()) {
                extend(partial, read);
            }
            addWholeRawRequests(read);
            if (read.isReadable()) {
                int declaredEnd =
                        read.readableBytes() < LENGTH_BYTES ? 0 : LENGTH_BYTES + read.getInt(read.readerIndex());
                int capacity = declaredEnd <= Math.min(largestRawRequestBytes, MAX_TRUSTED_BYTES) ? declaredEnd : 0;
                partial = allocator
                        .directBuffer(Math.max(capacity, read.readableBytes()))
                        .writeBytes(read);
            }
        } finally {
            read.release();
        }
    }

    private void extend(ByteBuf rawRequest, ByteBuf read) throws BadInputException {
        boolean lengthKnown = rawRequest.writerIndex() >= LENGTH_BYTES;
        int end = knownEnd(rawRequest);
        int received = Math.min(end - rawRequest.writerIndex(), read.readableBytes());
        if (received > rawRequest.writableBytes()) {
            rawRequest.capacity(Math.max(grownCapacity(rawRequest), rawRequest.writerIndex() + received));
        }
        rawRequest.writeBytes(read, received);
        if (lengthKnown) {
            finishIfWhole(rawRequest);
        } else if (rawRequest.writerIndex() == end) {
            check(rawRequest.getInt(0));
        }
    }

    private void finishIfWhole(ByteBuf rawRequest) {
        if (rawRequest.writerIndex() == knownEnd(rawRequest)) {
            partial = null;
            largestRawRequestBytes = Math.max(largestRawRequestBytes, rawRequest.writerIndex());
            enqueue(rawRequest, 0, rawRequest.writerIndex());
        }
    }

    private void addWholeRawRequests(ByteBuf read) throws BadInputException {
        int start = read.readerIndex();
        try {
            while (read.readableBytes() >= LENGTH_BYTES) {
                int length = read.getInt(read.readerIndex());
                check(length);
                if (read.readableBytes() - LENGTH_BYTES < length) {
                    break;
                }
                read.skipBytes(LENGTH_BYTES + length);
            }
        } finally {
            if (read.readerIndex() > start) {
                enqueue(read.retain(), start, read.readerIndex());
            }
        }
    }

    private void check(int length) throws BadInputException {
        if (!firstBytesChecked) {
            ForeignProtocols.refuse(length);
            firstBytesChecked = true;
        }
        if (maxLoginBytes > 0 && length > maxLoginBytes) {
            throw new BadInputException(
                    "it declared a request of %d bytes before logging in, and the limit is %d. If that is a token, raise sasl.server.max.receive.size.",
                    length, maxLoginBytes);
        }
        if (length < (maxLoginBytes > 0 ? 1 : MIN_RAW_REQUEST_BYTES)) {
            throw new BadInputException("it declared a request of %d bytes, so it does not speak Kafka.", length);
        }
        if (length > maxRawRequestBytes) {
            throw new BadInputException(
                    "it declared a request of %d bytes, and the limit is %d. If it is a Kafka client, lower its"
                            + " max.request.size or raise socket.request.max.bytes.",
                    length, maxRawRequestBytes);
        }
    }

    private void enqueue(ByteBuf buffer, int start, int end) {
        waiting.add(new Chunk(buffer, start, end));
        chunkBytes += buffer.capacity();
    }

    private static int knownEnd(ByteBuf rawRequest) {
        return rawRequest.writerIndex() < LENGTH_BYTES ? LENGTH_BYTES : LENGTH_BYTES + rawRequest.getInt(0);
    }

    private static int grownCapacity(ByteBuf rawRequest) {
        return (int) Math.min(knownEnd(rawRequest), 2L * rawRequest.capacity());
    }

    public boolean hasRawRequest() {
        return !waiting.isEmpty();
    }

    /**
     * The API key of the request that {@link #take()} would return, or -1 if that request is too short to have a
     * header.
     */
    public short peekShort() {
        ByteBuffer rawRequests = waiting.element().rawRequests;
        return rawRequests.getInt(rawRequests.position()) < MIN_RAW_REQUEST_BYTES
                ? -1
                : rawRequests.getShort(rawRequests.position() + LENGTH_BYTES);
    }

    /** Returns the next request, which the caller must {@linkplain #release(RawRequest) release}. */
    public RawRequest take() {
        Chunk chunk = waiting.element();
        ByteBuffer rawRequests = chunk.rawRequests;
        int length = rawRequests.getInt();
        var rawRequest = new RawRequest(chunk, rawRequests.slice(rawRequests.position(), length));
        rawRequests.position(rawRequests.position() + length);
        chunk.users++;
        if (!rawRequests.hasRemaining()) {
            release(waiting.remove());
        }
        return rawRequest;
    }

    public void release(RawRequest rawRequest) {
        release(rawRequest.chunk);
    }

    private void release(Chunk chunk) {
        if (--chunk.users == 0) {
            chunkBytes -= chunk.buffer.capacity();
            chunk.buffer.release();
        }
    }

    /** The memory in use, plus any growth of the partial request's buffer that the next read may cause. */
    public long neededBytes() {
        if (partial == null) {
            return chunkBytes;
        }
        return chunkBytes + (partial.writableBytes() < MAX_READ_BYTES ? grownCapacity(partial) : partial.capacity());
    }

    /** Whether only a partial request is buffered, so that memory can be freed only by reading more. */
    public boolean holdsOnlyPartialRawRequest() {
        return partial != null && chunkBytes == 0;
    }

    public void discardPartialRawRequest() {
        if (partial != null) {
            partial.release();
            partial = null;
        }
    }

    public void discardWaitingRawRequests() {
        while (!waiting.isEmpty()) {
            release(waiting.remove());
        }
    }
}
