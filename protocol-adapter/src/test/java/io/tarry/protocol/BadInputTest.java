package io.tarry.protocol;

import static io.tarry.protocol.Messages.produce;
import static io.tarry.protocol.WireClient.requestBytes;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.apache.kafka.common.protocol.ApiKeys.FETCH;
import static org.apache.kafka.common.protocol.ApiKeys.METADATA;
import static org.apache.kafka.common.protocol.ApiKeys.PRODUCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class BadInputTest extends SocketFixture {
    static Stream<Arguments> faults() {
        return Stream.of(
                arguments("a TLS handshake", hex("160301020001")),
                arguments("an HTTP request", "GET / HTTP/1.1\r\n\r\n".getBytes(US_ASCII)),
                arguments("-1 bytes", hex("ffffffff")),
                arguments("0 bytes", hex("00000000")),
                arguments("raise socket.request.max.bytes", hex("06400001")),
                arguments("unknown API key 9999", hex("0000000a 270f 0000 00000001 ffff")),
                arguments("Fetch request, which Tarry does not serve", requestBytes(1, new FetchRequestData())),
                arguments("Produce v2", hex("0000000a 0000 0002 00000001 ffff")),
                arguments("Metadata v99", hex("0000000a 0003 0063 00000001 ffff")),
                arguments("malformed", hex("0000000e 0003 0001 00000001 ffff 7fffffff")),
                arguments("malformed", hex("0000000a 0003 0001 00000001 7fff")));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("faults")
    void faultCostsOneConnectionAndRepeatsCostNoMoreLogLines(String logged, byte[] bytes) throws Exception {
        serve(answering(METADATA), answering(PRODUCE));

        for (int i = 0; i < 3; i++) {
            WireClient client = connect();
            client.send(bytes);
            client.assertClosedByServer();
        }

        assertServerAnswers();
        assertThat(log).singleElement().asString().contains(logged);
    }

    @Test
    void requestsBeforeAMalformedOneAreAnswered() throws Exception {
        serve(parking(PRODUCE));
        WireClient client = connect();

        client.send(requestBytes(1, produce(10)), hex("80000000"), requestBytes(2, produce(10)));
        nextCall().answer();

        client.receive(1, new ProduceResponseData());
        client.assertClosedByServer();
        assertThat(calls).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"10, false", "100000, true"})
    void onlyAVeryWideRequestIsDecodedAndHandledOnTheWorker(int partitions, boolean onWorker) throws Exception {
        serve(parking(FETCH));

        connect().send(requestBytes(1, fetchOf(partitions)));

        Call call = nextCall();
        assertThat(call.request().onWorker()).isEqualTo(onWorker);
        assertThat(call.request().body()).isEqualTo(fetchOf(partitions));
        call.answer();
    }

    @Test
    void requestOverTheWorkersBudgetClosesTheConnection() throws Exception {
        serve(parking(FETCH));
        WireClient client = connect();

        client.send(requestBytes(1, fetchOf(400_000)));

        client.assertClosedByServer();
        assertThat(calls).isEmpty();
        assertThat(log).singleElement().asString().contains("Split it");
    }

    @Test
    void someCollidingKeysAreLeftToTheWorker() throws Exception {
        serve(parking(PRODUCE));

        connect().send(produceToCollidingTopics(500));

        Call call = nextCall();
        assertThat(call.request().onWorker()).isTrue();
        call.answer();
    }

    @Test
    void collidingKeysThatWouldTakeMinutesAreRefusedWithoutTrying() throws Exception {
        serve(parking(PRODUCE));
        WireClient client = connect();

        client.send(produceToCollidingTopics(16_000));

        client.assertClosedByServer();
        assertThat(log).singleElement().asString().contains("Split it");
    }

    private static byte[] produceToCollidingTopics(int topics) {
        ByteBuffer request = ByteBuffer.allocate(26 + topics * 34);
        request.putInt(request.capacity() - 4)
                .put(hex("0000 0003 00000001 ffff ffff 0001 00000000"))
                .putInt(topics);
        for (int i = 0; i < topics; i++) {
            request.putShort((short) 28);
            for (int bit = 0; bit < 14; bit++) {
                // These two strings have the same hash code, and so have all their concatenations.
                request.put((((i >> bit) & 1) == 0 ? "Aa" : "BB").getBytes(US_ASCII));
            }
            request.putInt(0);
        }
        return request.array();
    }

    private static FetchRequestData fetchOf(int partitions) {
        var topic = new FetchRequestData.FetchTopic().setTopicId(Uuid.ONE_UUID);
        for (int i = 0; i < partitions; i++) {
            topic.partitions().add(new FetchRequestData.FetchPartition().setPartition(i));
        }
        return new FetchRequestData().setTopics(List.of(topic));
    }

    private static byte[] hex(String digits) {
        return HexFormat.of().parseHex(digits.replace(" ", ""));
    }
}
