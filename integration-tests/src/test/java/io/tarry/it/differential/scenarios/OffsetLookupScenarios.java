package io.tarry.it.differential.scenarios;

import static io.tarry.it.differential.scenarios.ScenarioSetup.NO_SUCH_PARTITION;
import static io.tarry.it.differential.scenarios.ScenarioSetup.filledTopic;
import static io.tarry.it.differential.scenarios.ScenarioSetup.randomRecentMs;
import static io.tarry.it.differential.scenarios.ScenarioSetup.topic;
import static io.tarry.it.differential.scenarios.ScenarioSetup.unknownTopic;
import static io.tarry.it.harness.Requests.atTime;
import static io.tarry.it.harness.Requests.epoch;
import static io.tarry.it.harness.Requests.epochEnds;
import static io.tarry.it.harness.Requests.listOffsets;
import static org.apache.kafka.common.protocol.ApiKeys.LIST_OFFSETS;
import static org.apache.kafka.common.protocol.ApiKeys.OFFSET_FOR_LEADER_EPOCH;

import io.tarry.it.differential.Scenario;
import io.tarry.it.differential.Script;
import io.tarry.it.harness.TestTopic;
import java.util.List;
import org.apache.kafka.common.requests.ListOffsetsRequest;

/** Finding an offset by time, by position in the log or by leader epoch. */
final class OffsetLookupScenarios {
    static final List<Scenario> ALL = List.of(
            Scenario.of("times", OffsetLookupScenarios::times, LIST_OFFSETS),
            Scenario.of("epochs", OffsetLookupScenarios::epochs, OFFSET_FOR_LEADER_EPOCH));

    private OffsetLookupScenarios() {}

    private static void times(Script script) {
        TestTopic full = filledTopic(script, "full");
        TestTopic empty = topic(script, "empty");
        // Negative times stand for the end, the start, the newest record and places in tiered storage.
        for (long special = 0; special >= -7; special--) {
            script.ask("time " + special, listOffsets(full, atTime(0, special), atTime(1, special)));
            script.ask("time " + special + " in an empty partition", listOffsets(empty, atTime(0, special)));
        }
        for (int i = 0; i < 10; i++) {
            script.ask(
                    "random times " + i,
                    listOffsets(full, atTime(0, randomRecentMs(script)), atTime(1, randomRecentMs(script))));
        }
        long latest = ListOffsetsRequest.LATEST_TIMESTAMP;
        script.ask("after every record", listOffsets(full, atTime(0, script.nowMs() + 1)));
        script.ask("a partition twice", listOffsets(full, atTime(0, latest), atTime(0, 0), atTime(1, latest)));
        script.ask("an unknown partition", listOffsets(full, atTime(NO_SUCH_PARTITION, latest)));
        script.ask("an unknown topic", listOffsets(unknownTopic(script), atTime(0, latest)));
        script.ask(
                "a leader epoch of now and of the future",
                listOffsets(
                        full,
                        atTime(0, latest).setCurrentLeaderEpoch(0),
                        atTime(1, latest).setCurrentLeaderEpoch(5)));
        if (script.version(LIST_OFFSETS) >= 2) {
            script.ask(
                    "committed records only",
                    listOffsets(full, atTime(0, latest)).setIsolationLevel((byte) 1));
        }
    }

    private static void epochs(Script script) {
        TestTopic full = filledTopic(script, "full");
        script.ask("the current epoch", epochEnds(full, epoch(0, 0), epoch(1, 0)));
        script.ask("a future epoch and none", epochEnds(full, epoch(0, 5), epoch(1, -1)));
        script.ask("an empty partition", epochEnds(topic(script, "empty"), epoch(0, 0)));
        script.ask(
                "a leader epoch of now and of the future",
                epochEnds(
                        full, epoch(0, 0).setCurrentLeaderEpoch(0), epoch(1, 0).setCurrentLeaderEpoch(5)));
        script.ask("an unknown partition", epochEnds(full, epoch(NO_SUCH_PARTITION, 0)));
        script.ask("an unknown topic", epochEnds(unknownTopic(script), epoch(0, 0)));
    }
}
