package io.tarry.protocol.api.records;

import io.tarry.broker.Broker;
import io.tarry.broker.PartitionRouter;
import io.tarry.broker.access.Quotas;
import io.tarry.broker.produce.AppendCommand;
import io.tarry.broker.produce.BatchAppender;
import io.tarry.broker.produce.ValidationBudget;
import io.tarry.broker.topic.Partition;
import io.tarry.broker.txn.TransactionalId;
import io.tarry.protocol.api.support.QuotaThrottle;
import io.tarry.protocol.handler.ApiHandler;
import io.tarry.protocol.handler.Request;
import io.tarry.store.record.Batch;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.InvalidRequiredAcksException;
import org.apache.kafka.common.errors.UnsupportedCompressionTypeException;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceRequestData.PartitionProduceData;
import org.apache.kafka.common.message.ProduceRequestData.TopicProduceData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.message.ProduceResponseData.PartitionProduceResponse;
import org.apache.kafka.common.message.ProduceResponseData.TopicProduceResponse;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.record.internal.CompressionType;
import org.apache.kafka.common.record.internal.MemoryRecords;

/**
 * Handles Produce. It validates all of a request's batches before it submits any, so that a request that is too
 * expensive for the event loop can be restarted on the worker thread.
 */
public record ProduceHandler(Broker broker) implements ApiHandler<ProduceRequestData> {
    private static final short FIRST_VERSION_WITH_ZSTD = 7;
    private static final short FIRST_VERSION_THAT_JOINS_TRANSACTIONS = 12;
    private static final short FIRST_VERSION_WITH_TOPIC_IDS = 13;

    @Override
    public ApiKeys key() {
        return ApiKeys.PRODUCE;
    }

    @Override
    public CompletableFuture<ProduceResponseData> handle(Request<ProduceRequestData> request) {
        var answer = new ProduceResponseCollector(request);
        var appendsByShard = new IdentityHashMap<BatchAppender, List<AppendCommand>>(2);
        long bytes = 0;
        ValidationBudget budget = request.onWorker() ? ValidationBudget.forWorker() : ValidationBudget.forEventLoop();
        String transactionalId = request.body().transactionalId();
        TransactionalId txnId = transactionalId == null
                ? null
                : new TransactionalId(transactionalId, request.version() >= FIRST_VERSION_THAT_JOINS_TRANSACTIONS);
        try {
            for (TopicProduceData topic : request.body().topicData()) {
                TopicProduceResponse topicResponse = answer.addTopic(topic);
                for (PartitionProduceData data : topic.partitionData()) {
                    PartitionProduceResponse response = new PartitionProduceResponse().setIndex(data.index());
                    topicResponse.partitionResponses().add(response);
                    ProduceResponseCollector.Part part = answer.expect(response);
                    bytes += data.records() == null ? 0 : data.records().sizeInBytes();
                    try {
                        PartitionRouter.Led led = broker.router().led(partitionOf(request, topic, data.index()));
                        part.setPartition(led.partition());
                        BatchAppender appender = led.broker().appender();
                        AppendCommand append =
                                appender.prepare(led.partition(), batchOf(request, data), txnId, budget, part);
                        appendsByShard
                                .computeIfAbsent(appender, first -> new ArrayList<>())
                                .add(append);
                    } catch (ApiException refusal) {
                        part.failed(refusal);
                    }
                }
            }
        } catch (RuntimeException e) {
            appendsByShard.values().forEach(appends -> appends.forEach(AppendCommand::discard));
            if (e instanceof ValidationBudget.NeedsWorkerException) {
                return request.retryOnWorker();
            }
            throw e;
        }
        appendsByShard.forEach((appender, appends) -> submit(request, appender, appends));
        return answer.whenComplete(QuotaThrottle.charge(broker.access().quotas(), Quotas.PRODUCE, request, bytes));
    }

    private static void submit(Request<ProduceRequestData> request, BatchAppender shard, List<AppendCommand> appends) {
        if (request.body().acks() >= 0) {
            appends.forEach(AppendCommand::acknowledgeAtLeader);
        }
        CompletableFuture<?> queued = shard.submit(appends);
        if (!queued.isDone()) {
            request.pauseConnectionUntil(queued);
        }
    }

    private Partition partitionOf(Request<ProduceRequestData> request, TopicProduceData topic, int index) {
        Partition partition = request.version() >= FIRST_VERSION_WITH_TOPIC_IDS
                ? broker.topics().partition(topic.topicId(), index)
                : broker.topics().partition(topic.name(), index);
        if (Math.abs(request.body().acks()) > 1) {
            throw new InvalidRequiredAcksException("acks must be 0, 1 or -1 (all).");
        }
        return partition;
    }

    private static ByteBuffer batchOf(Request<ProduceRequestData> request, PartitionProduceData data) {
        ByteBuffer batch = data.records() instanceof MemoryRecords records
                ? records.buffer().slice()
                : ByteBuffer.allocate(0);
        if (request.version() < FIRST_VERSION_WITH_ZSTD
                && batch.limit() >= Batch.HEADER_BYTES
                && Batch.magic(batch, 0) == Batch.MAGIC
                && Batch.codec(batch, 0) == CompressionType.ZSTD) {
            throw new UnsupportedCompressionTypeException("zstd needs Produce version 7 or later.");
        }
        return batch;
    }
}
