package io.tarry.protocol.net;

import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.EventLoop;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.SocketProtocolFamily;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.util.concurrent.FastThreadLocalThread;
import java.nio.channels.spi.SelectorProvider;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * A server's event loops and its worker thread. The loops use epoll if it is available, and otherwise NIO. Each thread
 * starts when it is first used.
 *
 * <p>The loops are not in a Netty group, because shutting down a group starts a global thread that outlives it.
 */
public final class ServerThreads implements AutoCloseable {
    private static final long STOP_TIMEOUT_MS = 10_000;

    private final boolean epoll = Epoll.isAvailable();
    private final List<Thread> threads = new CopyOnWriteArrayList<>();
    private final List<NetworkLoop> loops = new ArrayList<>();
    private final ExecutorService worker = Executors.newSingleThreadExecutor(named("tarry-request-worker"));
    private final AtomicInteger turn = new AtomicInteger();

    public ServerThreads(int loopCount) {
        IoHandlerFactory io = epoll ? EpollIoHandler.newFactory() : NioIoHandler.newFactory();
        for (int i = 0; i < loopCount; i++) {
            loops.add(new NetworkLoop("tarry-network-" + i, io, threads::add));
        }
    }

    /**
     * Unpacks and loads the native library, and initializes the buffer pool, so that starting the first server need not
     * wait for that.
     */
    public static void preload() {
        var unusedEpoll = Epoll.isAvailable();
        var unusedAllocator = ByteBufAllocator.DEFAULT;
    }

    private ThreadFactory named(String name) {
        return task -> {
            Thread thread = new FastThreadLocalThread(task, name);
            threads.add(thread);
            return thread;
        };
    }

    /**
     * Creates a server channel of the type that these loops need. With a null family, it accepts both IPv4 and IPv6
     * where the system supports that.
     */
    ServerSocketChannel newServerChannel(@Nullable SocketProtocolFamily family) {
        return epoll
                ? new EpollServerSocketChannel(family)
                : new NioServerSocketChannel(SelectorProvider.provider(), family);
    }

    /** Returns the loops in round-robin order. */
    public EventLoop nextLoop() {
        return loops.get(Math.floorMod(turn.getAndIncrement(), loops.size()));
    }

    /** The one thread for work that is too slow for an event loop. */
    public Executor worker() {
        return worker;
    }

    /** Runs the tasks already queued, and returns when the threads have ended. */
    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // Joining the threads also covers the shutdown futures.
    public void close() {
        // Stop the worker thread first, because it hands its results to the loops.
        worker.shutdown();
        boolean interrupted = Thread.interrupted();
        try {
            worker.awaitTermination(STOP_TIMEOUT_MS, TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            interrupted = true;
        }
        worker.shutdownNow();
        loops.forEach(loop -> loop.shutdownGracefully(0, STOP_TIMEOUT_MS, TimeUnit.MILLISECONDS));
        try {
            for (Thread thread : threads) {
                thread.join(STOP_TIMEOUT_MS);
            }
            for (NetworkLoop loop : loops) {
                loop.stopStandby().join(STOP_TIMEOUT_MS);
            }
        } catch (InterruptedException e) {
            interrupted = true;
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
