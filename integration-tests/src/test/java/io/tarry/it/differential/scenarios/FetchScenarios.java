package io.tarry.it.differential.scenarios;

import static io.tarry.it.differential.scenarios.ScenarioSetup.NO_SUCH_PARTITION;
import static io.tarry.it.differential.scenarios.ScenarioSetup.filledTopic;
import static io.tarry.it.differential.scenarios.ScenarioSetup.topic;
import static io.tarry.it.differential.scenarios.ScenarioSetup.unknownTopic;
import static io.tarry.it.harness.Requests.atOffset;
import static io.tarry.it.harness.Requests.fetch;
import static io.tarry.it.harness.Requests.partitions;
import static io.tarry.it.harness.WireBatch.recordAt;
import static org.apache.kafka.common.protocol.ApiKeys.FETCH;

import io.tarry.it.differential.Scenario;
import io.tarry.it.differential.Script;
import io.tarry.it.harness.TestTopic;
import io.tarry.it.harness.WireBatch;
import java.util.List;
import java.util.Random;
import org.apache.kafka.common.message.FetchRequestData.ForgottenTopic;
import org.apache.kafka.common.message.FetchResponseData;

final class FetchScenarios {
    static final List<Scenario> ALL = List.of(
            Scenario.of("fetch", FetchScenarios::reads, FETCH),
            Scenario.of("sessions", FetchScenarios::sessions, FETCH));

    private FetchScenarios() {}

    private static void reads(Script script) {
        TestTopic a = filledTopic(script, "a");
        TestTopic b = topic(script, "b");
        long end = script.wire().append(a, WireBatch.of(recordAt(script.nowMs(), "last"))) + 1;
        script.ask(
                "two topics of two partitions",
                fetch(partitions(a, atOffset(0, 0), atOffset(1, 0)), partitions(b, atOffset(0, 0), atOffset(1, 0))));
        script.ask("committed records only", fetch(a, atOffset(0, 0)).setIsolationLevel((byte) 1));
        script.ask("at the end", fetch(a, atOffset(0, end)).setMaxWaitMs(5));
        script.ask("outside the log", fetch(a, atOffset(0, end + 1), atOffset(1, -1)));
        script.ask("no topics", fetch());
        script.ask(
                "unknown places",
                fetch(partitions(a, atOffset(NO_SUCH_PARTITION, 0)), partitions(unknownTopic(script), atOffset(0, 0))));
        script.ask(
                "one byte in all",
                fetch(partitions(b, atOffset(0, 0)), partitions(a, atOffset(0, 0), atOffset(1, 0)))
                        .setMaxBytes(1));
        script.ask(
                "a leader epoch of now and of the future",
                fetch(a, atOffset(0, 0).setCurrentLeaderEpoch(0), atOffset(1, 0).setCurrentLeaderEpoch(5)));
        if (script.version(FETCH) >= 12) {
            script.ask("a log that agrees", fetch(a, atOffset(0, end).setLastFetchedEpoch(0)));
            script.ask("a log that has diverged", fetch(a, atOffset(0, end + 5).setLastFetchedEpoch(0)));
        }
        for (int i = 0; i < 10; i++) {
            Random random = script.random();
            script.ask(
                    "random offsets and limits " + i,
                    fetch(
                            a,
                            atOffset(0, random.nextLong(end)).setPartitionMaxBytes(random.nextInt(400)),
                            atOffset(1, random.nextInt(8)).setPartitionMaxBytes(random.nextInt(400))));
        }
    }

    private static void sessions(Script script) {
        if (script.version(FETCH) < 7) {
            return;
        }
        TestTopic topic = topic(script, "a");
        WireBatch one = WireBatch.of(recordAt(script.nowMs(), "v"));
        int id = script.ask("opening", fetch(topic, atOffset(0, 0)).setSessionEpoch(0), FetchResponseData.class)
                .sessionId();
        script.ask("no news", fetch().setSessionId(id).setSessionEpoch(1));
        script.ask(
                "a partition is added",
                fetch(topic, atOffset(1, 0)).setSessionId(id).setSessionEpoch(2));
        script.wire().append(topic, one);
        script.ask("news", fetch().setSessionId(id).setSessionEpoch(3));
        script.ask("the offset has not moved", fetch().setSessionId(id).setSessionEpoch(4));
        script.ask(
                "the offset moves",
                fetch(topic, atOffset(0, 1)).setSessionId(id).setSessionEpoch(5));
        script.ask("an old epoch", fetch().setSessionId(id).setSessionEpoch(5));
        script.ask(
                "a partition with an error",
                fetch(topic, atOffset(1, 9)).setSessionId(id).setSessionEpoch(6));
        script.ask("the error lasts", fetch().setSessionId(id).setSessionEpoch(7));
        var forgotten = new ForgottenTopic()
                .setTopic(topic.name())
                .setTopicId(topic.id())
                .setPartitions(List.of(1));
        script.ask(
                "it is forgotten",
                fetch().setForgottenTopicsData(List.of(forgotten))
                        .setSessionId(id)
                        .setSessionEpoch(8));
        script.ask("closing", fetch(topic, atOffset(0, 0)).setSessionId(id).setSessionEpoch(-1));
        script.ask("a closed session", fetch().setSessionId(id).setSessionEpoch(9));
        script.ask("opening with no partitions", fetch().setSessionEpoch(0));
    }
}
