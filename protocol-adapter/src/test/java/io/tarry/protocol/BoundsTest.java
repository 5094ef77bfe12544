package io.tarry.protocol;

import static io.tarry.protocol.Messages.apiVersions;
import static io.tarry.protocol.Messages.produce;
import static io.tarry.protocol.Messages.randomBytes;
import static io.tarry.protocol.Messages.recordsOf;
import static io.tarry.protocol.WireClient.requestBytes;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.apache.kafka.common.protocol.ApiKeys.METADATA;
import static org.apache.kafka.common.protocol.ApiKeys.PRODUCE;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BoundsTest extends SocketFixture {
    private static final int KIB = 1024;
    private static final int MIB = 1024 * KIB;

    @Test
    void thousandClientsThatDeclareHugeRequestsCostOnlyWhatTheySend() throws Exception {
        serve();
        byte[] start = ByteBuffer.allocate(100).putInt(100 * MIB).array();

        for (int i = 0; i < 1000; i++) {
            connect().send(start);
        }

        await().until(() -> bytesHeld() == 1000L * start.length);
        assertServerAnswers();
    }

    @Test
    void halfSentRequestsStayWithinTheBudgetWhileSmallOnesGetThrough() throws Exception {
        settings.put("queued.max.request.bytes", String.valueOf(MIB));
        serve(answering(PRODUCE));
        byte[] request = requestBytes(1, produce(2 * MIB));
        int clients = 20;

        for (int i = 0; i < clients; i++) {
            var unused = sendInBackground(connect(), Arrays.copyOf(request, request.length - 1));
        }

        await().until(() -> bytesHeld() > 2 * MIB);
        int budgetAndOverdraft = MIB + request.length;
        await().during(Duration.ofMillis(300)).until(() -> bytesHeld() < budgetAndOverdraft + clients * 192L * KIB);
        assertServerAnswers();
    }

    @Test
    void requestsLargerThanTheWholeBudgetAllGetThroughInTurn() throws Exception {
        settings.put("queued.max.request.bytes", String.valueOf(256 * KIB));
        settings.put("num.network.threads", "3");
        serve(handler(
                PRODUCE,
                request -> CompletableFuture.supplyAsync(() -> new ProduceResponseData()
                        .setThrottleTimeMs(
                                recordsOf((ProduceRequestData) request.body()).hashCode()))));
        byte[] request = requestBytes(1, produce(MIB));
        List<WireClient> clients = new ArrayList<>();

        for (int i = 0; i < 12; i++) {
            clients.add(connect());
            var unused = sendInBackground(clients.get(i), request, request, request);
        }

        int checksum = ByteBuffer.wrap(randomBytes(MIB)).hashCode();
        for (WireClient client : clients) {
            for (int i = 0; i < 3; i++) {
                assertThat(client.receive(1, new ProduceResponseData()).throttleTimeMs())
                        .isEqualTo(checksum);
            }
        }
    }

    @Test
    void connectionThatStallsWithBudgetIsClosedButAQuietOneIsNot() throws Exception {
        settings.put("connections.max.stall.ms", "300");
        serve();
        WireClient quiet = connect();
        WireClient stalled = connect();

        stalled.send(Arrays.copyOf(requestBytes(1, produce(MIB)), 300 * KIB));

        stalled.assertClosedByServer();
        assertThat(log).singleElement().asString().contains("connections.max.stall.ms");
        quiet.send(requestBytes(1, apiVersions()));
        quiet.receive(1, new ApiVersionsResponseData());
    }

    @Test
    void idleConnectionIsClosedQuietly() throws Exception {
        settings.put("connections.max.idle.ms", "100");
        serve();

        connect().assertClosedByServer();

        assertThat(log).isEmpty();
    }

    @Test
    void clientThatSendsWithoutReadingIsHeldBackAndLosesNothing() throws Exception {
        settings.put("socket.send.buffer.bytes", "65536");
        var handled = new AtomicInteger();
        var answer = new MetadataResponseData().setClusterId("x".repeat(2000));
        serve(handler(METADATA, request -> {
            handled.incrementAndGet();
            return completedFuture(answer);
        }));
        WireClient client = connect();
        int count = 10_000;
        byte[] request = requestBytes(1, new MetadataRequestData(), 12, "x".repeat(500));

        var sent = sendInBackground(client, Collections.nCopies(count, request).toArray(byte[][]::new));

        await().until(() -> handled.get() > 100);
        await().during(Duration.ofMillis(300)).until(() -> handled.get() < count / 10 && bytesHeld() < MIB);
        for (int i = 0; i < count; i++) {
            client.receive(1, new MetadataResponseData(), 12);
        }
        sent.join();
    }

    @Test
    void clientsThatHangUpOnWholeRequestsStayWithinTheBudget() throws Exception {
        settings.put("queued.max.request.bytes", String.valueOf(256 * KIB));
        settings.put("socket.receive.buffer.bytes", String.valueOf(4 * MIB));
        serve(parking(ApiKeys.METADATA), answering(PRODUCE));
        byte[][] requests = new byte[40][];
        Arrays.fill(requests, requestBytes(2, produce(20 * KIB)));
        var waiting = new ArrayList<Call>();
        int clients = 10;

        for (int i = 0; i < clients; i++) {
            try (WireClient client = connect()) {
                client.send(requestBytes(1, new MetadataRequestData()));
                waiting.add(nextCall());
                client.send(requests);
            }
        }
        assertServerAnswers();

        try {
            await().during(Duration.ofMillis(300))
                    .atMost(Duration.ofSeconds(3))
                    .until(this::bytesHeld, held -> held < 256 * KIB + clients * 320L * KIB);
        } finally {
            waiting.forEach(Call::answer);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"max.connections", "max.connections.per.ip"})
    void connectionBeyondALimitIsClosedUntilAnotherLeaves(String limit) throws Exception {
        settings.put(limit, "2");
        serve();
        WireClient first = connect();
        WireClient second = connect();

        connect().assertClosedByServer();
        assertThat(log).singleElement().asString().endsWith("raise " + limit + ".");
        second.send(requestBytes(1, apiVersions()));
        second.receive(1, new ApiVersionsResponseData());

        first.close();
        await().ignoreExceptions().untilAsserted(this::assertServerAnswers);
    }
}
