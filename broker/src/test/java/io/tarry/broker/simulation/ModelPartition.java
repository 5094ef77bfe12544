package io.tarry.broker.simulation;

import io.tarry.broker.testing.Fetched;
import io.tarry.broker.topic.Partition;
import io.tarry.store.record.Batch;
import io.tarry.store.testing.Received;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** One partition: the record at each offset so far, and how many of them a restart must bring back. */
final class ModelPartition {
    private record Decoded(ByteBuffer bytes, List<Received> records) {}

    final ModelTopic topic;
    final int index;

    private final Simulation simulation;
    private final List<SentBatch> batches = new ArrayList<>();
    private final Map<String, SentRecord> byId = new HashMap<>();
    /** By offset. */
    private final List<SentRecord> log = new ArrayList<>();

    private final PendingTimers timers = new PendingTimers();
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

    void add(SentBatch batch) {
        batches.add(batch);
        batch.records.forEach(record -> byId.put(record.id, record));
        batch.records.stream().filter(record -> record.held).forEach(timers::add);
    }

    /** Has the batches checked at the next look. */
    void batchChanged() {
        changed = true;
    }

    void allowStartAt(long offset) {
        allowedStartOffset = Math.max(allowedStartOffset, offset);
    }

    /** Takes in what is new. Every record passes through here before anything can delete it. */
    void look() {
        timers.watchClock(simulation.broker.nowMs(), simulation.tick());
        Violation.check(live.endOffset() >= log.size(), "%s ends at %d: records were lost", this, live.endOffset());
        if (live.endOffset() > log.size()) {
            read(log.size()).forEach(this::append);
            Violation.check(live.endOffset() == log.size(), "%s has a gap at its end", this);
        }
        if (changed) {
            batches.forEach(SentBatch::checkWhole);
            changed = false;
        }
        long start = live.startOffset();
        Violation.check(start >= startOffset, "%s starts at %d: deleted records were revived", this, start);
        Violation.check(start <= allowedStartOffset, "%s starts at %d: records were lost", this, start);
        startOffset = start;
    }

    private void append(Received received) {
        Violation.check(received.offset() == log.size(), "%s has a gap at offset %d", this, log.size());
        SentRecord record = byId.get(received.header(SentRecord.ID));
        Violation.check(record != null && !record.batch.isAbsent(), "%s has invented or revived %s", this, received);
        record.arrivedAs(received);
        if (record.held) {
            timers.released(record);
        } else {
            checkArrivalOrder(record);
        }
        record.batch.seen(simulation.tick());
        log.add(record);
    }

    private void checkArrivalOrder(SentRecord record) {
        for (SentRecord earlier : log) {
            Violation.check(
                    earlier.held || !record.surelyArrivedBefore(earlier),
                    "%s was reordered behind %s",
                    record,
                    earlier);
        }
    }

    /** Reads and returns everything, and expects what was seen the first time. */
    List<Received> audit() {
        List<Received> expected =
                log.stream().skip(startOffset).map(SentRecord::received).toList();
        List<Received> found = read(startOffset);
        for (int i = 0; i < Math.max(expected.size(), found.size()); i++) {
            Received was = i < expected.size() ? expected.get(i) : null;
            Received is = i < found.size() ? found.get(i) : null;
            Violation.check(Objects.equals(was, is), "%s has lost %s, and has %s in its place", this, was, is);
        }
        return found;
    }

    private List<Received> read(long fromOffset) {
        var records = new ArrayList<Received>();
        for (long offset = fromOffset; offset < live.endOffset(); ) {
            Fetched fetched = simulation.broker.peek(topic.name, index, offset);
            Violation.check(
                    fetched.nextOffset() > offset,
                    "%s has lost offset %d: a fetch gives %s",
                    this,
                    offset,
                    fetched.error());
            records.addAll(recordsOf(fetched, offset));
            offset = fetched.nextOffset();
        }
        return records;
    }

    /** What a consumer that fetched from the offset takes from the answer. */
    List<Received> recordsOf(Fetched fetched, long offset) {
        var records = new ArrayList<Received>();
        fetched.batches().forEach(batch -> records.addAll(decode(batch)));
        records.removeIf(record -> record.offset() < offset);
        return records;
    }

    /** Audits read the same bytes again and again, and decoding them would be most of a run's time. */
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
            SentRecord cut = log.remove(log.size() - 1);
            cut.cutOff();
            if (cut.held) {
                timers.add(cut);
            }
        }
        mayHaveLostTail = false;
        look();
        batches.forEach(batch -> batch.recovered(simulation.tick()));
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
