package io.tarry.replication.net;

import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;

/** The answering end of one connection. Its methods are called on an event loop, in the order of the messages. */
public interface RpcSession {
    /** Answers one call. If this throws or the future fails, the caller receives a refusal with the message. */
    CompletableFuture<ByteBuffer> answer(RpcKind kind, ByteBuffer body) throws IOException;

    /** Receives the body of a {@link RpcKind#FRAME} message. The session must release it. */
    default void frame(ByteBuf body) throws IOException {
        body.release();
        throw new IOException("it sent a frame to a node that has no log");
    }

    default void closed() {}
}
