package io.tarry.protocol.net;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelOutboundBuffer;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;

/**
 * Streams one connection's outgoing bytes to its socket. Owned by the connection's event loop.
 *
 * <p>Large direct buffers are passed to the kernel without copying. Consecutive small parts are copied into one pooled
 * buffer, but only as fast as the socket accepts them. So however large a response is, at most {@link #BACKLOG_BYTES}
 * plus one buffer are copied at a time.
 */
// A failed write closes the channel, and the connection handles the close.
@SuppressWarnings("FutureReturnValueIgnored")
public final class SendBuffer {
    /** With this much unsent, the connection counts as backed up. */
    static final int BACKLOG_BYTES = 256 * 1024;

    /** Below this size, copying costs less than the objects and the I/O vector entry that a zero-copy write needs. */
    private static final int MIN_IN_PLACE_BYTES = 4 * 1024;
    /** Larger parts are sent in pieces, so that a slow reader's progress is visible to the {@link IdleDetector}. */
    private static final int MAX_IN_PLACE_BYTES = 1024 * 1024;

    private static final int MAX_GATHERED_BYTES = 64 * 1024;

    /** The approximate heap overhead of a part, excluding its bytes. */
    private static final int PART_HEAP_BYTES = 80;

    private final Channel channel;
    private final ArrayDeque<ByteBuffer> parts = new ArrayDeque<>();
    private final ArrayDeque<Mark> marks = new ArrayDeque<>();
    /** How much of the first part has gone to the channel. The parts' own positions are left alone. */
    private int firstPartSentBytes;

    private long addedBytes;
    private long sentBytes;
    private long partsHeapBytes;

    /** An upper bound on the bytes that have been copied into pooled buffers and not yet sent. */
    private long gatheredBytes;

    private record Mark(long atByte, Runnable action) {}

    public SendBuffer(Channel channel) {
        this.channel = channel;
    }

    /** Queues the remaining bytes of {@code part}, which must stay readable until they are {@link #whenSent sent}. */
    public void add(ByteBuffer part) {
        if (part.hasRemaining()) {
            parts.add(part);
            addedBytes += part.remaining();
            partsHeapBytes += heapBytesOf(part);
        }
    }

    /** Runs {@code action} when everything added so far has been written or dropped. */
    public void whenSent(Runnable action) {
        marks.add(new Mark(addedBytes, action));
    }

    /** Whether the peer must read before more is added. */
    public boolean isBackedUp() {
        return addedBytes - sentBytes >= BACKLOG_BYTES || (!channel.isWritable() && channel.isOpen());
    }

    /** The approximate memory that the unsent data takes. Slices of the mapped log count only their object overhead. */
    public long memoryBytes() {
        if (gatheredBytes > 0) {
            ChannelOutboundBuffer unsent = channel.unsafe().outboundBuffer();
            gatheredBytes = unsent == null ? 0 : Math.min(gatheredBytes, unsent.totalPendingWriteBytes());
        }
        return partsHeapBytes + gatheredBytes;
    }

    private static long heapBytesOf(ByteBuffer part) {
        return PART_HEAP_BYTES + (part.isDirect() ? 0L : part.remaining());
    }

    /**
     * Writes what the channel has room for, with one flush. Call it again when the channel becomes writable or closes.
     *
     * @return the number of bytes handed to the channel
     */
    public long flush() {
        if (!channel.isOpen()) {
            dropAll();
            return 0;
        }
        if (parts.isEmpty() && marks.isEmpty()) {
            return 0;
        }
        long sentBefore = sentBytes;
        while (!parts.isEmpty() && channel.isWritable()) {
            channel.write(goesInPlace(parts.element()) ? wrapFirstPart() : gatherSmallParts(), channel.voidPromise());
        }
        while (!marks.isEmpty() && marks.element().atByte() <= sentBytes) {
            Runnable action = marks.remove().action();
            channel.write(Unpooled.EMPTY_BUFFER).addListener(written -> action.run());
        }
        channel.flush();
        return sentBytes - sentBefore;
    }

    private static boolean goesInPlace(ByteBuffer part) {
        return part.remaining() >= MIN_IN_PLACE_BYTES && part.isDirect();
    }

    private ByteBuf wrapFirstPart() {
        ByteBuffer part = parts.element();
        int size = Math.min(part.remaining() - firstPartSentBytes, MAX_IN_PLACE_BYTES);
        ByteBuf piece = Unpooled.wrappedBuffer(part.slice(part.position() + firstPartSentBytes, size));
        consume(part, size);
        return piece;
    }

    private ByteBuf gatherSmallParts() {
        int size = smallPartsBytes();
        ByteBuf gathered = channel.alloc().directBuffer(size);
        ByteBuffer target = gathered.nioBuffer(0, size);
        for (int at = 0; at < size; ) {
            ByteBuffer part = parts.element();
            int length = Math.min(part.remaining() - firstPartSentBytes, size - at);
            target.put(at, part, part.position() + firstPartSentBytes, length);
            consume(part, length);
            at += length;
        }
        gatheredBytes += size;
        return gathered.writerIndex(size);
    }

    private int smallPartsBytes() {
        long size = -firstPartSentBytes;
        for (ByteBuffer part : parts) {
            if (size >= MAX_GATHERED_BYTES || goesInPlace(part)) {
                break;
            }
            size += part.remaining();
        }
        return (int) Math.min(size, MAX_GATHERED_BYTES);
    }

    private void consume(ByteBuffer firstPart, int length) {
        sentBytes += length;
        firstPartSentBytes += length;
        if (firstPartSentBytes == firstPart.remaining()) {
            partsHeapBytes -= heapBytesOf(parts.remove());
            firstPartSentBytes = 0;
        }
    }

    private void dropAll() {
        parts.clear();
        partsHeapBytes = 0;
        firstPartSentBytes = 0;
        sentBytes = addedBytes;
        while (!marks.isEmpty()) {
            marks.remove().action().run();
        }
    }
}
