package io.tarry.coordinator.share;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarry.broker.browse.RecordBrowser;
import io.tarry.broker.browse.RecordPage;
import io.tarry.broker.find.FoundRecord;
import io.tarry.broker.topic.Partition;
import io.tarry.broker.topic.Topic;
import io.tarry.broker.topic.Topics;
import io.tarry.coordinator.share.state.OffsetRange;
import io.tarry.coordinator.share.state.SharePartition;
import io.tarry.coordinator.share.state.ShareRules;
import io.tarry.store.env.Clock;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.folder.WritePriority;
import io.tarry.store.log.format.Frame;
import io.tarry.store.monitor.ThrottledLog;
import io.tarry.store.record.Batch;
import io.tarry.store.record.RecordCursor;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.CompressionType;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Writes the pending dead letters of a share partition. They go in the same frame as the entry that marks their records
 * as finished, so a crash neither loses nor repeats a dead letter. Thread-safe, but only one call at a time may run for
 * each share partition.
 */
final class DeadLetters {
    private static final Logger LOG = LoggerFactory.getLogger(DeadLetters.class);

    private static final int MAX_LETTERS = 256;

    /** One write takes dead letters until they reach this size. */
    private static final int TARGET_BYTES = 64 * 1024;

    private static final String HEADER_PREFIX = "__dlq.errors.";

    private final Topics topics;
    private final RecordBrowser browser;
    private final Clock delayClock;
    private final int maxEntryBytes;
    private final SharePartitions partitions;
    private final ThrottledLog waitingLog;

    DeadLetters(Topics topics, RecordBrowser browser, SharePartitions partitions, Clock delayClock, int maxEntryBytes) {
        this.topics = topics;
        this.browser = browser;
        this.delayClock = delayClock;
        this.maxEntryBytes = maxEntryBytes;
        this.partitions = partitions;
        waitingLog = new ThrottledLog(LOG, delayClock::monotonicNs);
    }

    /** Writes the next pending dead letters. May wait for the disk. Completes with true if any record was finished. */
    CompletableFuture<Boolean> sendSome(SharePartition share, ShareRules rules) {
        List<OffsetRange> dead = share.firstAwaitingDeadLetter(MAX_LETTERS);
        if (dead.isEmpty()) {
            return CompletableFuture.completedFuture(false);
        }
        if (rules.deadLetterTopic().isEmpty()) {
            return partitions
                    .write(share, MAX_LETTERS, () -> share.archive(dead))
                    .thenApply(done -> true);
        }
        Topic topic = topics.named(rules.deadLetterTopic());
        if (topic == null
                || !topic.policy().takesDeadLetters()
                || topic.policy().cleanup().compacts()) {
            warn(
                    share,
                    "Create the topic %s, not compacted, with errors.deadletterqueue.group.enable=true."
                            .formatted(rules.deadLetterTopic()));
            return CompletableFuture.completedFuture(false);
        }
        List<Partition> local =
                topic.partitions().stream().filter(Partition::isLocal).toList();
        if (local.isEmpty()) {
            warn(
                    share,
                    "The topic %s has no partition on shard %d yet, and gets one when shard 0 has a leader."
                            .formatted(topic.name(), topics.shard()));
            return CompletableFuture.completedFuture(false);
        }
        Partition target = local.get(share.key().index() % local.size());
        var sent = new ArrayList<OffsetRange>();
        var letters = new ArrayList<ByteBuffer>();
        int bytes = 0;
        for (OffsetRange range : dead) {
            if (sent.size() >= MAX_LETTERS || bytes >= TARGET_BYTES) {
                break;
            }
            Map<Long, FoundRecord> originals = new HashMap<>();
            long end = rules.copiesDeadRecords() ? read(share.partition(), range, originals) : range.end();
            for (long offset = range.first();
                    offset < end && sent.size() < MAX_LETTERS && bytes < TARGET_BYTES;
                    offset++) {
                OffsetRange one = range.between(offset, offset + 1);
                ByteBuffer letter = letter(share, one, originals.get(offset), target);
                sent.add(one);
                letters.add(letter);
                bytes += Frame.entryBytes(letter.limit());
            }
        }
        return partitions
                .write(share, WritePriority.RELEASE, bytes, MAX_LETTERS, frame -> {
                    if (!target.acceptsWrites()) {
                        throw Errors.UNKNOWN_TOPIC_OR_PARTITION.exception();
                    }
                    letters.forEach(letter -> target.append(frame, letter));
                    return share.archive(sent);
                })
                .thenApply(done -> true);
    }

    /** Reads the first records of a range, and returns the offset at which reading stopped. */
    private long read(Partition partition, OffsetRange range, Map<Long, FoundRecord> into) {
        try {
            RecordPage page = browser.read(partition, range.first(), (int) Math.min(range.records(), MAX_LETTERS));
            page.records().forEach(record -> into.put(record.offset(), record));
            return Math.min(page.nextOffset(), range.end());
        } catch (DamagedFileException e) {
            LOG.error(
                    "The dead letter for offset {} of {} has no copy of its record: {}.",
                    range.first(),
                    partition,
                    e.getMessage());
            return range.first() + 1;
        }
    }

    /**
     * Builds one dead letter. If the original record is gone or would make the batch too large, the dead letter has
     * only the headers that identify the record.
     */
    private ByteBuffer letter(
            SharePartition share, OffsetRange dead, @Nullable FoundRecord original, Partition target) {
        var headers = new ArrayList<Header>();
        if (original != null) {
            original.headers().stream()
                    .filter(header -> !header.name().startsWith(HEADER_PREFIX))
                    .forEach(header ->
                            headers.add(new RecordHeader(header.name(), Utils.toNullableArray(header.value()))));
        }
        BiConsumer<String, Object> add = (name, value) -> headers.add(
                new RecordHeader(HEADER_PREFIX + name, value.toString().getBytes(UTF_8)));
        add.accept("topic", share.partition().topic().name());
        add.accept("partition", share.key().index());
        add.accept("offset", dead.first());
        add.accept("group", share.key().groupId());
        add.accept("delivery.count", dead.deliveries());
        add.accept(
                "message",
                dead.state() == OffsetRange.State.REJECTED
                        ? "Offset rejected by client."
                        : "Offset delivery count exceeded the threshold.");

        long nowMs = delayClock.wallMs();
        var record = new SimpleRecord(
                nowMs,
                original == null ? null : original.key(),
                original == null ? null : original.value(),
                headers.toArray(Header[]::new));
        ByteBuffer batch = MemoryRecords.withRecords(target.compressionFor(CompressionType.NONE), record)
                .buffer();
        Batch.stamp(batch, target.timestampType(), nowMs);
        boolean fits = batch.limit() <= Math.min(target.maxBatchBytes(), maxEntryBytes - 2 * TARGET_BYTES)
                && headers.size() <= RecordCursor.MAX_HEADERS;
        return fits || original == null ? batch : letter(share, dead, null, target);
    }

    private void warn(SharePartition share, String remedy) {
        waitingLog.warn(
                "Dead letters of the share group {} are waiting. {}",
                share.key().groupId(),
                remedy);
    }
}
