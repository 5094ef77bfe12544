package io.tarry.bench.client;

import io.tarry.bench.server.BrokerProcess;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.PrimitiveIterator;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Sends pre-encoded requests over several connections from one thread, with five in flight on each. Like a stock
 * producer, each connection is idempotent. It counts the responses without parsing them. Reading the topic back afterwards shows that they were not
 * errors.
 */
public final class RequestPump implements Closeable {
    private static final int MAX_IN_FLIGHT = 5;

    private final Selector selector = Selector.open();
    private final List<Connection> connections = new ArrayList<>();
    private long records;

    public RequestPump(BrokerProcess server, int connectionCount) throws IOException {
        for (int i = 0; i < connectionCount; i++) {
            SocketChannel channel =
                    SocketChannel.open(server.address()).setOption(StandardSocketOptions.TCP_NODELAY, true);
            var connection = new Connection(
                    new ProducerStamp(server),
                    channel,
                    channel.configureBlocking(false).register(selector, SelectionKey.OP_READ));
            connection.key.attach(connection);
            connections.add(connection);
        }
    }

    /** The number of records sent so far. All their requests have had a response. */
    public long records() {
        return records;
    }

    /**
     * Sends the requests in a loop, until the time is up or {@code maxBytes} have been sent. Returns the number of
     * records sent.
     */
    public long sendFor(List<ProduceRequests.Encoded> requests, Duration time, long maxBytes) throws IOException {
        long endNs = System.nanoTime() + time.toNanos();
        return send(new Supplier<>() {
            private int sent;
            private long bytes;

            @Override
            public ProduceRequests.@Nullable Encoded get() {
                ProduceRequests.Encoded next = requests.get(sent++ % requests.size());
                bytes += next.frame().limit();
                return bytes > maxBytes || System.nanoTime() - endNs > 0 ? null : next;
            }
        });
    }

    /** Sends {@code count} requests, each built from its sequence number. Returns the number of records sent. */
    public long send(long count, LongFunction<ProduceRequests.Encoded> requestOf) throws IOException {
        PrimitiveIterator.OfLong numbers = LongStream.range(0, count).iterator();
        return send(() -> numbers.hasNext() ? requestOf.apply(numbers.nextLong()) : null);
    }

    private long send(Supplier<ProduceRequests.@Nullable Encoded> source) throws IOException {
        long before = records;
        for (Connection connection : connections) {
            connection.write(source);
        }
        while (connections.stream().anyMatch(connection -> connection.inFlight > 0)) {
            selector.select();
            for (SelectionKey key : selector.selectedKeys()) {
                var connection = (Connection) key.attachment();
                connection.read();
                connection.write(source);
            }
            selector.selectedKeys().clear();
        }
        return records - before;
    }

    @Override
    public void close() throws IOException {
        for (Connection connection : connections) {
            connection.channel.close();
        }
        selector.close();
    }

    private final class Connection {
        final ProducerStamp stamp;
        final SocketChannel channel;
        final SelectionKey key;
        final ByteBuffer answers = ByteBuffer.allocateDirect(1 << 20);
        ByteBuffer unsent = ByteBuffer.allocate(0);
        int inFlight;

        Connection(ProducerStamp stamp, SocketChannel channel, SelectionKey key) {
            this.stamp = stamp;
            this.channel = channel;
            this.key = key;
        }

        void write(Supplier<ProduceRequests.@Nullable Encoded> source) throws IOException {
            while (true) {
                if (!unsent.hasRemaining()) {
                    ProduceRequests.Encoded next = inFlight < MAX_IN_FLIGHT ? source.get() : null;
                    if (next == null) {
                        key.interestOps(SelectionKey.OP_READ);
                        return;
                    }
                    unsent = stamp.apply(next);
                    records += next.records();
                    inFlight++;
                }
                if (channel.write(unsent) == 0) {
                    key.interestOps(SelectionKey.OP_READ | SelectionKey.OP_WRITE);
                    return;
                }
            }
        }

        void read() throws IOException {
            if (channel.read(answers) < 0) {
                throw new EOFException("The broker closed the connection");
            }
            answers.flip();
            while (answers.remaining() >= Integer.BYTES
                    && answers.remaining() - Integer.BYTES >= answers.getInt(answers.position())) {
                answers.position(answers.position() + Integer.BYTES + answers.getInt(answers.position()));
                inFlight--;
            }
            answers.compact();
        }
    }
}
