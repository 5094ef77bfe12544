package io.tarry.protocol.api.records;

import io.tarry.broker.produce.AppendCommand;
import io.tarry.broker.produce.RecordsRefusedException;
import io.tarry.broker.topic.Partition;
import io.tarry.protocol.api.support.TransactionErrors;
import io.tarry.protocol.handler.Request;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceRequestData.TopicProduceData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.message.ProduceResponseData.BatchIndexAndErrorMessage;
import org.apache.kafka.common.message.ProduceResponseData.PartitionProduceResponse;
import org.apache.kafka.common.message.ProduceResponseData.TopicProduceResponse;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;

/** Collects the outcomes of a Produce request's partitions, which arrive on the writer thread. */
final class ProduceResponseCollector {
    private static final String JAVA_CLIENT = "apache-kafka-java";

    private final Request<ProduceRequestData> request;
    private final ProduceResponseData response = new ProduceResponseData();
    private final CompletableFuture<ProduceResponseData> future = new CompletableFuture<>();

    /** The number of partitions without an outcome, plus one until {@link #whenComplete} is called. */
    private final AtomicInteger open = new AtomicInteger(1);

    private boolean anyFailed;

    ProduceResponseCollector(Request<ProduceRequestData> request) {
        this.request = request;
    }

    TopicProduceResponse addTopic(TopicProduceData topic) {
        var topicResponse = new TopicProduceResponse().setName(topic.name()).setTopicId(topic.topicId());
        response.responses().add(topicResponse);
        return topicResponse;
    }

    Part expect(PartitionProduceResponse partitionResponse) {
        open.incrementAndGet();
        return new Part(partitionResponse);
    }

    CompletableFuture<ProduceResponseData> whenComplete(int throttleMs) {
        response.setThrottleTimeMs(throttleMs);
        countDown();
        return future;
    }

    private void countDown() {
        if (open.decrementAndGet() > 0) {
            return;
        }
        if (request.body().acks() == 0) {
            // With acks=0, closing the connection is the only way to report an error.
            if (anyFailed) {
                request.closeConnection();
            }
            request.skipResponse();
        }
        future.complete(response);
    }

    /**
     * The base offset to report for a batch with delayed records, which have no offset yet. Given -1, the Java client
     * reports -1 for every record. Other clients add each record's index to the base offset, so they get a base that
     * keeps the sum negative.
     */
    private long delayedOffset() {
        return request.clientSoftwareName().equals(JAVA_CLIENT) ? -1 : Integer.MIN_VALUE;
    }

    /** One partition's outcome. */
    final class Part implements AppendCommand.Listener {
        private final PartitionProduceResponse outcome;

        private Part(PartitionProduceResponse outcome) {
            this.outcome = outcome;
        }

        void setPartition(Partition partition) {
            outcome.setLogStartOffset(partition.startOffset());
        }

        @Override
        public void stored(long baseOffset, long logAppendTimeMs) {
            outcome.setBaseOffset(baseOffset == AppendCommand.DELAYED ? delayedOffset() : baseOffset)
                    .setLogAppendTimeMs(logAppendTimeMs);
            countDown();
        }

        @Override
        public void failed(ApiException failure) {
            Errors error = TransactionErrors.known(Errors.forException(failure), ApiKeys.PRODUCE, request.version());
            if (failure instanceof RecordsRefusedException refused) {
                error = refused.error();
                for (RecordsRefusedException.RecordError recordError : refused.recordErrors()) {
                    outcome.recordErrors()
                            .add(new BatchIndexAndErrorMessage()
                                    .setBatchIndex(recordError.index())
                                    .setBatchIndexErrorMessage(recordError.message()));
                }
            }
            outcome.setErrorCode(error.code())
                    .setErrorMessage(failure.getMessage())
                    .setBaseOffset(-1);
            anyFailed = true;
            countDown();
        }
    }
}
