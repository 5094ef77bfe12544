package io.tarry.coordinator.group;

import static java.util.Objects.requireNonNull;

import io.tarry.broker.Broker;
import io.tarry.broker.config.TopicSettings;
import io.tarry.broker.write.WriteErrors;
import io.tarry.store.Command;
import io.tarry.store.Refusal;
import io.tarry.store.Store;
import io.tarry.store.codec.Encoder;
import io.tarry.store.log.EntryKind;
import io.tarry.store.log.Frame;
import io.tarry.store.log.FrameBuilder;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.LongConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.Record;
import org.apache.kafka.coordinator.common.runtime.PartitionWriter;
import org.apache.kafka.storage.internals.log.LogConfig;
import org.apache.kafka.storage.internals.log.VerificationGuard;

/** Makes each batch of the coordinator one entry of the CommitLog. Its one event thread appends. */
final class GroupLogWriter implements PartitionWriter {
    /** The most that one change to a group may write, unless a segment is smaller. */
    static final int MAX_BATCH_BYTES = 8 << 20;

    private final Store store;
    private final TopicSettings topicSettings;
    private final int timeoutMs;
    private final LogConfig config;
    private long endOffset;
    private LongConsumer onCommit = offset -> {};

    GroupLogWriter(Broker broker, long endOffset, int timeoutMs) {
        this.store = broker.store();
        this.topicSettings = broker.topicSettings();
        this.endOffset = endOffset;
        this.timeoutMs = timeoutMs;
        // A record takes slightly more room in an entry than in a batch.
        int maxBatchBytes = Math.min(MAX_BATCH_BYTES, store.log().maxEntryBytes() / 4 * 3);
        config = new LogConfig(Map.of(TopicConfig.MAX_MESSAGE_BYTES_CONFIG, maxBatchBytes));
    }

    /**
     * Returns once the batch has its place in the log, which is before it commits. The coordinator has already applied
     * the records, and takes them back only if this throws, so a refusal cannot be left for later.
     */
    @Override
    public long append(TopicPartition shard, VerificationGuard guard, MemoryRecords batch, short transactionVersion) {
        if (batch.sizeInBytes() > config.maxMessageSize()) {
            throw new InvalidRequestException(
                    "The change to the group takes %d bytes, and the limit is %d. Use fewer members, topics or metadata."
                            .formatted(batch.sizeInBytes(), config.maxMessageSize()));
        }
        Encoder body = GroupRecords.newEntry(endOffset, batch.sizeInBytes());
        long nextOffset = endOffset;
        for (Record record : batch.records()) {
            GroupRecords.addRecord(body, record.key(), record.value());
            nextOffset++;
        }
        var append = new Append(body.toBuffer(), nextOffset);
        store.submit(append);
        append.awaitPlace();
        endOffset = nextOffset;
        return endOffset;
    }

    @Override
    public LogConfig config(TopicPartition shard) {
        return config;
    }

    @Override
    public synchronized void registerListener(TopicPartition shard, PartitionWriter.Listener listener) {
        onCommit = offset -> listener.onHighWatermarkUpdated(shard, offset);
    }

    @Override
    public void deregisterListener(TopicPartition shard, PartitionWriter.Listener listener) {
        stopReporting();
    }

    synchronized void stopReporting() {
        onCommit = offset -> {};
    }

    private synchronized void reportCommitted(long offset) {
        onCommit.accept(offset);
    }

    @Override
    public CompletableFuture<VerificationGuard> maybeStartTransactionVerification(
            TopicPartition shard, String transactionalId, long producerId, short producerEpoch, int apiVersion) {
        throw new UnsupportedOperationException("Tarry has no transactions.");
    }

    @Override
    public CompletableFuture<Void> deleteRecords(TopicPartition shard, long beforeOffset) {
        throw new UnsupportedOperationException("A snapshot replaces the records of groups.");
    }

    private final class Append implements Command {
        private final ByteBuffer body;
        private final long nextOffset;

        /** Whoever completes this first, the writer or the one who waits, settles whether the entry is written. */
        private final CompletableFuture<Boolean> placed = new CompletableFuture<>();

        private boolean written;

        Append(ByteBuffer body, long nextOffset) {
            this.body = body;
            this.nextOffset = nextOffset;
        }

        void awaitPlace() {
            try {
                placed.get(timeoutMs, TimeUnit.MILLISECONDS);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                refused(Refusal.STOPPED);
            } catch (TimeoutException e) {
                refused(Refusal.STALLED);
            } catch (ExecutionException e) {
                throw (ApiException) requireNonNull(e.getCause());
            }
            placed.join();
        }

        @Override
        public int maxBytes() {
            return Frame.entryBytes(body.remaining());
        }

        @Override
        public void decide(FrameBuilder frame) {
            written = placed.complete(true);
            if (written) {
                frame.add(EntryKind.GROUP_RECORDS, 0, 0, body);
                if (topicSettings.policyOf(Map.of()).flushRecords() == 1) {
                    frame.requireFlush();
                }
            }
        }

        @Override
        public void committed() {
            if (written) {
                reportCommitted(nextOffset);
            }
        }

        @Override
        public void refused(Refusal refusal) {
            placed.completeExceptionally(WriteErrors.refused(refusal));
        }
    }
}
