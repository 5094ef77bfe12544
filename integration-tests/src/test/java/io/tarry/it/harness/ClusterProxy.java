package io.tarry.it.harness;

import java.io.ByteArrayInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import org.apache.kafka.common.utils.Utils;
import org.slf4j.LoggerFactory;

/**
 * Forwards the traffic between a cluster's nodes, and can block what one sends to another, as a broken network does.
 */
public final class ClusterProxy implements AutoCloseable {
    /** A connection begins with a greeting, which has the caller's id at its end. */
    private static final int GREETING_BYTES = 25;

    private record Direction(int from, int to) {}

    private final Set<Direction> cut = new HashSet<>();
    private final Map<Direction, Long> bytesPerSecond = new ConcurrentHashMap<>();
    private final Map<Direction, LongAdder> carriedBytes = new ConcurrentHashMap<>();
    private final Set<Closeable> sockets = ConcurrentHashMap.newKeySet();

    /** Returns a port of the proxy that forwards to a node's cluster port. */
    int connect(int node, int itsPort) {
        try {
            var listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
            sockets.add(listener);
            inBackground(() -> {
                while (!listener.isClosed()) {
                    Socket caller = listener.accept();
                    inBackground(() -> carry(caller, node, itsPort));
                }
            });
            return listener.getLocalPort();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public synchronized void cut(int from, int to) {
        cut.add(new Direction(from, to));
    }

    /** Slows down each connection from one node to another. */
    public void slow(int from, int to, long rate) {
        bytesPerSecond.put(new Direction(from, to), rate);
    }

    /** Returns how many bytes one node has sent to another. */
    public long carriedBytes(int from, int to) {
        return counterOf(new Direction(from, to)).sum();
    }

    private LongAdder counterOf(Direction direction) {
        return carriedBytes.computeIfAbsent(direction, first -> new LongAdder());
    }

    public synchronized void heal() {
        cut.clear();
        bytesPerSecond.clear();
        notifyAll();
    }

    private void carry(Socket caller, int node, int port) throws IOException, InterruptedException {
        sockets.add(caller);
        try (caller;
                var called = new Socket(InetAddress.getLoopbackAddress(), port)) {
            caller.setTcpNoDelay(true);
            called.setTcpNoDelay(true);
            byte[] greeting = caller.getInputStream().readNBytes(GREETING_BYTES);
            int callerId = greeting.length < GREETING_BYTES
                    ? -1
                    : ByteBuffer.wrap(greeting).getInt(GREETING_BYTES - Integer.BYTES);
            inBackground(() -> pump(called.getInputStream(), caller, new Direction(node, callerId)));
            pump(
                    new SequenceInputStream(new ByteArrayInputStream(greeting), caller.getInputStream()),
                    called,
                    new Direction(callerId, node));
        } finally {
            sockets.remove(caller);
        }
    }

    private void pump(InputStream from, Socket to, Direction direction) throws IOException, InterruptedException {
        try (to) {
            var buffer = new byte[64 * 1024];
            for (int bytes; (bytes = from.read(buffer)) >= 0; ) {
                awaitOpen(direction);
                TimeUnit.NANOSECONDS.sleep(
                        TimeUnit.SECONDS.toNanos(bytes) / bytesPerSecond.getOrDefault(direction, Long.MAX_VALUE));
                counterOf(direction).add(bytes);
                to.getOutputStream().write(buffer, 0, bytes);
            }
        }
    }

    private synchronized void awaitOpen(Direction direction) throws InterruptedException {
        while (cut.contains(direction)) {
            wait();
        }
    }

    private interface Work {
        void run() throws IOException, InterruptedException;
    }

    private static void inBackground(Work work) {
        var thread = new Thread(
                () -> {
                    try {
                        work.run();
                    } catch (IOException | InterruptedException e) {
                        LoggerFactory.getLogger(ClusterProxy.class).debug("A connection has ended.", e);
                    }
                },
                "cluster-proxy");
        thread.setDaemon(true);
        thread.start();
    }

    @Override
    public void close() {
        heal();
        sockets.forEach(socket -> Utils.closeQuietly(socket, "a socket"));
    }
}
