package io.tarry.broker.simulation;

import io.tarry.broker.testing.Fetched;
import io.tarry.broker.topic.Partition;
import io.tarry.store.record.Batch;
import io.tarry.store.testing.Received;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The model of one partition: the record at each offset so far, and how many of those records must survive a restart.
 */
final class ModelPartition {
    private record Decoded(ByteBuffer bytes, List<Received> records) {}

    final ModelTopic topic;
    final int index;

    private final Simulation simulation;
    private final List<SentBatch> batches = new ArrayList<>();
    private final Map<String, SentRecord> byId = new HashMap<>();
    /** By offset. */
    private final List<PlacedRecord> log = new ArrayList<>();
    /** The offsets that compaction has been seen to remove. */
    private final BitSet compacted = new BitSet();

    private final CleaningRules cleaning;

    private final ModelTimers timers = new ModelTimers();
    private final Map<Long, Decoded> decoded = new HashMap<>();
    private Partition live;
    private long startOffset;
    private long allowedStartOffset;
    private long durableStartOffset;
    private long durableEndOffset;
    private boolean mayHaveLostTail;
    private boolean changed;

    ModelPartition(Simulation simulation, ModelTopic topic, int index) {
        this.simulation = simulation;
        this.topic = topic;
        this.index = index;
        this.cleaning = new CleaningRules(simulation, topic, Collections.unmodifiableList(log));
        this.live = simulation.broker.partition(topic.name, index);
    }

    Partition live() {
        return live;
    }

    long endOffset() {
        return log.size();
    }

    long lastDueMs() {
        return timers.lastDueMs();
    }

    Stream<String> pendingIds() {
        return timers.ids();
    }

    void add(SentBatch batch) {
        batches.add(batch);
        batch.records.forEach(record -> byId.put(record.id, record));
        batch.records.stream().filter(record -> record.isTimer).forEach(timers::add);
    }

    /** Makes the next {@link #observe} check the batches. */
    void batchChanged() {
        changed = true;
    }

    void allowStartAt(long offset) {
        allowedStartOffset = Math.max(allowedStartOffset, offset);
    }

    /** Reads the records that are new since the last call. This sees every record before anything can delete it. */
    void observe() {
        timers.watchClock(simulation.broker.nowMs(), simulation.tickCounter.tick());
        Violation.check(live.endOffset() >= log.size(), "%s ends at %d: records were lost", this, live.endOffset());
        if (live.endOffset() > log.size()) {
            for (ByteBuffer batch : batchesFrom(log.size())) {
                long lastOffset = Batch.lastOffset(batch, 0);
                decode(batch).forEach(record -> append(record, record.offset() == lastOffset ? batch.limit() : 0));
            }
            Violation.check(live.endOffset() == log.size(), "%s has a gap at its end", this);
        }
        if (changed) {
            batches.forEach(SentBatch::checkWhole);
            changed = false;
        }
        observeStart();
    }

    private void observeStart() {
        long start = live.startOffset();
        Violation.check(start >= startOffset, "%s starts at %d: deleted records were revived", this, start);
        if (start > allowedStartOffset) {
            for (long offset = allowedStartOffset; offset < start; offset++) {
                Violation.check(
                        offset < log.size() && cleaning.mayExpire((int) offset),
                        "%s has lost offset %d within its retention",
                        this,
                        offset);
            }
            simulation.note(this + " has expired up to " + start);
            allowStartAt(start);
        }
        startOffset = start;
    }

    private void append(Received received, int batchBytes) {
        Violation.check(received.offset() == log.size(), "%s has a gap at offset %d", this, log.size());
        SentRecord record = byId.get(received.header(SentRecord.ID));
        Violation.check(record != null && !record.batch.isAbsent(), "%s has invented or revived %s", this, received);
        record.arrivedAs(received);
        if (!record.isTimer) {
            checkArrivalOrder(record);
        }
        long earliestTick = record.isTimer
                ? timers.released(record)
                : record.batch.attempts.get(0).tick();
        record.batch.seen(simulation.tickCounter.tick());
        log.add(new PlacedRecord(record, earliestTick, topic.changes(), batchBytes));
    }

    private void checkArrivalOrder(SentRecord record) {
        for (PlacedRecord placed : log) {
            SentRecord earlier = placed.record();
            Violation.check(
                    earlier.isTimer || !record.surelyArrivedBefore(earlier),
                    "%s was reordered behind %s",
                    record,
                    earlier);
        }
    }

    /**
     * Reads and returns all records. They must be the ones first observed, except those that compaction may have
     * removed.
     */
    List<Received> audit() {
        var found = new ArrayList<Received>();
        batchesFrom(startOffset).forEach(batch -> found.addAll(decode(batch)));
        found.removeIf(record -> record.offset() < startOffset);
        var keys = new HashSet<String>();
        int next = 0;
        for (int offset = (int) startOffset; offset < log.size(); offset++) {
            Received expected = log.get(offset).received();
            if (next < found.size() && found.get(next).equals(expected)) {
                Violation.check(!compacted.get(offset), "%s has revived offset %d", this, offset);
                keys.add(found.get(next++).key());
            } else if (!compacted.get(offset)) {
                Violation.check(
                        cleaning.mayBeCompacted(offset, keys.contains(expected.key())),
                        "%s has lost %s",
                        this,
                        expected);
                simulation.note(
                        this + " has compacted away " + (expected.value() == null ? "the tombstone at " : "") + offset);
                compacted.set(offset);
            }
        }
        Violation.check(next == found.size(), "%s has records that it never had before", this);
        return found;
    }

    private List<ByteBuffer> batchesFrom(long fromOffset) {
        var found = new ArrayList<ByteBuffer>();
        for (long offset = fromOffset; offset < live.endOffset(); ) {
            Fetched fetched = simulation.broker.peek(topic.name, index, offset);
            if (fetched.nextOffset() <= offset) {
                throw new Violation(
                        "%s has lost offset %d: a fetch gives %s".formatted(this, offset, fetched.error()),
                        fetched.error().exception());
            }
            found.addAll(fetched.batches());
            offset = fetched.nextOffset();
        }
        return found;
    }

    /** The records that a consumer which fetched from this offset would take from the response. */
    List<Received> recordsOf(Fetched fetched, long offset) {
        var records = new ArrayList<Received>();
        fetched.batches().forEach(batch -> records.addAll(decode(batch)));
        records.removeIf(record -> record.offset() < offset);
        return records;
    }

    /**
     * Decodes a batch, with a cache. Audits read the same bytes repeatedly, and decoding would otherwise dominate the
     * running time.
     */
    private List<Received> decode(ByteBuffer batch) {
        return decoded.compute(
                        Batch.baseOffset(batch, 0),
                        (offset, last) -> last != null && last.bytes().equals(batch)
                                ? last
                                : new Decoded(batch, Received.decode(batch)))
                .records();
    }

    void flushed() {
        durableStartOffset = live.startOffset();
        durableEndOffset = live.endOffset();
        batches.forEach(SentBatch::flushed);
    }

    void unflushedMayBeLost() {
        startOffset = durableStartOffset;
        compacted.clear();
        mayHaveLostTail = !topic.hasAlwaysFlushed();
        batches.forEach(SentBatch::unflushedMayBeLost);
    }

    void recovered() {
        live = simulation.broker.partition(topic.name, index);
        Violation.check(
                live.endOffset() >= durableEndOffset,
                "%s ends at %d: flushed records were lost",
                this,
                live.endOffset());
        while (mayHaveLostTail && log.size() > live.endOffset()) {
            SentRecord cut = log.remove(log.size() - 1).record();
            simulation.note(cut + " was cut off");
            cut.cutOff();
            if (cut.isTimer) {
                timers.add(cut);
            }
        }
        mayHaveLostTail = false;
        allowedStartOffset = Math.min(allowedStartOffset, log.size());
        observe();
        batches.forEach(batch -> batch.recovered(simulation.tickCounter.tick()));
        batches.forEach(SentBatch::checkWhole);
        timers.recovered();
        audit();
    }

    void caughtUp(long wallMs) {
        timers.checkReleasedUpTo(wallMs);
    }

    @Override
    public String toString() {
        return topic.name + "-" + index;
    }
}
