package io.tarry.relay.out;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.tarry.broker.config.RelayRoute;
import io.tarry.broker.find.FoundRecord;
import io.tarry.broker.positions.Transfer;
import io.tarry.relay.config.RelayConfig;
import io.tarry.relay.kafka.DeadLetter;
import io.tarry.relay.kafka.KafkaCluster;
import io.tarry.relay.kafka.KafkaTopic;
import io.tarry.relay.kafka.RelayProducers;
import io.tarry.store.env.Clock;
import io.tarry.store.record.Batch;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.zip.CRC32;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InvalidTimestampException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.record.internal.CompressionType;
import org.apache.kafka.common.record.internal.DefaultRecord;
import org.jspecify.annotations.Nullable;

/**
 * The transactional producer of one target. Each transaction has the records of a transfer, and stores that transfer's id in the target's consumer
 * group. One thread at a time uses it. After any failure it has to be closed.
 *
 * <p>Each target has a transactional id of its own, because Kafka lets an id begin no transaction while its last one has a partition that is
 * unavailable. With a shared id, one sick target would stop them all.
 */
final class TargetProducer implements AutoCloseable {

    /** Thrown if Kafka refuses a record for what it is, so that sending it again would not help. */
    static final class RecordRejectedException extends KafkaException {
        final transient SourceRecord record;

        RecordRejectedException(SourceRecord record, Exception reason) {
            super(reason.getMessage());
            this.record = record;
        }
    }

    /** How many records a transaction has delivered to the target, and how many to the dead-letter topic. */
    record Sent(int records, int deadLetters) {}

    private record Failure(SourceRecord record, Exception cause) {}

    private final KafkaCluster kafka;
    private final RelayConfig config;
    private final Clock delayClock;
    private final String name;

    /** The transactional id, which also names the group. */
    private final String id;

    private final Producer<byte[], byte[]> producer;
    private final int producerBatchBytes;

    private KafkaTopic deadLetters;
    private @Nullable KafkaTopic target;

    TargetProducer(
            KafkaCluster kafka,
            RelayConfig config,
            Clock delayClock,
            KafkaTopic deadLetters,
            int shard,
            String name,
            @Nullable KafkaTopic target) {
        this.kafka = kafka;
        this.config = config;
        this.delayClock = delayClock;
        this.name = name;
        // Several shards may forward to one target, and must not fence each other. No topic's name has an @.
        this.id = config.name() + "." + name + (shard == 0 ? "" : "@" + shard);
        this.deadLetters = deadLetters;
        this.target = target;
        producerBatchBytes = smallestLimit();
        producer = RelayProducers.open(kafka, id, producerBatchBytes, config.compression());
    }

    private int smallestLimit() {
        return Math.min(
                deadLetters.maxBatchBytes(),
                requireNonNullElse(target, deadLetters).maxBatchBytes());
    }

    /**
     * Fences every earlier producer of the target, and waits until its last transaction has ended. Returns the id of the last transfer that
     * committed, or {@link Transfer#NO_ID} if Kafka knows of none.
     */
    long fence() throws InterruptedException {
        producer.initTransactions();
        OffsetAndMetadata stored = kafka.committedOffsets(id, deadLetters).get(0);
        return stored != null && stored.metadata().matches("\\d{1,18}")
                ? Long.parseLong(stored.metadata())
                : Transfer.NO_ID;
    }

    /** Throws unless the records can be sent now. Call this before a transfer is opened for them. */
    void checkReadyFor(List<SourceRecord> records) throws InterruptedException {
        // An operator may just have changed the topics so that they take such a record.
        if (target == null
                || records.stream().anyMatch(record -> problemWith(record) != null || lacksPartition(record))) {
            target = kafka.describe(name);
            deadLetters = kafka.deadLetterTopic();
        }
        if (target == null) {
            throw missing(name);
        }
        if (smallestLimit() < producerBatchBytes && smallestLimit() < RelayProducers.BATCH_BYTES) {
            throw new KafkaException(
                    "The topic's max.message.bytes has been lowered, so the relay needs a new producer.");
        }
        for (SourceRecord record : records) {
            if (lacksPartition(record)) {
                throw new KafkaException(
                        "The topic %s has %d partitions on Kafka, and relay.partitioner=same needs one for %s. Add partitions, or change that setting."
                                .formatted(name, target.partitionCount(), record.source()));
            }
        }
    }

    static KafkaException missing(String target) {
        return new KafkaException(
                "There is no topic " + target + " on Kafka, and the relay never creates a target. Create it there.");
    }

    private boolean lacksPartition(SourceRecord record) {
        return partitionerOf(record) == RelayRoute.Partitioner.SAME
                && record.source().index() >= requireNonNull(target).partitionCount();
    }

    private RelayRoute.Partitioner partitionerOf(SourceRecord record) {
        RelayRoute route = record.source().topic().policy().relay();
        return name.equals(deadLetters.name())
                ? RelayRoute.Partitioner.JAVA
                : requireNonNullElse(route == null ? null : route.partitioner(), config.partitioner());
    }

    /** Finds what Kafka would refuse. A refusal aborts a transaction, whose other records a {@code read_uncommitted} consumer then sees twice. */
    private @Nullable String problemWith(SourceRecord source) {
        FoundRecord record = source.content();
        KafkaTopic topic = requireNonNull(target);
        int maxBytes =
                config.compression() == CompressionType.NONE ? topic.maxBatchBytes() : KafkaTopic.MAX_BATCH_BYTES;
        if (source.weight() + DeadLetter.BATCH_OVERHEAD_BYTES > maxBytes && batchBytesOf(record) > maxBytes) {
            return "The record takes %d bytes, and the limit for the topic %s is %d."
                    .formatted(batchBytesOf(record), name, maxBytes);
        }
        return topic.isCompacted() && record.key() == null
                ? "The topic " + name + " is compacted, so each record needs a key."
                : null;
    }

    private static int batchBytesOf(FoundRecord record) {
        return Batch.HEADER_BYTES
                + DefaultRecord.sizeInBytes(
                        0,
                        0,
                        sizeOf(record.key()),
                        sizeOf(record.value()),
                        headersOf(record).toArray(Header[]::new));
    }

    /**
     * Sends the records and the transfer's id in one transaction, and commits it. If this throws, the transaction may still have committed.
     *
     * @param rejections the records that Kafka has refused before
     */
    Sent send(long transferId, List<SourceRecord> records, Rejections rejections) {
        // When one record fails, the producer fails others with the same exception. So only the first failure says
        // whose fault it is.
        var firstFailure = new AtomicReference<Failure>();
        int deadLetterCount = 0;
        try {
            producer.beginTransaction();
            for (SourceRecord record : records) {
                ProducerRecord<byte[], byte[]> outgoing = toOutgoing(record, rejections.of(record));
                deadLetterCount += outgoing.topic().equals(deadLetters.name()) ? 1 : 0;
                var unused = producer.send(outgoing, (stored, failure) -> {
                    if (failure != null) {
                        firstFailure.compareAndSet(null, new Failure(record, failure));
                    }
                });
            }
            storeTransferId(transferId);
            producer.commitTransaction();
            return new Sent(records.size() - deadLetterCount, deadLetterCount);
        } catch (KafkaException | IllegalStateException e) {
            throw explain(e, firstFailure);
        }
    }

    private KafkaException explain(RuntimeException thrown, AtomicReference<Failure> firstFailure) {
        // Closing waits for the callback of the record that failed, which may run a little after the failure is thrown.
        close();
        Failure first = firstFailure.get();
        if (first != null
                && (first.cause() instanceof RecordTooLargeException
                        || first.cause() instanceof InvalidRecordException
                        || first.cause() instanceof InvalidTimestampException)) {
            return new RecordRejectedException(first.record(), first.cause());
        }
        if (thrown instanceof TimeoutException) {
            return new KafkaException(
                    "A transaction has not committed in time. Check that Kafka runs, and that the topic exists and has enough replicas in sync.");
        }
        return new KafkaException("A transaction has failed.", thrown);
    }

    /** An offset needs a topic that exists, and the dead-letter topic is the only one that the relay always has. Only the metadata matters. */
    @SuppressWarnings("removal") // The group has no members, so there is no consumer to ask for its metadata.
    private void storeTransferId(long transferId) {
        producer.sendOffsetsToTransaction(
                Map.of(new TopicPartition(deadLetters.name(), 0), new OffsetAndMetadata(0, Long.toString(transferId))),
                new ConsumerGroupMetadata(id));
    }

    private ProducerRecord<byte[], byte[]> toOutgoing(SourceRecord record, Rejections.@Nullable Rejection rejection) {
        String problem = rejection == null ? problemWith(record) : rejection.reason();
        if (problem == null) {
            return toOutgoing(name, partitionOf(record), record.content());
        }
        int maxBytes = rejection != null && rejection.includesDeadLetter() ? 0 : deadLetters.maxBatchBytes();
        return toOutgoing(
                deadLetters.name(),
                null,
                record.toDeadLetter(problem).of(record.content(), delayClock.wallMs(), maxBytes));
    }

    /** Returns null to leave the choice to the Java producer. It hashes a key, and spreads the records that have none. */
    private @Nullable Integer partitionOf(SourceRecord record) {
        ByteBuffer key = record.content().key();
        return switch (partitionerOf(record)) {
            case JAVA -> null;
            case SAME -> record.source().index();
            case LIBRDKAFKA -> key == null ? null : librdkafkaPartitionOf(key);
        };
    }

    private int librdkafkaPartitionOf(ByteBuffer key) {
        var hash = new CRC32();
        hash.update(key.duplicate());
        return (int) (hash.getValue() % producer.partitionsFor(name).size());
    }

    private ProducerRecord<byte[], byte[]> toOutgoing(String topic, @Nullable Integer partition, FoundRecord record) {
        return new ProducerRecord<>(
                topic,
                partition,
                timestampOf(record),
                bytesOf(record.key()),
                bytesOf(record.value()),
                headersOf(record));
    }

    /** Returns null for the present time. A test clock dates its releases in the future, which Kafka would refuse. */
    private @Nullable Long timestampOf(FoundRecord record) {
        boolean isAhead = delayClock.leadMs() > 0 && record.timestamp() > delayClock.wallMs() - delayClock.leadMs();
        return record.timestamp() < 0 || isAhead ? null : record.timestamp();
    }

    private static List<Header> headersOf(FoundRecord record) {
        var headers = new ArrayList<Header>(record.headers().size());
        record.headers().forEach(header -> headers.add(new RecordHeader(header.name(), bytesOf(header.value()))));
        return headers;
    }

    /** Each buffer of a copied record fills its array. */
    @SuppressWarnings("ByteBufferBackingArray")
    private static byte @Nullable [] bytesOf(@Nullable ByteBuffer copy) {
        return copy == null ? null : copy.array();
    }

    private static int sizeOf(@Nullable ByteBuffer bytes) {
        return bytes == null ? -1 : bytes.remaining();
    }

    @Override
    public void close() {
        producer.close(Duration.ZERO);
    }
}
