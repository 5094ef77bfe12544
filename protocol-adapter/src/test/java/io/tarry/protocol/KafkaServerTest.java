package io.tarry.protocol;

import static io.tarry.protocol.Messages.apiVersions;
import static io.tarry.protocol.Messages.produce;
import static io.tarry.protocol.WireClient.requestBytes;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.apache.kafka.common.protocol.ApiKeys.FETCH;
import static org.apache.kafka.common.protocol.ApiKeys.METADATA;
import static org.apache.kafka.common.protocol.ApiKeys.PRODUCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarry.protocol.connection.TrafficCounters;
import io.tarry.protocol.handler.ApiRegistry;
import io.tarry.protocol.listener.ListenException;
import io.tarry.protocol.listener.TransportConfig;
import io.tarry.protocol.login.LoginSession;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.junit.jupiter.api.Test;

class KafkaServerTest extends SocketFixture {
    @Test
    void clientThatConnectsBetweenBindAndServeIsAnswered() throws Exception {
        server = KafkaServer.bind(new TransportConfig(settings), new TrafficCounters());
        WireClient client = connect();
        client.send(requestBytes(1, apiVersions()));

        server.serve(new ApiRegistry(CLUSTER_ID, NODE_ID, List.of()), (listener, channel) -> LoginSession.ANONYMOUS);

        assertThat(client.receive(1, new ApiVersionsResponseData()).errorCode()).isZero();
    }

    @Test
    void takenPortIsRefusedWithItsRemedyAndIsFreeAgainAfterClose() throws Exception {
        serve();
        assertServerAnswers();
        settings.put("listeners", "PLAINTEXT://127.0.0.1:" + port());

        assertThatThrownBy(() -> KafkaServer.bind(new TransportConfig(settings), new TrafficCounters()))
                .isInstanceOf(ListenException.class)
                .hasMessageContainingAll("127.0.0.1:" + port(), "already in use", "another port");

        server.close();
        serve();
        assertServerAnswers();
    }

    @Test
    void closingLeavesNoThread() throws Exception {
        var before = Thread.getAllStackTraces().keySet();
        settings.put("num.network.threads", "3");
        serve(handler(
                METADATA,
                request -> request.onWorker() ? completedFuture(new MetadataResponseData()) : request.retryOnWorker()));
        WireClient client = connect();
        client.send(requestBytes(1, new MetadataRequestData()));
        client.receive(1, new MetadataResponseData());

        server.close();

        assertThat(Thread.getAllStackTraces().keySet()).isSubsetOf(before);
        client.assertClosedByServer();
    }

    @Test
    void requestInFlightIsAnsweredBeforeTheServerCloses() throws Exception {
        serve(parking(PRODUCE));
        WireClient busy = connect();
        WireClient idle = connect();
        busy.send(requestBytes(1, produce(10)));
        Call call = nextCall();
        assertServerAnswers();

        var closed = CompletableFuture.runAsync(server::close);
        idle.assertClosedByServer();
        call.answer();

        busy.receive(1, new ProduceResponseData());
        busy.assertClosedByServer();
        closed.join();
    }

    @Test
    void handlerThatOutlivesTheServerStillGetsItsReleaseAction() throws Exception {
        serve(parking(FETCH));
        connect().send(requestBytes(1, new FetchRequestData()));
        Call call = nextCall();
        var released = new AtomicInteger();
        call.request().onRelease(released::incrementAndGet);

        server.close();
        assertThat(released).hasValue(0);
        call.answer();

        assertThat(released).hasValue(1);
    }
}
