package io.tarry.it.differential.scenarios;

import static org.awaitility.Awaitility.await;

import io.tarry.it.differential.Script;
import io.tarry.it.harness.Requests;
import io.tarry.it.harness.TestTopic;
import io.tarry.it.harness.WireBatch;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.message.AddOffsetsToTxnRequestData;
import org.apache.kafka.common.message.AddPartitionsToTxnRequestData;
import org.apache.kafka.common.message.AddPartitionsToTxnRequestData.AddPartitionsToTxnTopic;
import org.apache.kafka.common.message.DescribeTransactionsRequestData;
import org.apache.kafka.common.message.DescribeTransactionsResponseData;
import org.apache.kafka.common.message.EndTxnRequestData;
import org.apache.kafka.common.message.EndTxnResponseData;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.FindCoordinatorResponseData;
import org.apache.kafka.common.message.InitProducerIdRequestData;
import org.apache.kafka.common.message.InitProducerIdResponseData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.message.TxnOffsetCommitRequestData;
import org.apache.kafka.common.message.TxnOffsetCommitRequestData.TxnOffsetCommitRequestPartition;
import org.apache.kafka.common.message.TxnOffsetCommitRequestData.TxnOffsetCommitRequestTopic;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;

/**
 * A transactional producer's requests, in the protocol that the round's version of EndTxn implies. Kafka ends a
 * transaction in steps, so this waits out its retriable errors and its states in between.
 */
final class TransactionalProducer {
    private static final int TRANSACTIONAL_FLAG = 0x10;
    private static final int TIMEOUT_MS = 600_000;

    private final Script script;
    private final String id;
    private final Map<TopicPartition, Integer> nextSequences = new HashMap<>();
    private long producerId = -1;
    private short epoch = -1;

    TransactionalProducer(Script script, String id) {
        this.script = script;
        this.id = id;
        var find = new FindCoordinatorRequestData().setKey(id).setKeyType((byte) 1);
        await("a coordinator")
                .until(() -> script.wire()
                                .call(find, 3, FindCoordinatorResponseData.class)
                                .errorCode()
                        == 0);
    }

    /** Returns another producer with the same id, epoch and sequence numbers. */
    TransactionalProducer copy() {
        var copy = new TransactionalProducer(script, id);
        copy.producerId = producerId;
        copy.epoch = epoch;
        copy.nextSequences.putAll(nextSequences);
        return copy;
    }

    TransactionalProducer withWrongProducerId() {
        TransactionalProducer copy = copy();
        copy.producerId += 1_000_000;
        return copy;
    }

    boolean speaksSecondVersion() {
        return script.version(ApiKeys.END_TXN) >= 5;
    }

    long producerId() {
        return producerId;
    }

    InitProducerIdRequestData initRequest() {
        return new InitProducerIdRequestData().setTransactionalId(id).setTransactionTimeoutMs(TIMEOUT_MS);
    }

    void init(String label) {
        init(label, initRequest());
    }

    /** Asks for a new epoch in place of its own. */
    void renew(String label) {
        init(label, initRequest().setProducerId(producerId).setProducerEpoch(epoch));
    }

    private void init(String label, InitProducerIdRequestData request) {
        var answer = script.askUntil(label, request, InitProducerIdResponseData.class, it -> isFinal(it.errorCode()));
        adopt(answer.producerId(), answer.producerEpoch());
    }

    /** Adds the partition first, where the protocol calls for that. */
    void write(String label, TestTopic topic, int partition) {
        if (!speaksSecondVersion()) {
            add(label, topic, partition);
        }
        produce(label, topic, partition);
    }

    void add(String label, TestTopic topic, Integer... partitions) {
        var request = new AddPartitionsToTxnRequestData()
                .setV3AndBelowTransactionalId(id)
                .setV3AndBelowProducerId(producerId)
                .setV3AndBelowProducerEpoch(epoch);
        request.v3AndBelowTopics()
                .add(new AddPartitionsToTxnTopic().setName(topic.name()).setPartitions(List.of(partitions)));
        script.ask(label, request);
    }

    void produce(String label, TestTopic topic, int partition) {
        int sequence = nextSequences.getOrDefault(topic.partition(partition), 0);
        if (produce(label, topic, partition, batch(sequence).withAttributes(TRANSACTIONAL_FLAG), id) == 0) {
            nextSequences.put(topic.partition(partition), sequence + 1);
        }
    }

    void produceWithoutItsId(String label, TestTopic topic) {
        produce(label, topic, 0, batch(0).withAttributes(TRANSACTIONAL_FLAG), null);
    }

    void produceOutsideTheTransaction(String label, TestTopic topic) {
        produce(label, topic, 0, batch(nextSequences.get(topic.partition(0))), null);
    }

    private WireBatch batch(int sequence) {
        return WireBatch.of(WireBatch.recordAt(script.nowMs(), "v" + sequence)).from(producerId, epoch, sequence);
    }

    private short produce(String label, TestTopic topic, int partition, WireBatch batch, String transactionalId) {
        int version = 7 + script.version(ApiKeys.END_TXN);
        ProduceRequestData request = Requests.produce(topic, partition, batch).setTransactionalId(transactionalId);
        return script.askIn(version, label, request, ProduceResponseData.class)
                .responses()
                .iterator()
                .next()
                .partitionResponses()
                .get(0)
                .errorCode();
    }

    void addOffsets(String label, String group) {
        script.ask(
                label,
                new AddOffsetsToTxnRequestData()
                        .setTransactionalId(id)
                        .setProducerId(producerId)
                        .setProducerEpoch(epoch)
                        .setGroupId(group));
    }

    TxnOffsetCommitRequestData offsets(String group, TestTopic topic, long offset, Integer... partitions) {
        return new TxnOffsetCommitRequestData()
                .setTransactionalId(id)
                .setProducerId(producerId)
                .setProducerEpoch(epoch)
                .setGroupId(group)
                .setTopics(List.of(new TxnOffsetCommitRequestTopic()
                        .setName(topic.name())
                        .setTopicId(topic.id())
                        .setPartitions(Stream.of(partitions)
                                .map(index -> new TxnOffsetCommitRequestPartition()
                                        .setPartitionIndex(index)
                                        .setCommittedOffset(offset))
                                .toList())));
    }

    void commit(String label) {
        end(label, true);
    }

    void abort(String label) {
        end(label, false);
    }

    private void end(String label, boolean commit) {
        var request = new EndTxnRequestData()
                .setTransactionalId(id)
                .setProducerId(producerId)
                .setProducerEpoch(epoch)
                .setCommitted(commit);
        var answer = script.askUntil(label, request, EndTxnResponseData.class, it -> isFinal(it.errorCode()));
        adopt(answer.producerId(), answer.producerEpoch());
        script.callUntil(
                description(),
                DescribeTransactionsResponseData.class,
                it -> !it.transactionStates().get(0).transactionState().startsWith("Prepare"));
    }

    DescribeTransactionsRequestData description() {
        return new DescribeTransactionsRequestData().setTransactionalIds(List.of(id));
    }

    private void adopt(long newProducerId, short newEpoch) {
        if (newProducerId >= 0 && newEpoch != epoch) {
            producerId = newProducerId;
            epoch = newEpoch;
            nextSequences.clear();
        }
    }

    private static boolean isFinal(short errorCode) {
        return !(Errors.forCode(errorCode).exception() instanceof RetriableException);
    }
}
