package io.tarry.replication.net;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.tarry.store.codec.Decoder;
import io.tarry.store.monitor.ThrottledLog;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.errors.ApiException;
import org.jspecify.annotations.Nullable;

/** Answers the calls that arrive on one connection. Owned by the connection's event loop. */
// A failed write closes the channel, and nothing can be done about a failed close.
@SuppressWarnings("FutureReturnValueIgnored")
final class RpcServerHandler extends SimpleChannelInboundHandler<RpcMessage> {

    private static final long GREETING_SECONDS = 10;
    private static final long KEEP_ALIVE_NS = TimeUnit.SECONDS.toNanos(1);

    /** Callers number their calls from 1, so they ignore an answer with this id. */
    private static final long NO_CALL = 0;

    private final ClusterNetwork network;
    private final Channel channel;
    private final ThrottledLog failures;
    private final RpcMessage.Reader reader;
    private final CompletableFuture<Boolean> ended = new CompletableFuture<>();
    private @Nullable RpcSession session;
    private long lastSentNs = System.nanoTime();

    RpcServerHandler(ClusterNetwork network, Channel channel, RpcMessage.Reader reader, ThrottledLog failures) {
        this.network = network;
        this.channel = channel;
        this.reader = reader;
        this.failures = failures;
    }

    /** Any thread may call this. */
    void close() {
        channel.close();
    }

    /** Completes when the connection has closed, and its session has been told. Any thread may call this. */
    CompletableFuture<?> ended() {
        return ended;
    }

    @Override
    public void channelActive(ChannelHandlerContext context) {
        context.executor()
                .schedule(
                        () -> {
                            if (session == null) {
                                context.close();
                            }
                        },
                        GREETING_SECONDS,
                        TimeUnit.SECONDS);
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, RpcMessage message) throws IOException {
        if (session != null && message.kind() == RpcKind.FRAME) {
            session.frame(message.body());
            return;
        }
        CompletableFuture<ByteBuffer> answer;
        try {
            answer = answer(message.kind(), message.take());
        } catch (IOException | RuntimeException e) {
            answer = CompletableFuture.failedFuture(e);
        }
        answer.whenCompleteAsync((body, failure) -> send(message.callId(), body, failure), context.executor());
    }

    /** Tells the caller once a second that its bytes are arriving, so that a large frame on a slow link does not time out. */
    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
        if (session != null && System.nanoTime() - lastSentNs > KEEP_ALIVE_NS) {
            send(NO_CALL, ByteBuffer.allocate(0), null);
        }
    }

    private CompletableFuture<ByteBuffer> answer(RpcKind kind, ByteBuffer body) throws IOException {
        if (session != null) {
            return session.answer(kind, body);
        }
        if (kind != RpcKind.HELLO) {
            throw new IOException("a connection must begin with a greeting");
        }
        Greeting greeting = Greeting.read(new Decoder(body));
        session = network.openSession(greeting, this);
        reader.trust();
        return CompletableFuture.completedFuture(greeting.answer());
    }

    private void send(long callId, @Nullable ByteBuffer body, @Nullable Throwable failure) {
        lastSentNs = System.nanoTime();
        if (body != null) {
            RpcMessage.write(channel, RpcKind.ANSWER, callId, body);
        } else {
            Throwable cause = failure instanceof CompletionException ? failure.getCause() : failure;
            // These three kinds are ordinary refusals, or mean that this node is closing. The caller reports them.
            if (!(cause instanceof IOException
                    || cause instanceof ApiException
                    || cause instanceof RejectedExecutionException)) {
                failures.error("A call from {} failed unexpectedly.", channel.remoteAddress(), cause);
            }
            RpcMessage.write(
                    channel,
                    RpcKind.REFUSAL,
                    callId,
                    UTF_8.encode(String.valueOf(requireNonNull(cause).getMessage())));
        }
        channel.flush();
        if (session == null) {
            channel.close();
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        try {
            if (session != null) {
                session.closed();
            }
        } finally {
            ended.complete(true);
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        failures.warn("Closing the connection from {}: {}", context.channel().remoteAddress(), cause.toString());
        context.close();
    }
}
