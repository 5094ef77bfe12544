package io.tarry.protocol.net;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * Cuts one connection's bytes into frames and holds them until they are released. Owned by the connection's event loop.
 *
 * <p>Whole frames stay in the buffer they were read into. A frame that spans reads gets a buffer of its own, into which the
 * rest of it is read directly. Whatever length the frame declares, that buffer is never larger than twice the bytes
 * received, or than a frame that the connection has already sent whole.
 */
public final class Inbox {
    /** The most that one read may bring. */
    static final int MAX_READ_BYTES = 64 * 1024;

    /** A shorter rest is read along with whatever follows it, which saves a system call. */
    private static final int MIN_DIRECT_READ_BYTES = 16 * 1024;
    /** A stock producer's largest request, and a little more. */
    private static final int MAX_TRUSTED_BYTES = 1280 * 1024;

    private static final int LENGTH_BYTES = Integer.BYTES;
    /** An API key, a version, a correlation id and the length of a client id. */
    private static final int MIN_FRAME_BYTES = 10;

    private final ByteBufAllocator allocator;
    private final int maxFrameBytes;
    private final ArrayDeque<Chunk> waiting = new ArrayDeque<>();
    private @Nullable ByteBuf partial;
    /** The free end of {@link #partial}, while the socket is being read into it. */
    private @Nullable ByteBuf lent;

    private int largestFrameBytes;
    private long chunkBytes;
    private boolean greeted;

    /** 0 once the client has logged in, and where it need not. */
    private int maxLoginBytes;

    /** A buffer of whole frames. A single frame pins all of it, so all of it counts as held. */
    private static final class Chunk {
        final ByteBuf buffer;
        /** Positioned at the next frame to take. */
        final ByteBuffer frames;
        /** Frames taken and not released, plus one while the chunk is waiting. */
        int users = 1;

        Chunk(ByteBuf buffer, int start, int end) {
            this.buffer = buffer;
            frames = buffer.nioBuffer(start, end - start);
        }
    }

    /** A frame without its length. Its bytes are valid until it is {@linkplain #release(Frame) released}. */
    public static final class Frame {
        private final Chunk chunk;
        private final ByteBuffer bytes;

        private Frame(Chunk chunk, ByteBuffer bytes) {
            this.chunk = chunk;
            this.bytes = bytes;
        }

        public ByteBuffer bytes() {
            return bytes;
        }
    }

    public Inbox(ByteBufAllocator allocator, int maxFrameBytes) {
        this.allocator = allocator;
        this.maxFrameBytes = maxFrameBytes;
    }

    /** Takes only frames of up to this size, however short, since a SASL token may come bare. 0 ends that. */
    public void limitForLogin(int bytes) {
        maxLoginBytes = bytes;
    }

    /** Returns a buffer for the next read that spares a copy, or null if an ordinary one will do. */
    public @Nullable ByteBuf readBuffer() {
        ByteBuf frame = partial;
        if (frame == null || knownEnd(frame) - frame.writerIndex() < MIN_DIRECT_READ_BYTES) {
            return null;
        }
        if (frame.writableBytes() < MAX_READ_BYTES) {
            frame.capacity(grownCapacity(frame));
        }
        lent = frame.retainedSlice(frame.writerIndex(), frame.writableBytes()).clear();
        return lent;
    }

    /** Forgets the buffer that was lent, because the socket had nothing for it. */
    public void endReads() {
        lent = null;
    }

    /**
     * Takes over, and will release, a buffer that was just read.
     *
     * @throws BadInputException at a length that no request can have; the frames before it can still be taken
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
            addWholeFrames(read);
            if (read.isReadable()) {
                int declaredEnd =
                        read.readableBytes() < LENGTH_BYTES ? 0 : LENGTH_BYTES + read.getInt(read.readerIndex());
                int capacity = declaredEnd <= Math.min(largestFrameBytes, MAX_TRUSTED_BYTES) ? declaredEnd : 0;
                partial = allocator
                        .directBuffer(Math.max(capacity, read.readableBytes()))
                        .writeBytes(read);
            }
        } finally {
            read.release();
        }
    }

    private void extend(ByteBuf frame, ByteBuf read) throws BadInputException {
        boolean lengthKnown = frame.writerIndex() >= LENGTH_BYTES;
        int end = knownEnd(frame);
        int received = Math.min(end - frame.writerIndex(), read.readableBytes());
        if (received > frame.writableBytes()) {
            frame.capacity(Math.max(grownCapacity(frame), frame.writerIndex() + received));
        }
        frame.writeBytes(read, received);
        if (lengthKnown) {
            finishIfWhole(frame);
        } else if (frame.writerIndex() == end) {
            check(frame.getInt(0));
        }
    }

    private void finishIfWhole(ByteBuf frame) {
        if (frame.writerIndex() == knownEnd(frame)) {
            partial = null;
            largestFrameBytes = Math.max(largestFrameBytes, frame.writerIndex());
            enqueue(frame, 0, frame.writerIndex());
        }
    }

    private void addWholeFrames(ByteBuf read) throws BadInputException {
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
        if (!greeted) {
            ForeignGreetings.refuse(length);
            greeted = true;
        }
        if (maxLoginBytes > 0 && length > maxLoginBytes) {
            throw new BadInputException(
                    "it declared a request of %d bytes before logging in, and the limit is %d. If that is a token, raise sasl.server.max.receive.size.",
                    length, maxLoginBytes);
        }
        if (length < (maxLoginBytes > 0 ? 1 : MIN_FRAME_BYTES)) {
            throw new BadInputException("it declared a request of %d bytes, so it does not speak Kafka.", length);
        }
        if (length > maxFrameBytes) {
            throw new BadInputException(
                    "it declared a request of %d bytes, and the limit is %d. If it is a Kafka client, lower its"
                            + " max.request.size or raise socket.request.max.bytes.",
                    length, maxFrameBytes);
        }
    }

    private void enqueue(ByteBuf buffer, int start, int end) {
        waiting.add(new Chunk(buffer, start, end));
        chunkBytes += buffer.capacity();
    }

    private static int knownEnd(ByteBuf frame) {
        return frame.writerIndex() < LENGTH_BYTES ? LENGTH_BYTES : LENGTH_BYTES + frame.getInt(0);
    }

    private static int grownCapacity(ByteBuf frame) {
        return (int) Math.min(knownEnd(frame), 2L * frame.capacity());
    }

    public boolean hasFrame() {
        return !waiting.isEmpty();
    }

    /** The first two bytes of the frame that {@link #take()} would return, or -1 if that is too short for a request. */
    public short peekShort() {
        ByteBuffer frames = waiting.element().frames;
        return frames.getInt(frames.position()) < MIN_FRAME_BYTES
                ? -1
                : frames.getShort(frames.position() + LENGTH_BYTES);
    }

    /** The next frame, which the caller must {@linkplain #release(Frame) release}. */
    public Frame take() {
        Chunk chunk = waiting.element();
        ByteBuffer frames = chunk.frames;
        int length = frames.getInt();
        var frame = new Frame(chunk, frames.slice(frames.position(), length));
        frames.position(frames.position() + length);
        chunk.users++;
        if (!frames.hasRemaining()) {
            release(waiting.remove());
        }
        return frame;
    }

    public void release(Frame frame) {
        release(frame.chunk);
    }

    private void release(Chunk chunk) {
        if (--chunk.users == 0) {
            chunkBytes -= chunk.buffer.capacity();
            chunk.buffer.release();
        }
    }

    /** The memory held now, plus any doubling of the half-received frame that the next read may cause. */
    public long neededBytes() {
        if (partial == null) {
            return chunkBytes;
        }
        return chunkBytes + (partial.writableBytes() < MAX_READ_BYTES ? grownCapacity(partial) : partial.capacity());
    }

    /** Whether nothing is held but a half-received frame, so that only more reading can ever free memory. */
    public boolean holdsOnlyPartialFrame() {
        return partial != null && chunkBytes == 0;
    }

    public void discardPartialFrame() {
        if (partial != null) {
            partial.release();
            partial = null;
        }
    }

    public void discardWaitingFrames() {
        while (!waiting.isEmpty()) {
            release(waiting.remove());
        }
    }
}
