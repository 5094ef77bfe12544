package io.tarry.replication.net;

import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;

/** The answering end of one connection. Its methods are called on an event loop, in the order of the messages. */
public interface RpcSession {
    /** The call is refused if this throws, or the future fails. */
    CompletableFuture<ByteBuffer> answer(RpcKind kind, ByteBuffer body) throws IOException;

    /** Takes over, and will release, the body of a {@link RpcKind#FRAME}. */
    default void frame(ByteBuf body) throws IOException {
        body.release();
        throw new IOException("it sent a frame to a node that has no log");
    }

    default void closed() {}
}
