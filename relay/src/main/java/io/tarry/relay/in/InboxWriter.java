package io.tarry.relay.in;

import static java.util.Objects.requireNonNull;

import io.tarry.broker.Broker;
import io.tarry.broker.find.FoundRecord;
import io.tarry.broker.positions.InboxPosition;
import io.tarry.broker.produce.InboxAppend;
import io.tarry.broker.produce.RecordsRefusedException;
import io.tarry.broker.topic.Partition;
import io.tarry.broker.topic.Topic;
import io.tarry.relay.kafka.DeadLetter;
import io.tarry.relay.kafka.KafkaTopic;
import io.tarry.store.codec.Encoder;
import io.tarry.store.record.BatchBuilder;
import io.tarry.store.record.RecordCursor;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.FeatureUpdateFailedException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.UnknownServerException;
import org.apache.kafka.common.record.TimestampType;
import org.jspecify.annotations.Nullable;

/**
 * Stores records from one partition of the inbox, in one frame with the position after them. A record that cannot be stored becomes a dead letter in
 * that frame. The inbox's thread owns it.
 */
final class InboxWriter {

    /** Keeps a write's batches and frame small. */
    private static final int MAX_WRITE_BYTES = 1 << 20;

    /** Consecutive records of one topic that were received at one time. They are validated as one batch. */
    private record Run(Topic topic, long receivedMs, List<InboxRecord> records) {}

    private final Broker broker;
    private final KafkaTopic inbox;
    private final LocalTopics topics;
    private final Encoder scratch = new Encoder();

    InboxWriter(Broker broker, KafkaTopic inbox, LocalTopics topics) {
        this.broker = broker;
        this.inbox = inbox;
        this.topics = topics;
    }

    /** Returns the bytes of records at which a write should take no more. */
    int maxWriteBytes() {
        return Math.min(MAX_WRITE_BYTES, topics.maxBatchBytes() / 2);
    }

    /** Returns whether a refusal is about the record or its topic. If not, it is about the broker, and the record has to wait. */
    static boolean isRecordsFault(@Nullable Throwable refusal) {
        return refusal instanceof ApiException
                && !(refusal instanceof RetriableException
                        || refusal instanceof UnknownServerException
                        || refusal instanceof FeatureUpdateFailedException);
    }

    /**
     * Returns when the records have committed. If it throws, a first part of them may have, and the stored position says which.
     *
     * @param nextOffset the position after the records
     */
    void store(int partition, List<InboxRecord> records, long nextOffset)
            throws InterruptedException, ExecutionException {
        var position = new InboxPosition(inbox.id(), Map.of(partition, nextOffset));
        var fullTopics = new HashMap<Topic, ApiException>();
        while (true) {
            InboxAppend.Refusal refusal =
                    new Write(partition, fullTopics).submit(records, position).orElse(null);
            if (refusal == null) {
                return;
            } else if (!isRecordsFault(refusal.cause())) {
                throw refusal.cause();
            } else if (refusal.topic() == null) {
                storeInParts(partition, records, nextOffset, refusal.cause());
                return;
            } else if (fullTopics.put(refusal.topic(), refusal.cause()) != null) {
                throw refusal.cause();
            }
        }
    }

    /** Stores records that were too large for one frame. */
    private void storeInParts(int partition, List<InboxRecord> records, long nextOffset, ApiException refusal)
            throws InterruptedException, ExecutionException {
        if (records.size() > 1) {
            int half = records.size() / 2;
            store(partition, records.subList(0, half), records.get(half).offset());
            store(partition, records.subList(half, records.size()), nextOffset);
        } else if (records.size() == 1 && records.get(0).problem() == null) {
            InboxRecord record = records.get(0);
            store(
                    partition,
                    List.of(new InboxRecord(
                            record.offset(),
                            record.timestamp(),
                            record.receivedMs(),
                            record.content(),
                            refusal.getMessage())),
                    nextOffset);
        } else {
            throw refusal;
        }
    }

    /** One attempt to store some records. */
    private final class Write {
        final InboxAppend append = broker.appender().newInboxAppend();
        final int partition;

        /** The topics that take no further timer, each with the reason. They still take cancels. */
        final Map<Topic, ApiException> fullTopics;

        final Map<Topic, Run> runs = new LinkedHashMap<>();

        Write(int partition, Map<Topic, ApiException> fullTopics) {
            this.partition = partition;
            this.fullTopics = fullTopics;
        }

        Optional<InboxAppend.Refusal> submit(List<InboxRecord> records, InboxPosition position)
                throws InterruptedException, ExecutionException {
            try {
                for (InboxRecord record : records) {
                    add(record);
                }
                for (Run run : runs.values()) {
                    addBatch(run);
                }
            } catch (InterruptedException | RuntimeException | Error e) {
                append.discard();
                throw e;
            }
            return append.submit(position).get();
        }

        private void add(InboxRecord record) throws InterruptedException {
            if (record.problem() != null) {
                addDeadLetter(record, record.problem());
                return;
            }
            Topic topic;
            try {
                topic = topics.forTarget(TargetHeader.targetOf(record.cursor()));
            } catch (ApiException refusal) {
                addDeadLetter(record, reasonOf(refusal));
                return;
            }
            Run run = runs.get(topic);
            if (run == null || run.receivedMs() != record.receivedMs()) {
                if (run != null) {
                    addBatch(run);
                }
                run = new Run(topic, record.receivedMs(), new ArrayList<>());
                runs.put(topic, run);
            }
            run.records().add(record);
        }

        /** Adds the records as one batch. If that is refused, it finds the records that are at fault by halving. */
        private void addBatch(Run run) throws InterruptedException {
            List<InboxRecord> records = run.records();
            try {
                append.add(partitionIn(run.topic()), toBatch(records), run.receivedMs(), fullTopics.get(run.topic()));
            } catch (ApiException refusal) {
                String reason = reasonOf(refusal);
                if (records.size() == 1) {
                    addDeadLetter(records.get(0), reason);
                } else {
                    addBatch(new Run(run.topic(), run.receivedMs(), records.subList(0, records.size() / 2)));
                    addBatch(new Run(
                            run.topic(), run.receivedMs(), records.subList(records.size() / 2, records.size())));
                }
            }
        }

        private ByteBuffer toBatch(List<InboxRecord> records) {
            var batch = new BatchBuilder(records.stream()
                    .mapToInt(record -> record.content().limit() + BatchBuilder.MAX_RECORD_OVERHEAD)
                    .sum());
            for (InboxRecord record : records) {
                scratch.truncate(0);
                TargetHeader.writeWithout(record.cursor(), scratch);
                batch.add(record.timestamp(), scratch.backing(), 0, scratch.size());
            }
            return batch.build(Compression.NONE, TimestampType.CREATE_TIME);
        }

        private void addDeadLetter(InboxRecord record, String reason) throws InterruptedException {
            Topic topic = topics.deadLetters();
            long nowMs = broker.delayClock().wallMs();
            RecordCursor original = record.cursor();
            int maxBytes = Math.min(topic.policy().maxBatchBytes(), topics.maxBatchBytes());
            var letter = new DeadLetter(inbox.name(), partition, record.offset(), reason);
            // A record with a great many headers would take far more heap as objects, and be refused in any case.
            FoundRecord content = original.headerCount() > RecordCursor.MAX_HEADERS / 2
                    ? letter.shortened(null, record.content().limit(), nowMs)
                    : letter.of(FoundRecord.of(partition, record.offset(), nowMs, original), nowMs, maxBytes);
            ByteBuffer encoded = InboxRecord.contentOf(content);
            var batch = new BatchBuilder(encoded.limit());
            batch.add(nowMs, encoded, 0, encoded.limit());
            append.add(partitionIn(topic), batch.build(Compression.NONE, TimestampType.CREATE_TIME), nowMs, null);
        }

        /** All records from one partition of the inbox go to one partition, so that they keep their order. */
        private Partition partitionIn(Topic topic) {
            return requireNonNull(topic.partition(partition % topic.partitionCount()));
        }
    }

    /** Returns the reason for a dead letter, or throws the refusal if the record is not at fault. */
    private static String reasonOf(ApiException refusal) {
        if (!isRecordsFault(refusal)) {
            throw refusal;
        }
        return refusal instanceof RecordsRefusedException refused
                ? refused.recordErrors().get(0).message()
                : String.valueOf(refusal.getMessage());
    }
}
