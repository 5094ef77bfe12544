package io.tarry.protocol;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoop;
import io.netty.channel.socket.SocketChannel;
import io.netty.handler.ssl.NotSslRecordException;
import io.netty.util.NetUtil;
import io.tarry.protocol.login.Session;
import io.tarry.protocol.net.BadInputException;
import io.tarry.protocol.net.ConnectionMemory;
import io.tarry.protocol.net.Inbox;
import io.tarry.protocol.net.Outbox;
import io.tarry.protocol.net.ReadBuffers;
import io.tarry.protocol.net.RequestBudget;
import io.tarry.protocol.net.Watchdog;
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
 * Joins one socket to its {@link Dispatcher}, and decides when to read, write and close. Owned by its event loop; other
 * threads may call only {@link #open}, {@link #drain}, {@link #abort}, {@link #finished} and {@link #wake}.
 *
 * <p>Every event ends in {@link #advance()}, which does whatever has become possible. A connection outlives its socket
 * until the requests it received have been handled.
 */
@SuppressWarnings("FutureReturnValueIgnored") // The channel's close future reports the end, whatever caused it.
final class Connection extends ChannelInboundHandlerAdapter {
    private static final Logger LOG = LoggerFactory.getLogger(Connection.class);

    /** What one read of the socket can still bring, through TLS, once reading has been turned off. */
    private static final int MAX_UNPAID_BYTES = 96 * 1024;

    private final SocketChannel channel;
    private final EventLoop loop;
    private final ServerContext server;
    private final Client client;
    private final Inbox inbox;
    private final Outbox outbox;
    private final Dispatcher dispatcher;
    private final RequestBudget.Account account;
    private final ConnectionMemory.Account memory;
    private final Watchdog watchdog;
    private final CompletableFuture<Void> finished = new CompletableFuture<>();
    private final AtomicBoolean awake = new AtomicBoolean();
    private final Runnable onWake = this::onWake;
    private @Nullable Future<?> watchdogTimer;
    private @Nullable Future<?> loginTimer;

    private boolean affordable = true;
    private long unpaidBytes;
    private boolean closing;

    Connection(SocketChannel channel, EventLoop loop, Listener advertised, Session session, ServerContext server) {
        this.channel = channel;
        this.loop = loop;
        this.server = server;
        client = new Client(
                Objects.requireNonNull(channel.remoteAddress()),
                reachable(advertised, channel),
                session,
                loop,
                this::wake);
        inbox = new Inbox(channel.alloc(), server.config().maxRequestBytes());
        inbox.limitForLogin(session.maxLoginBytes());
        outbox = new Outbox(channel);
        memory = server.memory().open(() -> onLoop(this::closeForMemory));
        dispatcher = new Dispatcher(server, client, inbox, outbox, memory);
        account = server.budget().open(client.wake);
        watchdog = new Watchdog(server.config().maxIdleMs(), server.config().maxStallMs());
    }

    /** A wildcard is no address to hand out, but the one this client has just reached is. */
    private static Listener reachable(Listener advertised, SocketChannel channel) {
        if (!advertised.isWildcard()) {
            return advertised;
        }
        String host = NetUtil.toAddressString(channel.localAddress().getAddress());
        return new Listener(advertised.name(), host, advertised.port());
    }

    void open() {
        // Behind TLS, the socket's bytes are not yet those of a frame.
        if (channel.pipeline().first() == null) {
            channel.config().setRecvByteBufAllocator(new ReadBuffers(inbox));
        }
        channel.pipeline().addLast(this);
        channel.closeFuture().addListener(closed -> {
            // At once: epoll drains a socket that hangs up, whatever the budget says, and many can do so in one pass.
            inbox.discardPartialFrame();
            wake();
        });
        loop.register(channel);
    }

    /** Completes when the socket is closed and every request is done with. */
    CompletableFuture<Void> finished() {
        return finished;
    }

    /** Stops reading, and closes once the requests already received are answered. */
    void drain() {
        loop.execute(() -> {
            dispatcher.endInput();
            advance();
        });
    }

    /** Closes without waiting for any handler. When this returns, no more requests will start. */
    void abort() {
        loop.submit(() -> {
                    channel.close();
                    dispatcher.abandon();
                    advance();
                })
                .awaitUninterruptibly();
    }

    /** However many futures complete before the event loop gets here, they cost one task and one write. */
    private void wake() {
        if (!awake.get() && awake.compareAndSet(false, true)) {
            onLoop(onWake);
        }
    }

    /** A request can end after its server has closed. Nobody waits for its answer then. */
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
        // Cleared first: a future that completes during the pass below then asks for another.
        awake.set(false);
        advance();
    }

    @Override
    public void channelActive(ChannelHandlerContext context) {
        long periodMs = watchdog.periodMs();
        watchdogTimer = loop.scheduleWithFixedDelay(this::checkHealth, periodMs, periodMs, MILLISECONDS);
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
        if (dispatcher.hasInputEnded()) {
            read.release();
            return;
        }
        watchdog.moved(read.readableBytes());
        server.traffic().received.add(read.readableBytes());
        if (loginTimer != null && client.session.isEstablished()) {
            loginTimer.cancel(false);
            loginTimer = null;
            inbox.limitForLogin(0);
        }
        try {
            checkPaidFor(read);
            inbox.add(read);
        } catch (BadInputException e) {
            server.faults().closing(client.address, e);
            dispatcher.endInput();
        }
        dispatch();
        regulateReading();
    }

    /** Epoll drains a socket that hangs up, whatever the budget says. Releases the buffer if it throws. */
    private void checkPaidFor(ByteBuf read) throws BadInputException {
        unpaidBytes = affordable ? 0 : unpaidBytes + read.readableBytes();
        if (unpaidBytes > MAX_UNPAID_BYTES) {
            read.release();
            throw new BadInputException(
                    "it hung up on requests for which there was no memory, so they are dropped. To keep more, raise %s.",
                    TransportConfig.MAX_QUEUED_BYTES);
        }
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
        inbox.endReads();
        wake(); // The answers are written after the loop has read its other sockets.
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
            // Netty's words for a plaintext client have all that it sent, which may be a password.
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
                dispatcher.endInput();
                dispatcher.mute();
            }
            dispatch();

            write();
            regulateReading();
            if (!channel.isOpen()) {
                finishIfDone();
            }
        } catch (RuntimeException | OutOfMemoryError e) {
            // Running out of direct memory is among these, and closing this connection frees some.
            closeAfter(e);
        }
    }

    private void dispatch() {
        if (dispatcher.advance()) {

            watchdog.startedRequest();
        }
    }

    private void write() {
        if (!closing && dispatcher.hasSentLastAnswer()) {
            closing = true;
            outbox.whenSent(channel::close);
        }
        boolean wasBackedUp = outbox.isBackedUp();
        long sentBytes = outbox.flush();
        watchdog.moved(sentBytes);
        server.traffic().sent.add(sentBytes);
        if (!memory.setAnswerBytes(outbox.memoryBytes())) {
            closeForMemory();
        }
        if (wasBackedUp && !outbox.isBackedUp()) {
            wake();
        }
    }

    /** Reading goes on a little past a request that has to wait, which is how a disconnect is noticed meanwhile. */
    private void regulateReading() {
        long neededBytes = inbox.neededBytes();
        affordable = account.resize(neededBytes, inbox.holdsOnlyPartialFrame());
        boolean backlogged = inbox.hasFrame() && neededBytes >= RequestBudget.ALLOWANCE_BYTES;
        boolean read = affordable && !backlogged && !dispatcher.hasInputEnded();
        if (read != channel.config().isAutoRead() && channel.isOpen()) {
            channel.config().setAutoRead(read);
        }
    }

    private void checkHealth() {
        var unused = memory.setAnswerBytes(outbox.memoryBytes()); // It can only have shrunk.
        if (client.isPaused() || client.awaitsEvent() || dispatcher.awaitsMemory()) {
            return;
        }
        Watchdog.Verdict verdict = watchdog.check(account.isCharged());
        if (verdict == Watchdog.Verdict.STALLED && channel.isOpen()) {
            var fault = new BadInputException(
                    "it held request memory for %d ms with next to no progress. If its network is that slow, raise %s.",
                    server.config().maxStallMs(), TransportConfig.MAX_STALL_MS);
            server.faults().closing(client.address, fault);
        }
        if (verdict != Watchdog.Verdict.HEALTHY) {
            channel.close();
        }
    }

    private void finishIfDone() {
        if (dispatcher.isDone()) {
            // The socket may have closed during this very pass, with parts still queued.
            outbox.flush();
            if (watchdogTimer != null) {
                watchdogTimer.cancel(false);
            }
            if (loginTimer != null) {
                loginTimer.cancel(false);
            }
            account.close();
            var unused = memory.setAnswerBytes(0);
            client.gone.complete(client);
            finished.complete(null);
        }
    }
}
