package io.tarry.broker.shards;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarry.broker.fetch.FetchQuery;
import io.tarry.broker.fetch.FetchResult;
import io.tarry.broker.fetch.ReadRouting;
import io.tarry.broker.produce.RecordsRefusedException;
import io.tarry.broker.testing.TestBroker;
import io.tarry.broker.topic.Partition;
import io.tarry.broker.topic.Topic;
import io.tarry.broker.topic.TopicDefinition;
import io.tarry.store.testing.Message;
import io.tarry.store.testing.Received;
import io.tarry.store.testing.TestBatch;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.FetchMetadata;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ShardedTopicsTest {
    @AutoClose
    private final SimulatedShards cluster = new SimulatedShards(1, 3, Map.of());

    @Test
    void newTopicGoesToTheShardWithTheFewestPartitionsThatHasALeader() {
        assertThat(cluster.createTopic("wide", 10, Map.of()).shards()).containsExactly(1);
        assertThat(cluster.createTopic("narrow", 1, Map.of()).shards()).containsExactly(2);
        assertThat(cluster.createTopic("third", 5, Map.of()).shards()).containsExactly(0);
        cluster.calls.cutOff(shard -> shard == 2);

        assertThat(cluster.createTopic("fourth", 1, Map.of()).shards()).containsExactly(0);
        assertThatThrownBy(() -> cluster.createTopic("everywhere", 3, Map.of("shards", "3")))
                .hasMessageContaining("has 2 that are working");
    }

    @Test
    void partitionsOfASpreadTopicTakeTurnsAndStayWhereTheyAre() {
        TopicDefinition topic = cluster.createTopic("spread", 3, Map.of("shards", "2"));
        cluster.await(cluster.first().topicAdmin().grow("spread", 5, null, false));
        cluster.await(cluster.first().topicAdmin().alter("spread", before -> Map.of("retention.ms", "5"), false));
        cluster.shard(2).restart();

        Topic copy = cluster.shard(2).broker().topics().named("spread");
        assertThat(copy.partitions()).extracting(Partition::shard).containsExactly(1, 2, 1, 2, 1);
        assertThat(copy.definition().settings()).isEqualTo(Map.of("shards", "2", "retention.ms", "5"));
        assertThat(copy.id()).isEqualTo(topic.id());
        assertThatThrownBy(() -> cluster.await(
                        cluster.first().topicAdmin().alter("spread", before -> Map.of("shards", "3"), false)))
                .hasMessageContaining("cannot change");
    }

    @Test
    void delayedRecordIsReleasedOnAShardThatLacksPartitionZero() {
        cluster.createTopic("spread", 2, Map.of("shards", "2"));
        TestBroker owner = cluster.ownerOf("spread", 1);
        owner.produce("spread", 1, TestBatch.batch(Message.delayed("later", "1h")));
        owner.restart();
        cluster.advanceClocks(Duration.ofHours(1));
        cluster.settle();

        assertThat(owner.records("spread", 1)).extracting(Received::value).containsExactly("later");
    }

    @Test
    void spreadTopicKeepsItsPaceOverAllItsShardsTogether() {
        cluster.createTopic("spread", 2, Map.of("shards", "2", "delay.release.max.per.second", "20"));
        for (int partition = 0; partition < 2; partition++) {
            cluster.ownerOf("spread", partition)
                    .produce(
                            "spread",
                            partition,
                            TestBatch.batch(Collections.nCopies(500, Message.delayed("later", "1s"))
                                    .toArray(Message[]::new)));
        }
        for (int step = 0; step < 110; step++) {
            cluster.advanceClocks(Duration.ofMillis(100));
            cluster.settle();
        }

        assertThat(IntStream.range(0, 2)
                        .map(partition -> cluster.ownerOf("spread", partition)
                                .records("spread", partition)
                                .size())
                        .sum())
                .isBetween(180, 220);
    }

    @ParameterizedTest
    @ValueSource(strings = {"x-delay-id", "x-delay-cancel", "x-delay-tag", "x-delay-cancel-tag"})
    void spreadTopicRefusesIdsAndTags(String header) {
        cluster.createTopic("spread", 2, Map.of("shards", "2"));
        Message message = header.contains("cancel") ? Message.message(null) : Message.delayed("later", "1h");

        assertThatThrownBy(() -> cluster.ownerOf("spread", 0).produce("spread", message.withHeader(header, "x")))
                .isInstanceOfSatisfying(RecordsRefusedException.class, refusal -> {
                    assertThat(refusal.error()).isEqualTo(Errors.INVALID_RECORD);
                    assertThat(refusal.recordErrors().get(0).message())
                            .contains(header, "created without the setting shards");
                });
    }

    @Test
    void deadLetterTopicHasAPartitionOnEveryShard() {
        cluster.createTopic("letters", 2, Map.of());
        cluster.await(cluster.first()
                .topicAdmin()
                .alter("letters", before -> Map.of("errors.deadletterqueue.group.enable", "true"), false));

        assertThat(cluster.first().topics().named("letters").partitions())
                .extracting(Partition::shard)
                .containsExactly(1, 1, 0, 2);
    }

    @Test
    void deletionIsAnsweredOnlyWhenTheTopicsShardHasItAndReachesThatShardInTheEnd() {
        cluster.createTopic("orders", 1, Map.of());
        TestBroker owner = cluster.ownerOf("orders", 0);
        cluster.calls.cutOff(shard -> shard == 1);

        assertThatThrownBy(() -> cluster.await(cluster.first().topicAdmin().delete("orders")))
                .hasMessageContaining("shard 1 has not confirmed");
        assertThat(owner.broker().topics().named("orders")).isNotNull();
        // The new leader of shard 0 has no journal, so the deletion has to be in its image.
        cluster.shard(0).restart();
        cluster.calls.cutOff(shard -> false);
        cluster.runFor(Duration.ofSeconds(1));
        assertThat(owner.broker().topics().named("orders")).isNull();
    }

    @Test
    void pauseIsAnsweredOnlyWhenEveryShardHasIt() {
        cluster.calls.cutOff(shard -> shard == 2);
        CompletableFuture<?> paused = cluster.first().settings().setReleasePaused(true);
        cluster.runFor(Duration.ofSeconds(5));
        assertThat(paused).isNotDone();

        cluster.calls.cutOff(shard -> false);
        cluster.await(paused);
        assertThat(cluster.shard(2).broker().settings().isReleasePaused()).isTrue();
    }

    @Test
    void imageThatNeedsSeveralFramesIsCompletedAfterACrashInTheMiddle() {
        cluster.calls.cutOff(shard -> shard == 2);
        String setting = "0:1,".repeat(10_000) + "0:1";
        for (int i = 0; i < 20; i++) {
            cluster.createTopic("large-" + i, 1, Map.of("leader.replication.throttled.replicas", setting));
        }
        cluster.shard(0).restart();
        cluster.calls.cutOff(shard -> false);
        while (cluster.shard(2).broker().topics().all().isEmpty()) {
            assertThat(cluster.step()).isNotNegative();
        }
        assertThat(cluster.shard(2).broker().topics().all()).hasSizeLessThan(20);
        assertThat(cluster.shard(2).broker().sharding().metadataVersion()).isNegative();
        cluster.shard(2).kill().start();
        cluster.runFor(Duration.ofSeconds(20));

        assertThat(cluster.shard(2).broker().topics().all()).hasSize(20);
        assertThat(cluster.shard(2).broker().sharding().metadataVersion())
                .isEqualTo(cluster.first().sharding().metadataVersion());
    }

    @Test
    void producerIdsOfDifferentShardsDiffer() {
        assertThat(IntStream.range(0, 3).mapToObj(shard -> cluster.shard(shard).newProducerId()))
                .doesNotHaveDuplicates();
    }

    @Test
    void oneFetchWaitsForPartitionsOfSeveralShardsAndOutlivesOneOfThem() {
        cluster.createTopic("spread", 3, Map.of("shards", "3"));
        CompletableFuture<FetchResult> fetch = fetchAll(0);
        cluster.settle();
        assertThat(fetch).isNotDone();
        cluster.ownerOf("spread", 1).produce("spread", 1, TestBatch.batch(Message.message("on shard 2")));
        FetchResult first = cluster.await(fetch);
        assertThat(first.parts()).extracting(part -> part.batches().size()).containsExactly(0, 1, 0);
        first.lease().close();

        fetch = fetchAll(1);
        cluster.settle();
        cluster.ownerOf("spread", 0).stop();
        cluster.settle();
        assertThat(fetch).isDone();
        assertThat(fetch.join().parts())
                .extracting(FetchResult.Part::error)
                .containsExactly(Errors.NOT_LEADER_OR_FOLLOWER, Errors.NONE, Errors.NONE);
    }

    /** Sends shard 0 a fetch of all three partitions, of which the second starts at an offset. */
    private CompletableFuture<FetchResult> fetchAll(long offset) {
        List<FetchQuery.Position> positions = IntStream.range(0, 3)
                .mapToObj(index -> new FetchQuery.Position(
                        new FetchQuery.Key(Uuid.ZERO_UUID, "spread", index), index == 1 ? offset : 0, 1000, -1, -1))
                .toList();
        return cluster.shard(0)
                .fetch(new FetchQuery(
                        0,
                        FetchMetadata.FINAL_EPOCH,
                        false,
                        true,
                        false,
                        ReadRouting.LEADER_ONLY,
                        30_000,
                        1,
                        1000,
                        positions,
                        List.of()));
    }
}
