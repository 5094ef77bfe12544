package io.tarry.protocol;

import static io.tarry.protocol.Messages.produce;
import static io.tarry.protocol.Messages.randomBytes;
import static io.tarry.protocol.Messages.recordsOf;
import static io.tarry.protocol.WireClient.requestBytes;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.apache.kafka.common.protocol.ApiKeys.FETCH;
import static org.apache.kafka.common.protocol.ApiKeys.METADATA;
import static org.apache.kafka.common.protocol.ApiKeys.PRODUCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.protocol.connection.RequestPipeline;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PipeliningTest extends SocketFixture {
    @Test
    void answersKeepRequestOrderWhenHandlersFinishInReverse() throws Exception {
        serve(parking(PRODUCE));
        WireClient client = connect();
        client.send(requestBytes(0, produce(10)), requestBytes(1, produce(10)), requestBytes(2, produce(10)));

        List<Call> started = List.of(nextCall(), nextCall(), nextCall());
        for (int id = 2; id >= 0; id--) {
            started.get(id).future().complete(new ProduceResponseData().setThrottleTimeMs(id));
        }

        for (int id = 0; id < 3; id++) {
            assertThat(client.receive(id, new ProduceResponseData()).throttleTimeMs())
                    .isEqualTo(id);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "FETCH, PRODUCE, true",
        "PRODUCE, PRODUCE, true",
        "PRODUCE, FETCH, false",
        "PRODUCE, METADATA, false",
        "FETCH, FETCH, false",
        "METADATA, PRODUCE, false"
    })
    void onlyAProduceStartsEarlyAndOnlyBehindAProduceOrFetch(ApiKeys first, ApiKeys second, boolean overlap)
            throws Exception {
        serve(parking(PRODUCE), parking(FETCH), parking(METADATA));
        connect()
                .send(
                        requestBytes(1, first.messageType.newRequest()),
                        requestBytes(2, second.messageType.newRequest()));
        Call earlier = nextCall();

        assertServerAnswers();
        assertThat(calls).hasSize(overlap ? 1 : 0);

        earlier.answer();
        Call later = nextCall();
        assertThat(later.key()).isEqualTo(second);
        later.answer();
    }

    @Test
    void requestsInFlightAreBoundedAndTheRestStartAsRoomIsMade() throws Exception {
        serve(parking(PRODUCE));
        WireClient client = connect();
        int count = 3 * RequestPipeline.MAX_IN_FLIGHT;
        var sent = sendInBackground(
                client,
                IntStream.range(0, count)
                        .mapToObj(id -> requestBytes(id, produce(100)))
                        .toArray(byte[][]::new));

        await().until(() -> calls.size() >= RequestPipeline.MAX_IN_FLIGHT);
        assertServerAnswers();
        assertThat(calls).hasSize(RequestPipeline.MAX_IN_FLIGHT);

        for (int id = 0; id < count; id++) {
            nextCall().answer();
            client.receive(id, new ProduceResponseData());
        }
        sent.join();
    }

    @Test
    void skippedResponseLeavesNoGapAndClosingWaitsForEarlierAnswers() throws Exception {
        serve(parking(PRODUCE));
        WireClient client = connect();
        client.send(
                requestBytes(1, produce(1)),
                requestBytes(2, produce(1)),
                requestBytes(3, produce(1)),
                requestBytes(4, produce(1)));
        List<Call> started = List.of(nextCall(), nextCall(), nextCall(), nextCall());

        started.get(0).request().skipResponse();
        started.get(2).request().closeConnection();
        Stream.of(3, 2, 1, 0).map(started::get).forEach(Call::answer);

        client.receive(2, new ProduceResponseData());
        client.assertClosedByServer();
    }

    @Test
    void requestsReceivedBeforeThePeerClosedAreStillHandled() throws Exception {
        serve(parking(METADATA), parking(PRODUCE));
        WireClient client = connect();
        client.send(requestBytes(1, new MetadataRequestData()), requestBytes(2, produce(50)));
        Call metadata = nextCall();
        client.close();
        assertNothingElseStarts();

        metadata.answer();

        Call produce = nextCall();
        assertThat(recordsOf((ProduceRequestData) produce.request().body()))
                .isEqualTo(ByteBuffer.wrap(randomBytes(50)));
        produce.answer();
    }

    @Test
    void requestRetriedOnTheWorkerHoldsBackLaterOnesUntilItHasRun() throws Exception {
        var workerMayGo = new CompletableFuture<Void>();
        List<String> order = new CopyOnWriteArrayList<>();
        serve(handler(PRODUCE, request -> {
            int size = recordsOf((ProduceRequestData) request.body()).remaining();
            if (request.onWorker()) {
                workerMayGo.join();
            } else if (size > 100) {
                return request.retryOnWorker();
            }
            order.add(size + " on " + Thread.currentThread().getName());
            return completedFuture(new ProduceResponseData());
        }));
        WireClient client = connect();

        client.send(requestBytes(1, produce(500)), requestBytes(2, produce(5)));
        assertServerAnswers();
        workerMayGo.complete(null);

        client.receive(1, new ProduceResponseData());
        client.receive(2, new ProduceResponseData());
        assertThat(order).containsExactly("500 on tarry-request-worker", "5 on tarry-network-0");
    }
}
