package io.tarry.protocol;

import static io.tarry.protocol.Messages.apiVersions;
import static io.tarry.protocol.Messages.fetched;
import static io.tarry.protocol.Messages.produce;
import static io.tarry.protocol.Messages.randomBytes;
import static io.tarry.protocol.Messages.recordsOf;
import static io.tarry.protocol.WireClient.requestBytes;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.apache.kafka.common.protocol.ApiKeys.FETCH;
import static org.apache.kafka.common.protocol.ApiKeys.METADATA;
import static org.apache.kafka.common.protocol.ApiKeys.PRODUCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.protocol.codec.RecordSlices;
import io.tarry.protocol.handler.Request;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.message.PushTelemetryRequestData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RequestTest extends SocketFixture {
    @Test
    void requestTellsWhoSentItAndWhichListenerItCameOn() throws Exception {
        settings.put("listeners", "INNER://0.0.0.0:0, OUTER://127.0.0.1:0");
        settings.put("listener.security.protocol.map", "INNER:PLAINTEXT,OUTER:PLAINTEXT");
        settings.put("advertised.listeners", "OUTER://broker.example:443");
        serve(parking(METADATA));

        WireClient inner = connect();
        inner.send(requestBytes(1, apiVersions()), requestBytes(2, new MetadataRequestData(), 9, "billing"));
        Call call = nextCall();
        assertThat(call.request())
                .returns((short) 9, Request::version)
                .returns("billing", Request::clientId)
                .returns("wire-client", Request::clientSoftwareName)
                .returns(inner.localPort(), request -> request.remoteAddress().getPort())
                .returns("127.0.0.1", Request::advertisedHost)
                .returns(port(), Request::advertisedPort);
        call.answer();

        connect("127.0.0.1", server.listeners().get(1).port())
                .send(requestBytes(1, new MetadataRequestData(), 9, null));
        call = nextCall();
        assertThat(call.request())
                .returns("", Request::clientId)
                .returns("broker.example", Request::advertisedHost)
                .returns(443, Request::advertisedPort);
        call.answer();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 5000, 3_000_000})
    void producedRecordsAreWritableSlicesHeldUntilTheFutureCompletes(int size) throws Exception {
        serve(parking(PRODUCE));
        connect().send(requestBytes(1, produce(size)));
        Call call = nextCall();

        ByteBuffer records = recordsOf((ProduceRequestData) call.request().body());
        assertThat(records).isEqualTo(ByteBuffer.wrap(randomBytes(size)));
        assertThat(records).returns(true, ByteBuffer::isDirect).returns(false, ByteBuffer::isReadOnly);
        assertThat(bytesHeld()).isGreaterThan(size);

        call.answer();
        await().until(() -> bytesHeld() == 0);
    }

    @Test
    void bytesOfOtherRequestsOutliveTheReadBuffer() throws Exception {
        serve(parking(ApiKeys.PUSH_TELEMETRY));
        connect().send(requestBytes(1, new PushTelemetryRequestData().setMetrics(ByteBuffer.wrap(randomBytes(300)))));
        Call call = nextCall();

        await().until(() -> bytesHeld() == 0);

        ByteBuffer kept = ((PushTelemetryRequestData) call.request().body()).metrics();
        assertThat(kept).returns(false, ByteBuffer::isDirect).isEqualTo(ByteBuffer.wrap(randomBytes(300)));
        call.answer();
    }

    @Test
    void waitingFetchIsNotifiedOfTheDisconnectAndTheRequestsBehindItStillRun() throws Exception {
        var released = new AtomicInteger();
        serve(parking(METADATA), handler(FETCH, request -> {
            var answer = new CompletableFuture<FetchResponseData>();
            request.onDisconnect(() -> answer.cancel(false));
            request.onRelease(released::incrementAndGet);
            return answer;
        }));
        WireClient client = connect();
        client.send(
                requestBytes(1, new FetchRequestData()),
                requestBytes(2, new FetchRequestData()),
                requestBytes(3, new MetadataRequestData()));
        assertNothingElseStarts();

        client.close();

        nextCall().answer();
        server.close();
        assertThat(released).hasValue(2);
        assertThat(log).isEmpty();
    }

    @Test
    void failedFutureBecomesKafkasErrorResponseWithoutALogLine() throws Exception {
        serve(handler(METADATA, request -> failedFuture(new InvalidTopicException("no"))));
        WireClient client = connect();
        var request = new MetadataRequestData();
        request.topics().add(new MetadataRequestData.MetadataRequestTopic().setName("orders"));

        client.send(requestBytes(1, request));

        short code = client.receive(1, new MetadataResponseData())
                .topics()
                .find("orders")
                .errorCode();
        assertThat(Errors.forCode(code)).isEqualTo(Errors.INVALID_TOPIC_EXCEPTION);
        assertThat(log).isEmpty();
    }

    @Test
    void handlerBugIsAnsweredAndLoggedWithoutLettingTheClientIdForgeALine() throws Exception {
        serve(handler(PRODUCE, request -> {
            throw new IllegalStateException("bug");
        }));
        WireClient client = connect();

        client.send(requestBytes(1, produce(10), 13, "a\nERROR forged"));

        var topic = client.receive(1, new ProduceResponseData(), 13)
                .responses()
                .iterator()
                .next();
        assertThat(topic.partitionResponses().get(0).errorCode()).isEqualTo(Errors.UNKNOWN_SERVER_ERROR.code());
        assertThat(log).singleElement().asString().contains("a?ERROR forged").doesNotContain("\n");
    }

    @Test
    void failedProduceWithoutAcksClosesTheConnection() throws Exception {
        serve(handler(PRODUCE, request -> {
            request.skipResponse();
            throw new InvalidTopicException("no");
        }));
        WireClient client = connect();

        client.send(requestBytes(1, produce(10).setAcks((short) 0)));

        client.assertClosedByServer();
    }

    @Test
    void responseThatCannotBeEncodedBecomesAnErrorRatherThanABrokenStream() throws Exception {
        var wrongSize = new RecordSlices(List.of(ByteBuffer.allocate(5)), 6);
        serve(handler(FETCH, request -> completedFuture(fetched(wrongSize))));
        WireClient client = connect();

        client.send(requestBytes(1, new FetchRequestData()));

        assertThat(client.receive(1, new FetchResponseData()).errorCode())
                .isEqualTo(Errors.UNKNOWN_SERVER_ERROR.code());
        assertThat(log).hasSize(1);
    }
}
