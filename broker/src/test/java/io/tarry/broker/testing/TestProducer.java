package io.tarry.broker.testing;

import io.tarry.broker.txn.ProducerIdentity;
import io.tarry.broker.txn.TransactionCoordinator;
import io.tarry.broker.txn.TransactionalId;
import io.tarry.broker.txn.TransactionalSender;
import io.tarry.store.testing.Message;
import io.tarry.store.testing.TestBatch;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;

/** A transactional producer of a {@link TestBroker}. It keeps its own epoch and sequence numbers, and never retries. */
public final class TestProducer {
    public static final Duration TIMEOUT = Duration.ofMinutes(10);

    public enum Protocol {
        ORIGINAL,
        SECOND_VERSION
    }

    private final TestBroker broker;
    private final TransactionalId transactor;
    private final Map<TopicPartition, Integer> nextSequences = new HashMap<>();
    private ProducerIdentity identity = ProducerIdentity.NONE;

    private TestProducer(TestBroker broker, TransactionalId transactor) {
        this.broker = broker;
        this.transactor = transactor;
    }

    public static TestProducer init(TestBroker broker, String id) {
        return init(broker, id, Protocol.SECOND_VERSION);
    }

    public static TestProducer init(TestBroker broker, String id, Protocol protocol) {
        return new TestProducer(broker, new TransactionalId(id, protocol == Protocol.SECOND_VERSION)).renew();
    }

    /** Initializes the transactional id, or asks for a new epoch if this producer already owns it. */
    public TestProducer renew() {
        adopt(broker.await(transactions().initProducer(transactor.id(), (int) TIMEOUT.toMillis(), identity)));
        return this;
    }

    /** Copies the producer's current state, to simulate requests that arrive late or twice. */
    public TestProducer copy() {
        var copy = new TestProducer(broker, transactor);
        copy.identity = identity;
        copy.nextSequences.putAll(nextSequences);
        return copy;
    }

    public ProducerIdentity identity() {
        return identity;
    }

    public TransactionalSender claim() {
        return transactor.sentBy(identity.id(), identity.epoch());
    }

    /** Sends each value in a batch of its own. */
    public TestProducer write(String topic, String... values) {
        Stream.of(values).forEach(value -> write(topic, 0, Message.message(value)));
        return this;
    }

    /** Sends one batch, and first adds its partition where the protocol calls for that. */
    public TestProducer write(String topic, int partition, Message... messages) {
        if (!transactor.transactionV2()) {
            broker.await(transactions().addPartitions(claim(), List.of(broker.partition(topic, partition))));
        }
        broker.await(send(topic, partition, messages));
        return this;
    }

    /** Only submits the batch. Its sequence numbers count as used once it is acknowledged. */
    public CompletableFuture<TestBroker.Ack> send(String topic, int partition, Message... messages) {
        var key = new TopicPartition(topic, partition);
        int sequence = nextSequences.getOrDefault(key, 0);
        ByteBuffer batch = TestBatch.batch(messages)
                .from(identity.id(), identity.epoch(), sequence)
                .encodeTransactional();
        return broker.send(topic, partition, batch, transactor).thenApply(ack -> {
            nextSequences.put(key, sequence + messages.length);
            return ack;
        });
    }

    public TestProducer commit() {
        broker.await(end(/* commit= */ true));
        return this;
    }

    public TestProducer abort() {
        broker.await(end(/* commit= */ false));
        return this;
    }

    /** Only submits the request. */
    public CompletableFuture<?> end(boolean commit) {
        return transactions().end(claim(), commit).thenAccept(this::adopt);
    }

    private void adopt(ProducerIdentity next) {
        if (!next.equals(identity)) {
            identity = next;
            nextSequences.clear();
        }
    }

    private TransactionCoordinator transactions() {
        return broker.broker().transactions();
    }
}
