package io.tarry.replication.raft;

import com.alipay.sofa.jraft.entity.LogId;
import io.netty.buffer.ByteBuf;
import io.tarry.replication.net.RpcKind;
import io.tarry.store.log.format.PlacedFrame;
import io.tarry.store.replica.Replica;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;

/** The frames that came with one request from the leader, still in the network's buffers. Thread-safe. */
final class ReceivedFrames {
    private final List<ByteBuf> buffers = new ArrayList<>();
    private final Map<LogId, PlacedFrame> frames = new HashMap<>();

    /** Read without the lock, which {@link #appendTo} holds while it waits for the disk. */
    private final AtomicLong bytes = new AtomicLong();

    /** Takes ownership of the body of a {@link RpcKind#FRAME} message. */
    synchronized void add(ByteBuf body) throws IOException {
        buffers.add(body);
        var frame = new PlacedFrame(body.readLong(), body.nioBuffer().slice());
        if (!frame.isIntact()) {
            throw new IOException(
                    "a frame was damaged on its way, or on the disk of a leader that does not check what it sends");
        }
        frames.put(new LogId(frame.index(), frame.term()), frame);
        bytes.addAndGet(frame.bytes().limit());
    }

    long bytes() {
        return bytes.get();
    }

    synchronized boolean has(LogId id) {
        return frames.containsKey(id);
    }

    /** Appends the frame with this index and term if it is here, and returns whether it was. */
    synchronized boolean appendTo(Replica replica, LogId id) throws IOException {
        PlacedFrame frame = frames.get(id);
        if (frame != null) {
            replica.append(frame);
        }
        return frame != null;
    }

    synchronized void release() {
        frames.clear();
        buffers.forEach(ByteBuf::release);
        buffers.clear();
    }
}
