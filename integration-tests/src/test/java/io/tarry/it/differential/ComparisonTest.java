package io.tarry.it.differential;

import static io.tarry.it.harness.WireBatch.recordAt;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.tarry.it.harness.WireBatch;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.common.message.DescribeAclsResponseData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FetchResponseData.FetchableTopicResponse;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Checks that the comparison really finds differences, since the differential test would otherwise pass whatever Tarry
 * does.
 */
class ComparisonTest {
    private static final WireBatch BATCH = WireBatch.of(recordAt(1_000, "value"));

    @Test
    void aPlantedDifferenceIsReportedOnceWithAllItsVersions() {
        Transcript kafka = transcript(partition(0));
        Transcript tarry = transcript(partition(0).setErrorCode(Errors.OFFSET_OUT_OF_RANGE.code()));

        assertThat(Comparison.report(kafka, tarry, List.of())).isEqualTo("""
                reading / Fetch: from the start
                    v[11, 12] responses[orders].partitions[0].errorCode
                        Kafka: NONE
                        Tarry: OFFSET_OUT_OF_RANGE
                """);
    }

    static Stream<Arguments> plantedDifferences() {
        return Stream.of(
                argumentSet("a number", transcript(partition(0).setHighWatermark(1)), "highWatermark"),
                argumentSet("null for empty", transcript(partition(0).setAbortedTransactions(null)), "Tarry: null"),
                argumentSet("a missing element", transcript(), "Tarry: (absent)"),
                argumentSet("a repeated element", transcript(partition(0), partition(0)), "[0][again]"),
                argumentSet("a missing step", new Transcript(), "Tarry: (absent)"),
                argumentSet(
                        "a checksum",
                        transcript(partition(0).setRecords(BATCH.withWrongCrc().records())),
                        "checksum"),
                argumentSet(
                        "a record",
                        transcript(partition(0)
                                .setRecords(
                                        WireBatch.of(recordAt(1_000, "other")).records())),
                        "other"));
    }

    @ParameterizedTest
    @MethodSource("plantedDifferences")
    void everyKindOfDifferenceIsCaught(Transcript tarry, String expectedInReport) {
        assertThat(Comparison.report(transcript(partition(0)), tarry, List.of()))
                .contains(expectedInReport);
    }

    @Test
    void aScenarioThatBreaksOffIsReportedEvenIfItDoesSoOnBothBrokers() {
        Transcript broken = transcript();
        broken.addBreakdown("reading");

        assertThat(Comparison.report(broken, broken, List.of()))
                .contains("Kafka broke off reading", "Tarry broke off reading");
    }

    @Test
    void aMessageIsNullOrEmptyOrSomeText() {
        var normaliser = new Normaliser(9092);

        assertThat(Stream.of(null, "", "In one wording.", "In another.")
                        .map(message ->
                                normaliser.normalise(new DescribeAclsResponseData().setErrorMessage(message), 3))
                        .distinct())
                .hasSize(3);
    }

    @Test
    void theOrderOfAListIsNoDifference() {
        Transcript kafka = transcript(partition(0), partition(1));
        Transcript tarry = transcript(partition(1), partition(0));

        assertThat(Comparison.report(kafka, tarry, List.of())).isEmpty();
    }

    @Test
    void aKnownDifferenceExcusesOnlyWhatItNames() {
        var known = List.of(new KnownDifference("A reason.", "* / Fetch: *", "*[0].highWatermark", "7"));
        Transcript kafka = transcript(partition(0));

        assertThat(Comparison.report(kafka, transcript(partition(0).setHighWatermark(7)), known))
                .isEmpty();
        assertThat(Comparison.report(kafka, transcript(partition(0).setHighWatermark(8)), known))
                .isNotEmpty();
        assertThat(Comparison.report(kafka, transcript(partition(0).setLogStartOffset(7)), known))
                .isNotEmpty();
    }

    private static PartitionData partition(int index) {
        return new PartitionData().setPartitionIndex(index).setRecords(BATCH.records());
    }

    private static Transcript transcript(PartitionData... partitions) {
        var transcript = new Transcript();
        for (int round = 0; round < 2; round++) {
            var topic =
                    new FetchableTopicResponse().setTopic("orders--" + round).setPartitions(List.of(partitions));
            var step = new Step("reading", round, "from the start", ApiKeys.FETCH, 11 + round);
            var answer = new FetchResponseData().setResponses(List.of(topic));
            transcript.add(step, new Normaliser(9092).normalise(answer, step.version()));
        }
        return transcript;
    }
}
