package io.tarry.protocol;

import static io.tarry.protocol.Messages.apiVersions;
import static io.tarry.protocol.WireClient.requestBytes;
import static org.apache.kafka.common.protocol.ApiKeys.METADATA;
import static org.apache.kafka.common.protocol.ApiKeys.PRODUCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.tarry.protocol.handler.Features;
import java.io.IOException;
import java.util.HexFormat;
import java.util.List;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.ApiVersionsResponseData.ApiVersion;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ApiVersionsTest extends SocketFixture {
    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2, 3, 4, 5})
    void onlyApisWithAHandlerAreAdvertisedAndProduceFromVersionZero(int version) throws Exception {
        serve(answering(METADATA), answering(PRODUCE));

        assertThat(ask(connect(), apiVersions(), version).apiKeys())
                .extracting(api -> ApiKeys.forId(api.apiKey()), ApiVersion::minVersion, ApiVersion::maxVersion)
                .containsExactly(
                        tuple(PRODUCE, (short) 0, PRODUCE.latestVersion(false)),
                        tuple(METADATA, (short) 0, METADATA.latestVersion(false)),
                        tuple(ApiKeys.API_VERSIONS, (short) 0, (short) 5));
    }

    @Test
    void versionFromTheFutureIsAnsweredInVersionZeroAndTheConnectionStaysOpen() throws Exception {
        serve(answering(METADATA));
        WireClient client = connect();

        client.send(HexFormat.of().parseHex("0000000c" + "0012" + "0063" + "00000009" + "deadbeef"));

        var refusal = client.receive(9, new ApiVersionsResponseData(), 0);
        assertThat(Errors.forCode(refusal.errorCode())).isEqualTo(Errors.UNSUPPORTED_VERSION);
        assertThat(refusal.apiKeys()).extracting(ApiVersion::maxVersion).containsExactly((short) 5);
        assertThat(ask(client, apiVersions(), 3).errorCode()).isZero();
    }

    @ParameterizedTest
    @CsvSource({
        "good-name, , -1, NONE",
        "bad name, , -1, INVALID_REQUEST",
        "good-name, test-cluster, 7, NONE",
        "good-name, test-cluster, -1, INVALID_REQUEST",
        "good-name, , 7, INVALID_REQUEST",
        "good-name, test-cluster, 8, REBOOTSTRAP_REQUIRED",
        "good-name, other-cluster, 7, REBOOTSTRAP_REQUIRED"
    })
    void softwareNameAndIntendedNodeAreChecked(String name, String clusterId, int nodeId, Errors expected)
            throws Exception {
        serve();
        var request = apiVersions()
                .setClientSoftwareName(name)
                .setClusterId(clusterId)
                .setNodeId(nodeId);

        assertThat(Errors.forCode(ask(connect(), request, 5).errorCode())).isEqualTo(expected);
    }

    @Test
    void featureRangeFromZeroIsHiddenFromClientsThatCannotReadIt() throws Exception {
        features = new Features(3, List.of(new Features.Feature("group.version", 0, 1, 1)));
        serve();

        assertThat(ask(connect(), apiVersions(), 3).supportedFeatures()).isEmpty();
        var answer = ask(connect(), apiVersions(), 4);
        assertThat(answer.supportedFeatures().find("group.version").maxVersion())
                .isEqualTo((short) 1);
        assertThat(answer.finalizedFeatures().find("group.version").maxVersionLevel())
                .isEqualTo((short) 1);
        assertThat(answer.finalizedFeaturesEpoch()).isEqualTo(3);
    }

    private static ApiVersionsResponseData ask(WireClient client, ApiVersionsRequestData request, int version)
            throws IOException {
        client.send(requestBytes(1, request, version, null));
        return client.receive(1, new ApiVersionsResponseData(), version);
    }
}
