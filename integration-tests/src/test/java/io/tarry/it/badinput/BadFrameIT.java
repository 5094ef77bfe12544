package io.tarry.it.badinput;

import static io.tarry.it.harness.Requests.atOffset;
import static io.tarry.it.harness.Requests.fetch;
import static io.tarry.it.harness.Requests.produce;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.tarry.it.harness.FetchResponses;
import io.tarry.it.harness.Wire;
import io.tarry.it.harness.WireBatch;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.kafka.common.protocol.ApiKeys;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class BadFrameIT extends SmallHeapFixture {
    static Stream<Arguments> badFrames() {
        byte[] noise = new byte[1_000];
        new Random(1).nextBytes(noise);
        return Stream.of(
                argumentSet("an HTTP greeting", "GET / HTTP/1.1\r\nHost: localhost\r\n\r\n".getBytes(UTF_8)),
                argumentSet("a TLS greeting", hex("160301 00c8 01 0000c4 0303")),
                argumentSet("a negative length", hex("ffffffff 0003 0001")),
                argumentSet("a length of two gigabytes", hex("7fffffff 0003 0001")),
                argumentSet("an empty frame", framed(new byte[0])),
                argumentSet("noise", framed(noise)),
                // The remaining cases have a valid length, and then an API key, a version, a correlation id, a client
                // id and a body.
                argumentSet("half a header", framed(hex("0003 0001 00"))),
                argumentSet("an unknown API", framed(hex("7777 0000 00000001 ffff"))),
                argumentSet("an unknown version", framed(hex("0003 0063 00000001 ffff 00"))),
                argumentSet("a client id longer than its frame", framed(hex("0003 0001 00000001 7fff 41"))),
                argumentSet("a missing body", framed(hex("0003 0001 00000001 ffff"))),
                argumentSet("two billion topics", framed(hex("0003 0001 00000001 ffff 7fffffff"))),
                argumentSet("two billion topics, compact", framed(hex("0003 000c 00000001 ffff 00 ffffffff07"))),
                argumentSet("a tagged field of two gigabytes", framed(hex("0003 000c 00000001 ffff 01 09 ffffffff07"))),
                argumentSet(
                        "two gigabytes of records",
                        framed(
                                hex(
                                        "0000 0003 00000001 ffff ffff 0001 00001000 00000001 0001 74 00000001 00000000 7fffffff"))),
                argumentSet("millions of tiny elements", millionsOfEmptyTopicNames()));
    }

    @ParameterizedTest
    @MethodSource("badFrames")
    void aBadFrameCostsItsConnection(byte[] bytes) {
        try (var wire = new Wire(tarry)) {
            wire.sendBytes(bytes);

            assertThat(wire.isHungUpOn()).isTrue();
        }
    }

    @Test
    void aProduceThatIsCutShortIsNotStored() {
        byte[] whole = Wire.frame(produce(topic, 0, WireBatch.of("cut short")), ApiKeys.PRODUCE.latestVersion());

        try (var wire = new Wire(tarry)) {
            wire.sendBytes(Arrays.copyOf(whole, whole.length - 1));
        }

        assertThat(FetchResponses.values(
                        bystander.fetch(fetch(topic, atOffset(0, 0)).setMaxWaitMs(200))))
                .isEmpty();
    }

    /** Returns a valid Metadata request of six megabytes, which would take more than the whole heap once decoded. */
    private static byte[] millionsOfEmptyTopicNames() {
        int count = 3_000_000;
        byte[] header = hex("0003 0001 00000001 ffff");
        return framed(ByteBuffer.allocate(header.length + Integer.BYTES + count * Short.BYTES)
                .put(header)
                .putInt(count)
                .array());
    }

    private static byte[] framed(byte[] message) {
        return ByteBuffer.allocate(Integer.BYTES + message.length)
                .putInt(message.length)
                .put(message)
                .array();
    }

    private static byte[] hex(String digits) {
        return HexFormat.of().parseHex(digits.replace(" ", ""));
    }
}
