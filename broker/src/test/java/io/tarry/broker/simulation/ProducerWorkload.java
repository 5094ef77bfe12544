package io.tarry.broker.simulation;

import static io.tarry.store.testing.Message.message;
import static io.tarry.store.testing.TestBatch.batch;

import io.tarry.store.testing.Message;
import io.tarry.store.testing.TestBatch;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.random.RandomGenerator;
import org.apache.kafka.common.errors.NotEnoughReplicasException;
import org.apache.kafka.common.errors.OutOfOrderSequenceException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.record.internal.CompressionType;

/** Sends batches that mix immediate and delayed records, and as idempotent producers do, sends some of them again. */
final class ProducerWorkload implements Part {
    /** As many batches as the broker remembers, so that any of a producer's batches can be retried at any time. */
    private static final int BATCHES_PER_PRODUCER = 5;

    private final Simulation simulation;
    private final RandomGenerator random;
    private final CompressionType codec;
    private final List<SentBatch> idempotent = new ArrayList<>();
    private final Set<Long> producerIds = new HashSet<>();
    private final Deque<Long> unusedIds = new ArrayDeque<>();
    private int nextRecordId;
    private int nextArrival;
    private int unanswered;

    ProducerWorkload(Simulation simulation) {
        this.simulation = simulation;
        this.random = simulation.random;
        this.codec = simulation.oneIn(4) ? simulation.oneOf(List.of(CompressionType.values())) : CompressionType.NONE;
    }

    @Override
    public void offer(Actions actions) {
        actions.always(40, () -> simulation.model.anyPartition().ifPresent(this::sendPlain));
        actions.sometimes(20, this::sendIdempotent);
        actions.sometimes(10, this::sendAgain);
    }

    @Override
    public void recovered() {
        unanswered = 0;
    }

    @Override
    public void caughtUp(long wallMs) {
        Violation.check(unanswered == 0, "%d produce requests have no answer", unanswered);
    }

    private void sendPlain(ModelPartition partition) {
        send(new SentBatch(partition, newBatch(/* withInstants= */ true), simulation.broker.nowMs()));
    }

    /** Sends the latest producer's next batch, or starts another producer. */
    private void sendIdempotent() {
        SentBatch last = idempotent.isEmpty() ? null : idempotent.get(idempotent.size() - 1);
        // No absolute due times: whether such a record becomes a timer would depend on which attempt is stored.
        TestBatch content = newBatch(/* withInstants= */ false);
        if (last != null && idempotent.size() % BATCHES_PER_PRODUCER != 0) {
            TestBatch before = last.content;
            sendFirstTime(
                    last.partition,
                    content.from(
                            before.producerId(),
                            0,
                            before.sequence() + before.messages().size()));
        } else if (unusedIds.isEmpty()) {
            askForProducerId();
        } else {
            simulation
                    .model
                    .anyPartition()
                    .ifPresent(partition -> sendFirstTime(partition, content.from(unusedIds.remove(), 0, 0)));
        }
    }

    private void sendFirstTime(ModelPartition partition, TestBatch content) {
        var batch = new SentBatch(partition, content, simulation.broker.nowMs());
        idempotent.add(batch);
        send(batch);
    }

    private void askForProducerId() {
        simulation.onAnswer(simulation.broker.broker().producerIds().allocate(), (id, error) -> {
            if (WriteOutcome.of(error) == WriteOutcome.DONE) {
                Violation.check(producerIds.add(id), "The producer id %d was given twice", id);
                unusedIds.add(id);
            }
        });
    }

    private void sendAgain() {
        if (!idempotent.isEmpty()) {
            send(idempotent.get(idempotent.size() - (int) simulation.anyMagnitudeUpTo(idempotent.size())));
        }
    }

    private void send(SentBatch batch) {
        ModelPartition partition = batch.partition;
        if (simulation.model.topic(partition.topic.name) != partition.topic) {
            return;
        }
        simulation.note("send " + batch);
        // A duplicate writes nothing, so its acknowledgement does not imply that earlier frames are flushed.
        boolean flushes = batch.isAbsent()
                && partition.topic.shape().flushes()
                && !simulation.model.mayChange(partition.topic.name);
        var attempt = new SentBatch.Attempt(nextArrival++, simulation.broker.nowMs(), simulation.tickCounter.tick());
        batch.sent(attempt);
        unanswered++;
        simulation.onAnswer(
                simulation.broker.send(partition.topic.name, partition.index, batch.content.encode()), (ack, error) -> {
                    unanswered--;
                    WriteOutcome outcome = WriteOutcome.of(
                            error,
                            UnknownTopicOrPartitionException.class,
                            OutOfOrderSequenceException.class,
                            NotEnoughReplicasException.class);
                    if (outcome == WriteOutcome.DONE) {
                        batch.acknowledged(ack.baseOffset(), simulation.tickCounter.tick());
                        if (flushes) {
                            simulation.tell(Part::flushed);
                        }
                    } else if (outcome == WriteOutcome.REFUSED) {
                        batch.refused(attempt, error);
                    }
                });
    }

    private TestBatch newBatch(boolean withInstants) {
        var messages = new ArrayList<Message>();
        int kinds = simulation.oneOf(List.of(1, 4, 4));
        for (long left = simulation.anyMagnitudeUpTo(6); left > 0; left--) {
            String id = Integer.toString(nextRecordId++);
            Message message = message(
                            simulation.oneIn(10) ? null : id + "x".repeat((int) simulation.anyMagnitudeUpTo(800)))
                    .withKey("k" + random.nextInt(6))
                    .withTimestamp(random.nextInt(1_000_000))
                    .withHeader(SentRecord.ID, id);
            // Due times are whole seconds, so that many records tie. Some are already in the past.
            long instantMs = (simulation.broker.nowMs() / 1_000 + random.nextInt(-2, 8)) * 1_000;
            messages.add(
                    switch (random.nextInt(kinds)) {
                        case 1 -> message.withHeader("x-delay", "" + simulation.anyMagnitudeUpTo(3_600_000));
                        case 2 -> withInstants ? message.withHeader("x-deliver-at", "" + instantMs) : message;
                        case 3 -> message.withHeader("x-delay-level", "1");
                        default -> message;
                    });
        }
        return batch(messages).compressed(simulation.oneIn(3) ? codec : CompressionType.NONE);
    }
}
