package io.tarry.protocol.connection;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoop;
import io.netty.channel.socket.SocketChannel;
import io.netty.handler.ssl.NotSslRecordException;
import io.netty.util.NetUtil;
import io.tarry.protocol.listener.Listener;
import io.tarry.protocol.listener.TransportConfig;
import io.tarry.protocol.login.LoginSession;
import io.tarry.protocol.net.BadInputException;
import io.tarry.protocol.net.ConnectionMemory;
import io.tarry.protocol.net.IdleDetector;
import io.tarry.protocol.net.ReadBuffers;
import io.tarry.protocol.net.ReceiveBuffer;
import io.tarry.protocol.net.RequestBudget;
import io.tarry.protocol.net.SendBuffer;
import io.tarry.store.memory.HeapLimits;
import java.io.IOException;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Connects one socket to its {@link RequestPipeline}, and decides when to read, write and close. Owned by its event
 * loop; other threads may call only {@link #open}, {@link #drain}, {@link #abort}, {@link #finished} and {@link #wake}.
 *
 * <p>Every event leads to {@link #advance()}, which does all the work that has become possible. A connection outlives
 * its socket until the requests that it received have been handled.
 */
@SuppressWarnings("FutureReturnValueIgnored") // The channel's close future reports every close, whatever caused it.
public final class ClientConnection extends ChannelInboundHandlerAdapter {
    private static final Logger LOG = LoggerFactory.getLogger(ClientConnection.class);

    /**
     * The most bytes that can still arrive after reading has been turned off: one socket read, plus what TLS has
     * buffered.
     */
    private static final int MAX_UNBUDGETED_BYTES = 96 * 1024;

    private final SocketChannel channel;
    private final EventLoop loop;
    private final ConnectionContext server;
    private final ConnectionState client;
    private final ReceiveBuffer receiveBuffer;
    private final SendBuffer sendBuffer;
    private final RequestPipeline pipeline;
    private final RequestBudget.Account account;
    private final ConnectionMemory.Account memory;
    private final IdleDetector idleDetector;
    private final CompletableFuture<Void> finished = new CompletableFuture<>();
    private final AtomicBoolean awake = new AtomicBoolean();
    private final Runnable onWake = this::onWake;
    private @Nullable Future<?> idleDetectorTimer;
    private @Nullable Future<?> loginTimer;

    private boolean withinBudget = true;
    private long unbudgetedBytes;
    private boolean closing;

    public ClientConnection(
            SocketChannel channel,
            EventLoop loop,
            Listener advertised,
            LoginSession session,
            ConnectionContext server) {
        this.channel = channel;
        this.loop = loop;
        this.server = server;
        client = new ConnectionState(
                Objects.requireNonNull(channel.remoteAddress()),
                reachable(advertised, channel),
                session,
                loop,
                this::wake);
        receiveBuffer = new ReceiveBuffer(channel.alloc(), server.config().maxRequestBytes());
        receiveBuffer.limitForLogin(session.maxLoginBytes());
        sendBuffer = new SendBuffer(channel);
        memory = server.memory().open(() -> onLoop(this::closeForMemory));
        pipeline = new RequestPipeline(server, client, receiveBuffer, sendBuffer, memory);
        account = server.budget().open(client.wake);
        idleDetector =
                new IdleDetector(server.config().maxIdleMs(), server.config().maxStallMs());
    }

    /**
     * Replaces a wildcard host, which clients cannot connect to, with the local address that this client has just
     * reached.
     */
    private static Listener reachable(Listener advertised, SocketChannel channel) {
        if (!advertised.isWildcard()) {
            return advertised;
        }
        String host = NetUtil.toAddressString(channel.localAddress().getAddress());
        return new Listener(advertised.name(), host, advertised.port());
    }

    public void open() {
        // Read directly into request buffers only without TLS. With TLS, the socket's bytes must be decrypted first.
        if (channel.pipeline().first() == null) {
            channel.config().setRecvByteBufAllocator(new ReadBuffers(receiveBuffer));
        }
        channel.pipeline().addLast(this);
        channel.closeFuture().addListener(closed -> {
            // Free the memory immediately. When a peer hangs up, epoll drains its socket regardless of the budget, and
            // many peers can hang up in one pass of the event loop.
            receiveBuffer.discardPartialRawRequest();
            wake();
        });
        loop.register(channel);
    }

    /** Completes when the socket is closed and every request has finished. */
    public CompletableFuture<Void> finished() {
        return finished;
    }

    /** Stops reading, and closes once the requests already received are answered. */
    public void drain() {
        loop.execute(() -> {
            pipeline.endInput();
            advance();
        });
    }

    /** Closes without waiting for any handler. When this returns, no more requests will start. */
    public void abort() {
        loop.submit(() -> {
                    channel.close();
                    pipeline.abandon();
                    advance();
                })
                .awaitUninterruptibly();
    }

    /**
     * Schedules {@link #advance()}. Wake-ups are coalesced, so any number of futures that complete before the event
     * loop runs it cost one task and one write.
     */
    private void wake() {
        if (!awake.get() && awake.compareAndSet(false, true)) {
            onLoop(onWake);
        }
    }

    /**
     * Runs a task on the event loop, or drops it if the loop is shutting down. A request can complete after its server
     * has closed, when its response is not needed.
     */
    private void onLoop(Runnable task) {
        try {
            loop.execute(task);
        } catch (RejectedExecutionException e) {
            if (!loop.isShuttingDown()) {
                throw e;
            }
        }
    }

    private void closeForMemory() {
        if (channel.isOpen()) {
            server.faults()
                    .closing(
                            client.address,
                            new BadInputException(
                                    "its unanswered requests or unread answers hold memory that other clients need. If it is merely slow, %s.",
                                    HeapLimits.RAISE_HEAP));
            channel.close();
            advance();
        }
    }

    private void onWake() {
        // Clear the flag first, so that a future that completes during advance() schedules another pass.
        awake.set(false);
        advance();
    }

    @Override
    public void channelActive(ChannelHandlerContext context) {
        long periodMs = idleDetector.periodMs();
        idleDetectorTimer = loop.scheduleWithFixedDelay(this::checkHealth, periodMs, periodMs, MILLISECONDS);
        if (!client.session.isEstablished()) {
            loginTimer = loop.schedule(this::closeUnlessLoggedIn, client.session.maxLoginMs(), MILLISECONDS);
        }
    }

    private void closeUnlessLoggedIn() {
        if (!client.session.isEstablished() && channel.isOpen()) {
            server.faults()
                    .closing(
                            client.address,
                            new BadInputException(
                                    "it did not log in within %d ms. If its network is that slow, raise connections.max.unauthenticated.ms.",
                                    client.session.maxLoginMs()));
            channel.close();
        }
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        var read = (ByteBuf) message;
        if (pipeline.hasInputEnded()) {
            read.release();
            return;
        }
        idleDetector.moved(read.readableBytes());
        server.traffic().received.add(read.readableBytes());
        if (loginTimer != null && client.session.isEstablished()) {
            loginTimer.cancel(false);
            loginTimer = null;
            receiveBuffer.limitForLogin(0);
        }
        try {
            checkWithinBudget(read);
            receiveBuffer.add(read);
        } catch (BadInputException e) {
            server.faults().closing(client.address, e);
            pipeline.endInput();
        }
        dispatch();
        regulateReading();
    }

    /**
     * Throws if too many bytes arrive while the connection is over its budget, and releases the buffer in that case.
     * This happens when the peer hangs up, because epoll then drains the socket even though reading is turned off.
     */
    private void checkWithinBudget(ByteBuf read) throws BadInputException {
        unbudgetedBytes = withinBudget ? 0 : unbudgetedBytes + read.readableBytes();
        if (unbudgetedBytes > MAX_UNBUDGETED_BYTES) {
            read.release();
            throw new BadInputException(
                    "it hung up on requests for which there was no memory, so they are dropped. To keep more, raise %s.",
                    TransportConfig.MAX_QUEUED_BYTES);
        }
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
        receiveBuffer.endReads();
        wake(); // This writes the responses after the event loop has read its other sockets.
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        if (channel.isWritable()) {
            wake();
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        closeAfter(cause);
    }

    private void closeAfter(Throwable cause) {
        if (cause.getCause() instanceof SSLException refusal) {
            // Do not log Netty's message for a plaintext client. It has all the bytes received, which may include a
            // password.
            String reason = refusal instanceof NotSslRecordException ? "it does not speak TLS" : refusal.getMessage();
            server.faults()
                    .closing(
                            client.address,
                            new BadInputException(
                                    "TLS failed (%s). Check its security.protocol, its trust store and its certificate.",
                                    ClientFaultLog.printable(String.valueOf(reason))));
        } else if (cause instanceof IOException lost) {
            server.faults().lost(client.address, lost);
        } else {
            LOG.error("Closing the connection from {} after an unexpected failure.", client.address, cause);
        }
        channel.close();
    }

    private void advance() {
        try {
            if (!channel.isOpen()) {
                pipeline.endInput();
                pipeline.dropResponses();
            }
            dispatch();

            write();
            regulateReading();
            if (!channel.isOpen()) {
                finishIfDone();
            }
        } catch (RuntimeException | OutOfMemoryError e) {
            // This includes running out of direct memory, some of which is freed by closing this connection.
            closeAfter(e);
        }
    }

    private void dispatch() {
        if (pipeline.advance()) {

            idleDetector.startedRequest();
        }
    }

    private void write() {
        if (!closing && pipeline.hasSentLastAnswer()) {
            closing = true;
            sendBuffer.whenSent(channel::close);
        }
        boolean wasBackedUp = sendBuffer.isBackedUp();
        long sentBytes = sendBuffer.flush();
        idleDetector.moved(sentBytes);
        server.traffic().sent.add(sentBytes);
        if (!memory.setAnswerBytes(sendBuffer.memoryBytes())) {
            closeForMemory();
        }
        if (wasBackedUp && !sendBuffer.isBackedUp()) {
            wake();
        }
    }

    /**
     * Turns reading on or off. Reading continues for a few bytes past a request that has to wait, so that a disconnect
     * is still noticed.
     */
    private void regulateReading() {
        long neededBytes = receiveBuffer.neededBytes();
        withinBudget = account.resize(neededBytes, receiveBuffer.holdsOnlyPartialRawRequest());
        boolean backlogged = receiveBuffer.hasRawRequest() && neededBytes >= RequestBudget.ALLOWANCE_BYTES;
        boolean read = withinBudget && !backlogged && !pipeline.hasInputEnded();
        if (read != channel.config().isAutoRead() && channel.isOpen()) {
            channel.config().setAutoRead(read);
        }
    }

    private void checkHealth() {
        // The value can only have shrunk, so this cannot fail.
        var unused = memory.setAnswerBytes(sendBuffer.memoryBytes());
        if (client.isPaused() || client.awaitsEvent() || pipeline.awaitsMemory()) {
            return;
        }
        IdleDetector.Status status = idleDetector.check(account.isCharged());
        if (status == IdleDetector.Status.STALLED && channel.isOpen()) {
            var fault = new BadInputException(
                    "it held request memory for %d ms with next to no progress. If its network is that slow, raise %s.",
                    server.config().maxStallMs(), TransportConfig.MAX_STALL_MS);
            server.faults().closing(client.address, fault);
        }
        if (status != IdleDetector.Status.HEALTHY) {
            channel.close();
        }
    }

    private void finishIfDone() {
        if (pipeline.isDone()) {
            // Drop any parts that are still queued, since the socket may have closed during this pass.
            sendBuffer.flush();
            if (idleDetectorTimer != null) {
                idleDetectorTimer.cancel(false);
            }
            if (loginTimer != null) {
                loginTimer.cancel(false);
            }
            account.close();
            var unused = memory.setAnswerBytes(0);
            client.closed.complete(client);
            finished.complete(null);
        }
    }
}
