package io.tarry.relay.out;

import io.tarry.broker.Broker;
import io.tarry.broker.positions.RelayPositions;
import io.tarry.broker.positions.Transfer;
import io.tarry.relay.config.RelayConfig;
import io.tarry.relay.kafka.KafkaCluster;
import io.tarry.relay.kafka.KafkaTopic;
import io.tarry.relay.status.RelayCounters;
import io.tarry.store.env.Clock;
import io.tarry.store.monitor.ThrottledLog;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Forwards records to one topic on Kafka, exactly once. One thread at a time calls {@link #step}.
 *
 * <p>Each transaction on Kafka is first stored in Tarry's log as an open {@link Transfer}, with a random id. The transaction commits that id together
 * with its records. After any failure, the next producer fences the last one and reads the id back, and so learns whether the records arrived. That
 * one write to the log does three more jobs:
 *
 * <ul>
 *   <li>It flushes the records, so that a power cut cannot take back one that Kafka has.
 *   <li>It proves that this node led after its producer was created. A later leader's producer therefore fences this one, never the reverse.
 *   <li>It exposes a restored backup, because Kafka then has an id that the log does not.
 * </ul>
 */
final class TargetForwarder {

    private static final Logger LOG = LoggerFactory.getLogger(TargetForwarder.class);

    /** Ids are below this, so that they have at most 18 digits. */
    private static final long ID_BOUND = 1_000_000_000_000_000_000L;

    /** What a step has left to do. */
    enum Progress {
        IDLE,
        /** Everything has been forwarded, but another step has to store that. */
        CAUGHT_UP,
        BEHIND
    }

    private final String name;
    private final RelayConfig config;
    private final KafkaCluster kafka;
    private final RelayPositions positions;
    private final Executor readers;
    private final Clock clock;
    private final Clock delayClock;
    private final int shard;
    private final RelayCounters counters;
    private final SourceClaims claims;
    private final TargetBacklog backlog;
    private final Rejections rejections = new Rejections();
    private final ThrottledLog deadLetterLog;

    private @Nullable TargetProducer producer;

    /** Whether the backlog's confirmed transfer is known to be Kafka's last. It is not at the start, nor after a failure. */
    private boolean isInStep;

    /** Whether the log has yet to learn how its open transfer ended. */
    private boolean hasUnstoredOutcome;

    /** This falls to 1 when Kafka refuses a record, so that few good records are aborted with the next bad one. */
    private int maxRecords = TargetBacklog.MAX_RECORDS;

    TargetForwarder(
            String name,
            Broker broker,
            RelayConfig config,
            KafkaCluster kafka,
            RelayCounters counters,
            SourceClaims claims) {
        this.name = name;
        this.config = config;
        this.kafka = kafka;
        this.counters = counters;
        this.claims = claims;
        positions = broker.relayPositions();
        readers = broker.readers();
        clock = broker.env().clock();
        delayClock = broker.delayClock();
        shard = broker.sharding().number();
        backlog = new TargetBacklog(broker.browser(), positions);
        deadLetterLog = new ThrottledLog(LOG, clock::monotonicNs);
    }

    TargetBacklog backlog() {
        return backlog;
    }

    boolean hasProducer() {
        return producer != null;
    }

    /** Forwards one transaction's worth of records, if there are any. If it throws, the next call picks up safely. */
    Progress step() throws InterruptedException, ExecutionException {
        try {
            if (!isInStep || (producer == null && backlog.lagOffsets() > 0)) {
                connect();
            }
            return backlog.lagOffsets() > 0 ? forward() : storeOutcome();
        } catch (TargetProducer.RecordRejectedException rejection) {
            noteFailure();
            maxRecords = 1;
            if (!rejections.add(rejection.record, "Kafka has refused the record: " + rejection.getMessage())) {
                throw new KafkaException(
                        "Kafka refuses a dead letter. Check the settings of the topic " + config.deadLetterTopic()
                                + ".",
                        rejection);
            }
            return Progress.BEHIND;
        } catch (InterruptedException | ExecutionException | RuntimeException | Error e) {
            noteFailure();
            throw e;
        }
    }

    private void noteFailure() {
        isInStep = false;
        closeProducer();
    }

    void closeProducer() {
        if (producer != null) {
            producer.close();
            producer = null;
        }
    }

    /** Opens a producer, and settles the open transfer by what Kafka has. */
    private void connect() throws InterruptedException, ExecutionException {
        // An open transfer is settled even if the target is gone or is no longer allowed, because its topics may now be
        // relayed elsewhere.
        boolean hasOpenTransfer = positions.stateOf(name).open().exists();
        if (!hasOpenTransfer) {
            checkIsAllowed();
        }
        KafkaTopic deadLetters = kafka.deadLetterTopic();
        KafkaTopic target = kafka.describe(name);
        if (target == null && !hasOpenTransfer && backlog.lagOffsets() > 0) {
            throw TargetProducer.missing(name);
        }
        producer = new TargetProducer(kafka, config, delayClock, deadLetters, shard, name, target);
        long lastId = producer.fence();
        settle(lastId);
        isInStep = true;
    }

    private void checkIsAllowed() {
        config.problemWithRoute(name).ifPresent(problem -> {
            throw new KafkaException(problem);
        });
    }

    private void settle(long kafkasId) throws InterruptedException, ExecutionException {
        // A write that timed out may still be in the writer's queue. If it opens a transfer, no transaction followed
        // it, so it is right to drop that.
        RelayPositions.TargetState stored = positions.stateOf(name);
        boolean hasCommitted =
                stored.open().exists() && kafkasId == stored.open().id();
        boolean isUnknown = kafkasId != Transfer.NO_ID && !hasCommitted && kafkasId != stored.confirmedId();
        backlog.confirm(
                hasCommitted ? stored.open() : new Transfer(isUnknown ? kafkasId : stored.confirmedId(), Map.of()));
        store(Transfer.NONE);
        // These are reported only after the write. A former leader also finds an unknown id, but its write fails.
        if (isUnknown) {
            counters.noteMismatch(
                    clock.wallMs(),
                    ("Kafka's topic %s has records from the relay that this log knows nothing of. The data folder has been restored from a backup"
                                    + " or replaced, or another Tarry has the same %s. The relay goes on from this log's position, so it skips nothing, but may repeat records.")
                            .formatted(name, RelayConfig.NAME));
        } else if (kafkasId == Transfer.NO_ID && stored.open().exists() && stored.confirmedId() != Transfer.NO_ID) {
            counters.noteMismatch(
                    clock.wallMs(),
                    ("Kafka no longer has the relay's position for the topic %s, so the last transaction is sent again and may repeat records."
                                    + " The relay's group has expired or been deleted, or so has the dead-letter topic.")
                            .formatted(name));
        }
    }

    private Progress forward() throws InterruptedException, ExecutionException {
        checkIsAllowed();
        if (producer == null) {
            return Progress.BEHIND; // The records have arrived since this step began.
        }
        TargetBacklog.Portion portion = read();
        if (portion.endOffsets().isEmpty()) {
            return storeOutcome(); // Another target still has the claim.
        }
        producer.checkReadyFor(portion.records());
        var transfer = new Transfer(ThreadLocalRandom.current().nextLong(1, ID_BOUND), portion.endOffsets());
        store(transfer);
        TargetProducer.Sent sent = producer.send(transfer.id(), portion.records(), rejections);

        backlog.confirm(transfer);
        hasUnstoredOutcome = true;
        rejections.forgetThoseIn(transfer);
        maxRecords = Math.min(2 * maxRecords, TargetBacklog.MAX_RECORDS);
        report(portion, sent);
        return portion.isAll() ? Progress.CAUGHT_UP : Progress.BEHIND;
    }

    /** The log is read on a reader thread, because the store waits for those before it unmaps its files, and does not interrupt them. */
    private TargetBacklog.Portion read() throws InterruptedException, ExecutionException {
        var reading = new FutureTask<>(() -> backlog.read(topic -> claims.claim(topic, name), maxRecords));
        readers.execute(reading);
        return reading.get();
    }

    private void report(TargetBacklog.Portion portion, TargetProducer.Sent sent) {
        counters.noteForwarded(sent.records());
        counters.noteDeadLetters(sent.deadLetters());
        portion.gaps().forEach(gap -> counters.noteGap(clock.wallMs(), gap));
        if (sent.deadLetters() > 0) {
            deadLetterLog.warn(
                    "The relay has sent {} records to {}. The header __dlq.errors.message of each says why.",
                    sent.deadLetters(),
                    config.deadLetterTopic());
        }
    }

    /** Stores that the last transfer has committed, unless that has been done. A transfer that follows at once stores this with its own entry. */
    Progress storeOutcome() throws InterruptedException, ExecutionException {
        if (hasUnstoredOutcome && isInStep) {
            store(Transfer.NONE);
        } else if (isInStep) {
            claims.release(name, Transfer.NONE);
        }
        return Progress.IDLE;
    }

    private void store(Transfer open) throws InterruptedException, ExecutionException {
        positions.store(name, backlog.confirmed(), open).get();
        hasUnstoredOutcome = false;
        backlog.confirm(new Transfer(backlog.confirmed().id(), Map.of()));
        claims.release(name, open);
    }
}
