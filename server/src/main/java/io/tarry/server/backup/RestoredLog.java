package io.tarry.server.backup;

import io.tarry.broker.Broker;
import io.tarry.broker.config.BrokerConfig;
import io.tarry.broker.node.NodeResources;
import io.tarry.broker.topic.Topic;
import io.tarry.coordinator.group.GroupServices;
import io.tarry.coordinator.group.config.GroupsConfig;
import io.tarry.coordinator.share.ShareSessions;
import io.tarry.scheduler.admin.EditCursor;
import io.tarry.scheduler.admin.TimerEdit;
import io.tarry.scheduler.admin.TimerEditor;
import io.tarry.scheduler.admin.TimerSelection;
import io.tarry.server.ops.PauseWarning;
import io.tarry.store.env.Environment;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;
import org.apache.kafka.common.protocol.Errors;

/**
 * Prepares a restored log for clients that have seen more than it has. The old broker went on after the backup, so its epochs and producer ids are
 * unknown. The new ones are taken from the time, which rises faster than either can, and also keeps two restores of one backup apart.
 */
public final class RestoredLog {
    /** A restored log's term is the number of seconds since this instant. That fits a leader epoch for 68 years. */
    private static final Instant FIRST_TERM = Instant.parse("2025-01-01T00:00:00Z");

    /** The least that the term rises by, in case the clock is wrong. */
    private static final long MIN_TERM_STEP = 100_000;

    /** The ids stay below 2^53, so that clients in JavaScript can hold them. */
    private static final long PRODUCER_IDS_PER_MS = 1000;

    /**
     * What a restore has found and done.
     *
     * @param dropped how many records, and pending occurrences of series, were left out as already delivered
     * @param undroppedTopics the topics from which nothing was left out, because they were paused or paced
     */
    public record Summary(
            long pending,
            long overdue,
            long dropped,
            List<String> undroppedTopics,
            long abortedTransactions,
            int shards) {
        /** Adds the summary of another shard. Shard 0 has counted every open transaction already. */
        Summary withShard(Summary other) {
            return new Summary(
                    pending + other.pending,
                    overdue + other.overdue,
                    dropped + other.dropped,
                    Stream.concat(undroppedTopics.stream(), other.undroppedTopics.stream())
                            .distinct()
                            .sorted()
                            .toList(),
                    abortedTransactions,
                    shards + 1);
        }
    }

    private final Broker broker;

    private RestoredLog(Broker broker) {
        this.broker = broker;
    }

    /** Rebuilds the folder's indexes, fences old clients, and pauses delivery. */
    static Summary prepare(Path folder, int shard, int shardCount, long backedUpTerm, OptionalLong dropDueBeforeMs)
            throws IOException {
        // The operator's settings are not known here. Under these no producer expires, and no setting of a single node
        // applies.
        String most = Integer.toString(Integer.MAX_VALUE);
        var config = new BrokerConfig(Map.of("producer.id.expiration.ms", most, "node.id", most));
        Environment env = Environment.system();
        Instant now = Instant.ofEpochMilli(env.clock().wallMs());
        try (var node = new NodeResources(config, env);
                var broker = new Broker(folder, node, shard);
                var groups = new GroupServices(broker, new GroupsConfig(Map.of()), new ShareSessions(0))) {
            broker.startForRestore(Math.max(
                    backedUpTerm + MIN_TERM_STEP,
                    Duration.between(FIRST_TERM, now).toSeconds()));
            var restored = new RestoredLog(broker);
            if (shard == 0) {
                restored.forgetNodes(shardCount);
            }
            return restored.change(now.toEpochMilli() * PRODUCER_IDS_PER_MS, dropDueBeforeMs);
        }
    }

    /** A shard that was still being made is not in the backup. The cluster makes it anew. */
    private void forgetNodes(int shardCount) throws IOException {
        if (broker.sharding().directory().isSharded()) {
            await(broker.sharding().forgetNodes(shardCount));
        }
    }

    private Summary change(long firstProducerId, OptionalLong dropDueBeforeMs) throws IOException {
        if (dropDueBeforeMs.isPresent() && broker.settings().isReleasePaused()) {
            throw new IOException(
                    "Delivery was paused when the backup was taken, so a record that was due may not have been delivered. Leave out --drop-due-before.");
        }
        await(broker.settings().setReleasePaused(true));
        await(broker.producerIds().skipTo(firstProducerId));
        long aborted = forgetTransactions();

        long dropped = 0;
        var undropped = new TreeSet<String>();
        Map<Integer, Long> pendingByTopic = await(broker.timers().stats()).pendingByTopic();
        for (Topic topic : broker.topics().all()) {
            if (dropDueBeforeMs.isEmpty() || !pendingByTopic.containsKey(topic.number())) {
                continue;
            }
            if (broker.topics().releasesOnTime(topic.number())) {
                dropped += dropDue(topic, dropDueBeforeMs.getAsLong());
            } else {
                undropped.add(topic.name());
            }
        }
        long pending = await(broker.timers().stats()).pendingIn(OptionalInt.empty());
        return new Summary(
                pending, await(PauseWarning.countOverdue(broker)), dropped, List.copyOf(undropped), aborted, 1);
    }

    /** An old producer could otherwise commit a transaction of which the backup has only the start. Returns how many were open. */
    private long forgetTransactions() throws IOException {
        List<CompletableFuture<Boolean>> forgotten = List.copyOf(
                        broker.transactions().all())
                .stream()
                .map(transaction -> broker.transactions().forget(transaction.id()))
                .toList();
        long open = 0;
        for (CompletableFuture<Boolean> wasOpen : forgotten) {
            open += await(wasOpen) ? 1 : 0;
        }
        return open;
    }

    private long dropDue(Topic topic, long beforeMs) throws IOException {
        var due = new TimerSelection(OptionalInt.of(topic.number()), Optional.empty(), 0, beforeMs);
        long dropped = 0;
        EditCursor next = null;
        do {
            TimerEditor.Page page =
                    await(broker.timers().edit(due, new TimerEdit.SkipTo(beforeMs), next, /* dryRun= */ false));
            dropped += page.count().changed();
            next = page.next();
        } while (next != null);
        return dropped;
    }

    /** Waits for as long as it takes, unless the store fails. */
    private <T> T await(CompletableFuture<T> work) throws IOException {
        try {
            CompletableFuture.anyOf(
                            work,
                            broker.failure()
                                    .thenCompose(CompletableFuture::failedFuture)
                                    .toCompletableFuture())
                    .join();
            return work.join();
        } catch (CompletionException e) {
            throw new IOException(
                    "The restored log could not be changed: "
                            + Errors.maybeUnwrapException(e).getMessage(),
                    e);
        }
    }
}
