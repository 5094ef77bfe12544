package io.tarry.it.badinput;

import static io.tarry.it.harness.Requests.atOffset;
import static io.tarry.it.harness.Requests.fetch;
import static io.tarry.it.harness.Requests.metadata;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.FetchResponses;
import io.tarry.it.harness.TestTopic;
import io.tarry.it.harness.Wire;
import io.tarry.it.harness.WireBatch;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class BackPressureIT extends SmallHeapFixture {
    /**
     * A socket that accepts no bytes for this long counts as throttled. Too short a time would weaken the test, but not
     * fail it.
     */
    private static final int STALL_MS = 1_000;

    private final List<SocketChannel> connections = new ArrayList<>();

    @AfterEach
    void hangUp() throws IOException {
        for (SocketChannel connection : connections) {
            connection.close();
        }
    }

    @Test
    void aClientThatSendsWithoutReadingIsHeldBackWhileOthersAreServed() throws IOException {
        TestTopic full = clients.newTopic(1);
        bystander.append(full, WireBatch.of("x".repeat(500_000)));
        byte[] request = Wire.frame(fetch(full, atOffset(0, 0)), ApiKeys.FETCH.latestVersion());
        ByteBuffer flood = ByteBuffer.allocate(HEAP_BYTES);
        while (flood.remaining() >= request.length) {
            flood.put(request);
        }

        long unsentBytes = sendUntilStalled(1, flood.flip());

        assertThat(unsentBytes).isPositive();
        assertThat(FetchResponses.values(bystander.fetch(fetch(full, atOffset(0, 0)))))
                .hasSize(1);
    }

    @Test
    void aThousandDeclaredLengthsAllocateNothing() throws IOException {
        sendUntilStalled(1_000, startOfRequest(10 << 20, 100));

        assertThat(bystander.append(clients.newTopic(1), WireBatch.of("x".repeat(500_000))))
                .isZero();
    }

    @Test
    void aThousandHalfRequestsDoNotFillTheHeap() throws IOException {
        sendUntilStalled(1_000, startOfRequest(1 << 20, 1 << 19));

        assertThat(bystander
                        .call(metadata(topic.name()), MetadataResponseData.class)
                        .topics())
                .hasSize(1);
    }

    private static ByteBuffer startOfRequest(int declaredBytes, int sentBytes) {
        return ByteBuffer.allocate(sentBytes)
                .putInt(declaredBytes)
                .putShort(ApiKeys.PRODUCE.id)
                .putShort(ApiKeys.PRODUCE.oldestVersion())
                .clear();
    }

    /** Sends the same bytes on each of many new connections, and returns how many bytes were not taken. */
    private long sendUntilStalled(int connectionCount, ByteBuffer bytes) throws IOException {
        long unsentBytes = (long) connectionCount * bytes.remaining();
        try (Selector selector = Selector.open()) {
            for (int i = 0; i < connectionCount; i++) {
                SocketChannel connection = SocketChannel.open(tarry.socketAddress());
                connections.add(connection);
                connection.configureBlocking(false).register(selector, SelectionKey.OP_WRITE, bytes.duplicate());
            }
            while (unsentBytes > 0 && selector.select(STALL_MS) > 0) {
                for (SelectionKey key : selector.selectedKeys()) {
                    unsentBytes -= writeSome(key);
                }
                selector.selectedKeys().clear();
            }
        }
        return unsentBytes;
    }

    private static int writeSome(SelectionKey key) {
        ByteBuffer unsent = (ByteBuffer) key.attachment();
        try {
            int writtenBytes =
                    ((SocketChannel) key.channel()).write(unsent.slice().limit(Math.min(unsent.remaining(), 1 << 16)));
            if (!unsent.position(unsent.position() + writtenBytes).hasRemaining()) {
                key.cancel();
            }
            return writtenBytes;
        } catch (IOException hungUp) {
            key.cancel(); // Closing a connection is one way to bound what it costs.
            return 0;
        }
    }
}
