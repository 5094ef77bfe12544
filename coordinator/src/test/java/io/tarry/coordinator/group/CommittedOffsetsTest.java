package io.tarry.coordinator.group;

import static io.tarry.coordinator.group.GroupTestNode.PATIENCE;
import static io.tarry.coordinator.group.GroupTestNode.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CommittedOffsetsTest {
    @TempDir
    Path folder;

    @Test
    void aFetchThatComesWhileGroupsLoadWaitsForTheLastCommit() {
        try (var node = new GroupTestNode(folder)) {
            node.createTopic("orders", 1);
            node.commit("billing", "orders", 1, 5);
            node.commit("billing", "orders", 1, 7);
            node.reopenWithoutLoading();

            CompletableFuture<Long> early = node.fetch("billing", "orders");
            assertThat(early).isNotDone();
            node.groups().start();

            assertThat(get(early)).isEqualTo(7);
        }
    }

    @Test
    void offsetsAndTheirGroupExpireAWeekAfterTheLastCommitEvenAcrossARestart() {
        try (var node = new GroupTestNode(folder)) {
            node.createTopic("orders", 1);
            node.commit("idle", "orders", 1, 1);
            node.advance(Duration.ofDays(2));
            node.commit("recent", "orders", 1, 2);
            node.restart();

            node.advance(Duration.ofDays(6));

            await().atMost(PATIENCE)
                    .untilAsserted(() -> assertThat(node.groupIds()).containsExactly("recent"));
            node.restart();
            assertThat(node.offsetsOf("idle")).isEmpty();
            assertThat(node.offsetsOf("recent")).containsExactly("orders-0=2");
        }
    }

    @ParameterizedTest
    @CsvSource({"1, true", "1000, false"})
    void aCommitWaitsForTheDiskOnlyIfEveryRecordMust(int flushInterval, boolean flushed) {
        try (var node = new GroupTestNode(folder, "log.flush.interval.messages=" + flushInterval)) {
            node.createTopic("orders", 1);

            node.commit("billing", "orders", 1, 5);

            assertThat(node.isFlushed()).isEqualTo(flushed);
        }
    }

    @Test
    void anOffsetOfMinusOneIsListedLikeAnyOther() {
        try (var node = new GroupTestNode(folder)) {
            node.createTopic("orders", 1);
            node.commit("billing", "orders", 1, -1);

            assertThat(node.offsetsOf("billing")).containsExactly("orders-0=-1");
        }
    }

    @Test
    void aCommitThatAFullDiskRefusesLeavesNoTraceAndLaterOnesSucceed() {
        try (var node = new GroupTestNode(folder)) {
            node.createTopic("orders", 500);
            long lastAccepted = fillDisk(node, "orders", 500);
            assertThat(get(node.fetch("billing", "orders"))).isEqualTo(lastAccepted);

            node.setDiskFull(false);
            await().atMost(PATIENCE).until(() -> node.commit("audit", "orders", 500, 3) == Errors.NONE);
            node.restart();

            assertThat(get(node.fetch("billing", "orders"))).isEqualTo(lastAccepted);
            assertThat(get(node.fetch("audit", "orders"))).isEqualTo(3);
        }
    }

    @Test
    void aRecreatedTopicGetsNoOffsetsThoughAFullDiskKeptThemFromBeingDeleted() {
        try (var node = new GroupTestNode(folder)) {
            node.createTopic("orders", 4000);
            node.createTopic("other", 500);
            node.commit("billing", "orders", 4000, 9);
            fillDisk(node, "other", 500);

            node.deleteTopic("orders");
            assertThat(get(node.fetch("billing", "orders"))).isEqualTo(-1);
            node.setDiskFull(false);
            await().atMost(PATIENCE).until(() -> node.commit("billing", "other", 500, 1) == Errors.NONE);
            node.createTopic("orders", 2);

            assertThat(get(node.fetch("billing", "orders"))).isEqualTo(-1);
            assertThat(node.offsetsOf("billing")).hasSize(500).allMatch(offset -> offset.startsWith("other-"));
        }
    }

    @Test
    void offsetsThatOutlivedTheirTopicInACrashAreDeletedAtTheNextStart() {
        try (var node = new GroupTestNode(folder, "max.groups=1")) {
            node.createTopic("orders", 1);
            node.commit("billing", "orders", 1, 9);
            node.reopenWithoutLoading();
            node.deleteTopic("orders");
            node.createTopic("orders", 1);

            node.restart();

            assertThat(node.offsetsOf("billing")).isEmpty();
            assertThat(node.commit("audit", "orders", 1, 1))
                    .as("a group in the place of the one that is gone")
                    .isEqualTo(Errors.NONE);
        }
    }

    /** Commits increasing offsets until one is refused, and returns the last that was accepted. */
    private static long fillDisk(GroupTestNode node, String topic, int partitionCount) {
        node.setDiskFull(true);
        for (long offset = 0; offset < 10_000; offset++) {
            Errors outcome = node.commit("billing", topic, partitionCount, offset);
            if (outcome != Errors.NONE) {
                assertThat(outcome).isEqualTo(Errors.NOT_COORDINATOR);
                return offset - 1;
            }
        }
        throw new AssertionError("The disk never filled");
    }
}
