package io.tarry.it.history;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.tarry.it.history.Checker.Anomaly;
import io.tarry.it.history.History.Attempt;
import io.tarry.it.history.History.Outcome;
import io.tarry.it.history.History.Read;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.AcknowledgeType;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class CheckerTest {
    private static final TopicPartition PARTITION = new TopicPartition("t", 0);

    static Stream<Arguments> histories() {
        Attempt source = wrote(Outcome.COMMITTED, "a");
        var processor = new Attempt(log("a"), List.of("b"), Outcome.UNKNOWN);
        var secondProcessor = new Attempt(log("a"), List.of("c"), Outcome.COMMITTED);
        return Stream.of(
                argumentSet(
                        "a doubtful commit that took effect", history(log("a", "b"), 1, source, processor), Set.of()),
                argumentSet("one that did not", history(log("a"), 0, source, processor), Set.of()),
                argumentSet("a missing commit", history(log(), 0, source), Set.of(Anomaly.LOST_WRITE)),
                argumentSet(
                        "an abort that shows",
                        history(log("a"), 0, wrote(Outcome.ABORTED, "a")),
                        Set.of(Anomaly.ABORTED_READ)),
                argumentSet(
                        "half a commit",
                        history(log("a"), 0, wrote(Outcome.UNKNOWN, "a", "b")),
                        Set.of(Anomaly.TORN_TRANSACTION)),
                argumentSet(
                        "a job that is tried again",
                        jobs(log(), got(1, AcknowledgeType.RELEASE, 2), got(3, AcknowledgeType.ACCEPT, 4)),
                        Set.of()),
                argumentSet(
                        "a job after its acceptance",
                        jobs(log(), got(1, AcknowledgeType.ACCEPT, 2), got(3, AcknowledgeType.ACCEPT, 4)),
                        Set.of(Anomaly.REDELIVERED_JOB)),
                argumentSet(
                        "a rejection with no letter",
                        jobs(log(), got(1, AcknowledgeType.REJECT, 2)),
                        Set.of(Anomaly.LOST_JOB)),
                argumentSet(
                        "one with two",
                        jobs(List.of(log("a").get(0), log("a").get(0)), got(1, AcknowledgeType.REJECT, 2)),
                        Set.of(Anomaly.REPEATED_LETTER)),
                argumentSet("a value twice", history(log("a", "a"), 0, source), Set.of(Anomaly.DUPLICATE)),
                argumentSet(
                        "a read that is undone",
                        new History(List.of(wrote(Outcome.UNKNOWN, "a")), log("a"), log(), Map.of(), History.Jobs.NONE),
                        Set.of(Anomaly.UNSTABLE_READ)),
                argumentSet(
                        "an offset without its output",
                        history(log("a"), 1, source, processor),
                        Set.of(Anomaly.OFFSET_DISAGREES)),
                argumentSet(
                        "output without its offset",
                        history(log("a", "b"), 0, source, processor),
                        Set.of(Anomaly.OFFSET_DISAGREES)),
                argumentSet(
                        "a record processed twice",
                        history(log("a", "b", "c"), 1, source, processor, secondProcessor),
                        Set.of(Anomaly.OFFSET_DISAGREES)));
    }

    @ParameterizedTest
    @MethodSource("histories")
    void findsExactlyWhatIsWrong(History history, Set<Anomaly> expected) {
        assertThat(Checker.check(history).keySet()).isEqualTo(expected);
    }

    private static Attempt wrote(Outcome outcome, String... values) {
        return new Attempt(List.of(), List.of(values), outcome);
    }

    private static List<Read> log(String... values) {
        return IntStream.range(0, values.length)
                .mapToObj(offset -> new Read(PARTITION, offset, values[offset]))
                .toList();
    }

    private static History history(List<Read> finalReads, long committedOffset, Attempt... attempts) {
        return new History(
                List.of(attempts), List.of(), finalReads, Map.of(PARTITION, committedOffset), History.Jobs.NONE);
    }

    private static History jobs(List<Read> deadLetters, History.Delivery... deliveries) {
        return new History(
                List.of(wrote(Outcome.COMMITTED, "a")),
                log(),
                log("a"),
                Map.of(),
                new History.Jobs(PARTITION.topic(), List.of(deliveries), deadLetters));
    }

    private static History.Delivery got(long workerStartTick, AcknowledgeType answer, long confirmedTick) {
        return new History.Delivery(log("a").get(0), workerStartTick, answer, confirmedTick);
    }
}
