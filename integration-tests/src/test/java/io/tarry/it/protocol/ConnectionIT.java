package io.tarry.it.protocol;

import static io.tarry.it.harness.Clients.numbered;
import static io.tarry.it.harness.Requests.atOffset;
import static io.tarry.it.harness.Requests.fetch;
import static io.tarry.it.harness.Requests.metadata;
import static io.tarry.it.harness.Requests.produce;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.Clients;
import io.tarry.it.harness.FetchResponses;
import io.tarry.it.harness.RunningBroker;
import io.tarry.it.harness.Tarry;
import io.tarry.it.harness.TestTopic;
import io.tarry.it.harness.Wire;
import io.tarry.it.harness.WireBatch;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class ConnectionIT {
    private final RunningBroker tarry = Tarry.shared();

    @AutoClose
    private final Clients clients = new Clients(tarry);

    @AutoClose
    private final Wire wire = new Wire(tarry);

    @Test
    void anApiVersionsRequestFromTheFutureIsToldOurRangeInTheOldestLayout() {
        int versionAt = Integer.BYTES + Short.BYTES;
        byte[] request = Wire.frame(hello(), ApiKeys.API_VERSIONS.latestVersion());
        ByteBuffer.wrap(request).putShort(versionAt, (short) 99);

        wire.sendBytes(request);

        ByteBuffer frame = wire.receiveFrame().position(Integer.BYTES);
        var refusal = new ApiVersionsResponseData(new ByteBufferAccessor(frame), (short) 0);
        assertThat(frame.remaining()).isZero();
        assertThat(Errors.forCode(refusal.errorCode())).isEqualTo(Errors.UNSUPPORTED_VERSION);
        short offered = refusal.apiKeys().find(ApiKeys.API_VERSIONS.id).maxVersion();
        assertThat(wire.call(hello(), offered, ApiVersionsResponseData.class).errorCode())
                .isZero();
    }

    @Test
    void produceIsAdvertisedFromVersionZeroSoThatOlderLibrdkafkaCompresses() {
        var versions = wire.call(hello(), ApiVersionsResponseData.class).apiKeys();

        assertThat(versions.find(ApiKeys.PRODUCE.id).minVersion()).isZero();
    }

    @Test
    void aFastAnswerWaitsForTheSlowOneBeforeIt() {
        TestTopic topic = clients.newTopic(2);

        wire.send(fetch(topic, atOffset(0, 0)).setMaxWaitMs(300));
        wire.send(produce(topic, 1, WireBatch.of("fast")));
        wire.send(metadata(topic.name()));

        assertThat(FetchResponses.partitions(wire.receive(FetchResponseData.class)))
                .hasSize(1);
        assertThat(wire.receive(ProduceResponseData.class).responses()).hasSize(1);
        assertThat(wire.receive(MetadataResponseData.class).topics()).hasSize(1);
    }

    @Test
    void pipelinedProducesAreStoredInTheOrderSent() {
        TestTopic topic = clients.newTopic(1);
        List<String> sent = numbered("record ", 200);

        sent.forEach(value -> wire.send(produce(topic, 0, WireBatch.of(value))));
        sent.forEach(value -> wire.receive(ProduceResponseData.class));

        assertThat(FetchResponses.values(wire.fetch(fetch(topic, atOffset(0, 0)))))
                .isEqualTo(sent);
    }

    @Test
    void aProduceWithoutAcksGetsNoAnswerAndHoldsUpNone() {
        TestTopic topic = clients.newTopic(1);

        wire.send(produce(topic, 0, WireBatch.of("unanswered")).setAcks((short) 0));

        assertThat(wire.append(topic, WireBatch.of("answered"))).isEqualTo(1);
    }

    @Test
    void aProduceWithoutAcksThatFailsClosesTheConnection() {
        TestTopic topic = clients.newTopic(1);

        wire.send(produce(topic, 7, WireBatch.of("nowhere to go")).setAcks((short) 0));

        assertThat(wire.isHungUpOn()).isTrue();
    }

    private static ApiVersionsRequestData hello() {
        return new ApiVersionsRequestData().setClientSoftwareName("wire").setClientSoftwareVersion("1");
    }
}
