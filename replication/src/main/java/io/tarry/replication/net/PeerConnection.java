package io.tarry.replication.net;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.EventLoop;
import io.netty.channel.SimpleChannelInboundHandler;
import io.tarry.store.file.MappingLease;
import io.tarry.store.log.format.PlacedFrame;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One connection on which this node calls another. A call never waits for the connection to open. It fails instead, and
 * {@link #ensureConnected} opens the connection in the background. Thread-safe. Futures complete on the connection's
 * event loop.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write closes the channel, which fails every call.
public final class PeerConnection {
    private static final Logger LOG = LoggerFactory.getLogger(PeerConnection.class);

    /**
     * A connection is reopened if a call has waited this long and nothing at all has arrived. TCP's own retries get
     * ever slower, and would delay recovery after a network outage.
     */
    private static final long SILENCE_MS = 5000;

    private final Voter peer;
    private final ClusterNetwork network;
    private final ShardNetwork shard;
    private final ClusterNetwork.Lane lane;
    private final EventLoop loop;
    private final AtomicBoolean inUse = new AtomicBoolean();
    private volatile @Nullable Calls greeted;
    private volatile boolean closed;
    private volatile String problem = "";

    PeerConnection(Voter peer, ClusterNetwork network, ShardNetwork shard, ClusterNetwork.Lane lane, EventLoop loop) {
        this.shard = shard;
        this.lane = lane;
        this.peer = peer;
        this.network = network;
        this.loop = loop;
    }

    public boolean isUp() {
        return greeted != null;
    }

    /** Returns why the last attempt to connect failed, or the empty string. */
    public String problem() {
        return problem;
    }

    /** Returns the connection's event loop, on which its futures complete. It rejects tasks once the node has stopped. */
    public Executor executor() {
        return loop;
    }

    /** Begins to connect, unless it is connected or connecting. */
    public void ensureConnected() {
        if (!closed && inUse.compareAndSet(false, true)) {
            var calls = new Calls();
            network.connect(peer, loop, calls.reader, calls)
                    .thenComposeAsync(channel -> calls.greet(channel), loop)
                    .whenComplete((unused, failure) -> {
                        if (failure != null) {
                            Throwable cause = failure instanceof CompletionException ? failure.getCause() : failure;
                            problem = String.valueOf(requireNonNull(cause).getMessage());
                            calls.end();
                        }
                    });
        }
    }

    /**
     * Makes a call. The future fails with an {@link IOException} if the call is refused, the connection is lost, or the
     * time-out passes.
     */
    public CompletableFuture<ByteBuffer> call(RpcKind kind, ByteBuffer body, long timeoutMs) {
        return call(List.of(), new MappingLease(), kind, body, timeoutMs);
    }

    /** Sends some frames and then makes a call. It closes the lease when the frames have been sent. */
    public CompletableFuture<ByteBuffer> call(
            List<PlacedFrame> frames, MappingLease lease, RpcKind kind, ByteBuffer body, long timeoutMs) {
        var answer = new CompletableFuture<ByteBuffer>();
        Runnable fail = () -> {
            lease.close();
            answer.completeExceptionally(new IOException("node " + peer.id() + " cannot be reached"));
        };
        try {
            loop.execute(() -> {
                Calls calls = greeted;
                if (calls == null || closed) {
                    fail.run();
                } else {
                    frames.forEach(calls::send);
                    calls.send(kind, body, timeoutMs, answer).addListener(sent -> lease.close());
                }
            });
        } catch (RejectedExecutionException stopping) {
            fail.run();
        }
        return answer;
    }

    public void close() {
        closed = true;
        shard.forget(this);
        Calls calls = greeted;
        if (calls != null) {
            calls.end();
        }
    }

    /** Returns when the event loop has done everything that was asked of this connection so far. */
    void awaitIdle() {
        loop.submit(() -> {}).awaitUninterruptibly();
    }

    /** The calls that are open on one channel. Owned by the event loop. */
    private final class Calls extends SimpleChannelInboundHandler<RpcMessage> {
        final RpcMessage.Reader reader = new RpcMessage.Reader();
        private final Map<Long, CompletableFuture<ByteBuffer>> open = new HashMap<>();
        private volatile @Nullable Channel channel;
        private String lastFailure = "the connection was closed";
        private long nextCallId;
        private long lastReceivedNs;

        CompletableFuture<?> greet(Channel connected) {
            channel = connected;
            connected.closeFuture().addListener(done -> {
                greeted = null;
                inUse.set(false);
                List.copyOf(open.values()).forEach(call -> call.completeExceptionally(new IOException(lastFailure)));
            });
            var answer = new CompletableFuture<ByteBuffer>();
            var greeting = new Greeting(peer.id(), shard.identity(), shard.shard());
            send(RpcKind.HELLO, greeting.encode(), SILENCE_MS, answer);
            return answer.thenAccept(bytes -> {
                if (!greeting.isUnderstood(bytes)) {
                    throw new CompletionException(new IOException("it runs a version that has no shards"));
                }
                reader.trust();
                problem = "";
                greeted = this;
                if (closed) {
                    end();
                }
            });
        }

        void end() {
            Channel connected = channel;
            if (connected == null) {
                inUse.set(false);
            } else {
                connected.close();
            }
        }

        void send(PlacedFrame frame) {
            RpcMessage.write(
                    requireNonNull(channel),
                    RpcKind.FRAME,
                    0,
                    ByteBuffer.allocate(Long.BYTES).putLong(0, frame.position()),
                    frame.bytes());
        }

        ChannelFuture send(RpcKind kind, ByteBuffer body, long timeoutMs, CompletableFuture<ByteBuffer> answer) {
            long callId = ++nextCallId;
            open.put(callId, answer);
            answer.whenComplete((result, failure) -> open.remove(callId));
            timeOutAfter(System.nanoTime(), timeoutMs, answer);
            ChannelFuture sent = RpcMessage.write(requireNonNull(channel), kind, callId, body);
            sent.channel().flush();
            return sent;
        }

        /**
         * Fails a call when its time is up. On the log's lane that time counts from the last message of any kind, because a
         * call there may queue behind many megabytes, and a slow link must not be taken for a dead one.
         */
        private void timeOutAfter(long startNs, long timeoutMs, CompletableFuture<ByteBuffer> answer) {
            Runnable expire = () -> {
                boolean isAlive = lastReceivedNs - startNs > 0;
                if (isAlive && lane == ClusterNetwork.Lane.LOG) {
                    timeOutAfter(lastReceivedNs, timeoutMs, answer);
                    return;
                }
                answer.completeExceptionally(
                        new IOException("node " + peer.id() + " has not answered in " + timeoutMs + " ms"));
                if (!isAlive && timeoutMs >= SILENCE_MS) {
                    end();
                }
            };
            long leftNs = TimeUnit.MILLISECONDS.toNanos(timeoutMs) - (System.nanoTime() - startNs);
            Future<?> timer = loop.schedule(expire, leftNs, TimeUnit.NANOSECONDS);
            answer.whenComplete((result, failure) -> timer.cancel(false));
        }

        @Override
        protected void channelRead0(ChannelHandlerContext context, RpcMessage message) {
            lastReceivedNs = System.nanoTime();
            ByteBuffer body = message.take();
            CompletableFuture<ByteBuffer> call = open.get(message.callId());
            if (call != null && message.kind() == RpcKind.ANSWER) {
                call.complete(body);
            } else if (call != null) {
                call.completeExceptionally(new IOException(UTF_8.decode(body).toString()));
            }
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            if (!(cause instanceof IOException)) {
                LOG.warn("Closing the connection to node {} after a failure.", peer.id(), cause);
            }
            // If the node stays unreachable, Peer logs that with this reason.
            lastFailure = String.valueOf(cause.getMessage());
            context.close();
        }
    }
}
