package io.tarry.replication.net;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.ByteToMessageDecoder;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;

/**
 * One message between two nodes. Its receiver must release its body.
 *
 * <pre>
 * 0        4      5        13
 * | length | kind | callId | body ...
 * </pre>
 *
 * The length is the body's. An answer has the id of its call.
 */
record RpcMessage(RpcKind kind, long callId, ByteBuf body) {
    private static final int KIND_AT = 4;
    private static final int CALL_ID_AT = 5;
    private static final int HEADER_BYTES = 13;
    private static final List<RpcKind> KINDS = List.of(RpcKind.values());

    /** Queues a message whose body consists of these parts. They must stay valid until they have been sent. */
    static ChannelFuture write(Channel channel, RpcKind kind, long callId, ByteBuffer... parts) {
        int bodyBytes = Arrays.stream(parts).mapToInt(ByteBuffer::remaining).sum();
        ByteBuf next = channel.alloc()
                .directBuffer(HEADER_BYTES)
                .writeInt(bodyBytes)
                .writeByte(KINDS.indexOf(kind))
                .writeLong(callId);
        // Write the parts one by one. Netty would copy a mapped frame if it shared a composite buffer with bytes on the
        // heap.
        for (ByteBuffer part : parts) {
            var unused = channel.write(next, channel.voidPromise());
            next = Unpooled.wrappedBuffer(part);
        }
        return channel.write(next);
    }

    /** Copies the body to the heap, and releases Netty's buffer. */
    ByteBuffer take() {
        try {
            return ByteBuffer.wrap(ByteBufUtil.getBytes(body));
        } finally {
            body.release();
        }
    }

    /**
     * Splits a connection's bytes into messages. Until the other side has identified itself, only small messages are
     * accepted.
     */
    static final class Reader extends ByteToMessageDecoder {
        private static final int MAX_GREETING_BYTES = 4096;

        /** A frame is never larger than a segment, and a segment is never larger than this. */
        private static final int MAX_BYTES = Integer.MAX_VALUE - 1024;

        private int maxBytes = MAX_GREETING_BYTES;

        void trust() {
            maxBytes = MAX_BYTES;
        }

        @Override
        protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out) throws IOException {
            if (in.readableBytes() < HEADER_BYTES) {
                return;
            }
            int at = in.readerIndex();
            int length = in.getInt(at);
            int kind = in.getUnsignedByte(at + KIND_AT);
            if (length < 0 || length > maxBytes || kind >= KINDS.size()) {
                in.skipBytes(in.readableBytes());
                throw new IOException(
                        "it is not the cluster port of a Tarry, or only one of the two has cluster.ssl settings");
            }
            if (in.readableBytes() - HEADER_BYTES >= length) {
                long callId = in.getLong(at + CALL_ID_AT);
                out.add(new RpcMessage(
                        KINDS.get(kind), callId, in.skipBytes(HEADER_BYTES).readRetainedSlice(length)));
            }
        }
    }
}
