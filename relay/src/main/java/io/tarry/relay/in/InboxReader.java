package io.tarry.relay.in;

import static java.util.Objects.requireNonNull;

import io.tarry.broker.Broker;
import io.tarry.broker.positions.InboxPosition;
import io.tarry.broker.produce.InboxAppend;
import io.tarry.broker.produce.ValidationBudget;
import io.tarry.relay.config.RelayConfig;
import io.tarry.relay.kafka.InboxFetcher;
import io.tarry.relay.kafka.KafkaCluster;
import io.tarry.relay.kafka.KafkaTopic;
import io.tarry.relay.status.FlowHealth;
import io.tarry.relay.status.RelayCounters;
import io.tarry.relay.status.RelayStatus;
import io.tarry.store.command.FeatureLevel;
import io.tarry.store.env.Clock;
import io.tarry.store.monitor.ThrottledLog;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.protocol.Errors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The thread that takes records from the inbox into the log. It also moves the scheduler's release horizon, so that no relayed record is released
 * while a cancel for it may be unread. It runs until it is interrupted.
 */
public final class InboxReader implements Runnable {

    private static final Logger LOG = LoggerFactory.getLogger(InboxReader.class);

    /** Each move of the horizon wakes the release thread, so small moves are saved up. */
    private static final long MIN_HORIZON_STEP_MS = 100;

    private static final long GROUP_COMMIT_INTERVAL_NS = TimeUnit.SECONDS.toNanos(2);

    /** About what a record's objects take on the heap, and what it grows by in the log. */
    private static final int RECORD_OVERHEAD_BYTES = 256;

    private final Broker broker;
    private final RelayConfig config;
    private final KafkaCluster kafka;
    private final RelayCounters counters;
    private final Clock clock;
    private final FlowHealth health;
    private final ThrottledLog groupLog;

    private volatile InboxProgress progress = new InboxProgress(0);

    /** By the delay clock. Until the relay first catches up, this is when it started. */
    private volatile long readThroughMs;

    private long horizonMs = InboxProgress.NEVER_MS;
    private boolean hasComparedWithGroup;
    private long groupCommittedAtNs;
    private volatile Map<Integer, Long> groupOffsets = Map.of();

    public InboxReader(Broker broker, RelayConfig config, KafkaCluster kafka, RelayCounters counters) {
        this.broker = broker;
        this.config = config;
        this.kafka = kafka;
        this.counters = counters;
        clock = broker.env().clock();
        health = new FlowHealth("read its inbox", clock, counters);
        groupLog = new ThrottledLog(LOG, clock::monotonicNs);
        readThroughMs = broker.delayClock().wallMs();
        groupCommittedAtNs = clock.monotonicNs();
    }

    public RelayStatus.Flow status() {
        return health.toFlow(
                config.inboxTopic(),
                progress.lagOffsets(),
                Math.max(broker.delayClock().wallMs() - readThroughMs, 0));
    }

    @Override
    public void run() {
        try {
            while (!Thread.currentThread().isInterrupted()) {
                Thread.sleep(readUntilFailure());
            }
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
        }
    }

    /** Returns how long to wait before the next attempt. */
    private long readUntilFailure() throws InterruptedException {
        try {
            read();
            return 0;
        } catch (InboxFetcher.InboxChangedException e) {
            LOG.info("The relay checks its position in the inbox again. {}", e.getMessage());
            return MIN_HORIZON_STEP_MS;
        } catch (ExecutionException | RuntimeException | Error e) {
            // A node that is stopping, or has lost the lead, expects its work to fail.
            boolean isStopping = Thread.currentThread().isInterrupted()
                    || !broker.leadership().isLeading();
            return isStopping ? MIN_HORIZON_STEP_MS : health.failed(e);
        }
    }

    private void read() throws InterruptedException, ExecutionException {
        broker.leadership().featureLevel().require(FeatureLevel.RELAY, "The relay");
        KafkaTopic inbox = kafka.inbox();
        var topics = new LocalTopics(broker, config, inbox.partitionCount());
        var unused =
                topics.deadLetters(); // It is created first, because a limit on topics is one reason for a dead letter.
        var writer = new InboxWriter(broker, inbox, topics);
        Map<Integer, Long> nextOffsets = storeStartingOffsets(inbox);
        progress = new InboxProgress(inbox.partitionCount());
        try (var fetcher = new InboxFetcher(kafka, config.name(), inbox, broker.delayClock())) {
            while (!Thread.currentThread().isInterrupted()) {
                for (InboxFetcher.Part fetched : fetcher.poll(nextOffsets)) {
                    long nextOffset = store(fetched, requireNonNull(nextOffsets.get(fetched.partition())), writer);
                    nextOffsets.put(fetched.partition(), nextOffset);
                    progress.stored(fetched, nextOffset);
                    health.succeeded();
                }
                moveHorizon();
                commitToGroup(nextOffsets);
            }
        }
    }

    private Map<Integer, Long> storeStartingOffsets(KafkaTopic inbox) throws InterruptedException, ExecutionException {
        // This waits for any earlier write of the position whose outcome is not known.
        broker.writes().commitEmptyFrame().get();
        StartingOffsets.Decision start = new StartingOffsets(config, kafka, counters, clock)
                .decide(inbox, broker.relayPositions().inbox(), !hasComparedWithGroup);
        Optional<InboxAppend.Refusal> refusal = broker.appender()
                .newInboxAppend()
                .submit(new InboxPosition(inbox.id(), Map.copyOf(start.offsets())))
                .get();
        if (refusal.isPresent()) {
            throw refusal.get().cause();
        }
        start.report().run();
        hasComparedWithGroup = true;
        return new HashMap<>(start.offsets());
    }

    /** Stores the fetched records, and returns the offset after them. */
    private long store(InboxFetcher.Part fetched, long firstOffset, InboxWriter writer)
            throws InterruptedException, ExecutionException {
        long nowMs = broker.delayClock().wallMs();
        // A test clock is ahead of the clocks of Kafka's brokers. If theirs is the one that is ahead, a delay counts
        // from now.
        long aheadMs = Math.max(nowMs - clock.wallMs(), 0);
        var scan = new InboxScan(
                fetched,
                firstOffset,
                appendedMs -> Math.min(appendedMs, nowMs - aheadMs) + aheadMs,
                broker.decompressors(),
                (int) Math.min(broker.env().heap().inflatedBatchBytes(), ValidationBudget.MAX_INFLATED_BYTES));
        for (long storedOffset = firstOffset; ; storedOffset = scan.nextOffset()) {
            var records = new ArrayList<InboxRecord>();
            long bytes = 0;
            for (InboxRecord next; bytes < writer.maxWriteBytes() && (next = scan.next()) != null; ) {
                records.add(next);
                bytes += next.content().limit() + RECORD_OVERHEAD_BYTES;
            }
            if (scan.nextOffset() == storedOffset) {
                return storedOffset;
            }
            writer.store(fetched.partition(), records, scan.nextOffset());
            counters.noteTaken(records.size());
        }
    }

    private void moveHorizon() {
        long throughMs = progress.readThroughMs();
        if (throughMs == InboxProgress.NEVER_MS) {
            return;
        }
        readThroughMs = throughMs;
        long nextMs = throughMs + config.cancelMarginMs();
        if (nextMs < horizonMs || nextMs >= horizonMs + MIN_HORIZON_STEP_MS) {
            horizonMs = nextMs;
            broker.setReleaseHorizon(horizonMs);
        }
    }

    /**
     * Copies the position to a consumer group, where Kafka's tools show the lag, and where the next start can see that a backup has been restored.
     * The log is flushed first, or a power cut would look like such a restore.
     */
    private void commitToGroup(Map<Integer, Long> nextOffsets) {
        if (clock.monotonicNs() - groupCommittedAtNs < GROUP_COMMIT_INTERVAL_NS || nextOffsets.equals(groupOffsets)) {
            return;
        }
        groupCommittedAtNs = clock.monotonicNs();
        Map<Integer, Long> offsets = Map.copyOf(nextOffsets);
        var unused = broker.writes()
                .commitEmptyFrame()
                .thenComposeAsync(
                        flushed -> kafka.commitOffsets(config.name(), config.inboxTopic(), offsets), broker.readers())
                .whenComplete((committed, failure) -> {
                    if (failure == null) {
                        groupOffsets = offsets;
                    } else if (broker.leadership().isLeading()) {
                        groupLog.warn(
                                "The relay cannot copy its position to the group {} on Kafka. No record depends on that. {}",
                                config.name(),
                                Errors.maybeUnwrapException(failure).getMessage());
                    }
                });
    }
}
