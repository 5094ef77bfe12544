package io.tarry.broker.simulation;

import static java.time.Duration.ofSeconds;

import io.tarry.broker.fetch.FetchResult;
import io.tarry.broker.testing.Fetched;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/**
 * Simulates fetches whose responses take long to send. Their bytes must not change, whatever happens to the log
 * meanwhile.
 */
final class SlowConsumers implements Part {
    private record Sending(FetchResult result, List<ByteBuffer> copies) {}

    private final Simulation simulation;
    private final Deque<Sending> sending = new ArrayDeque<>();
    private boolean stopping;

    SlowConsumers(Simulation simulation) {
        this.simulation = simulation;
    }

    @Override
    public void offer(Actions actions) {
        actions.sometimes(4, () -> simulation.model.anyPartition().ifPresent(this::fetch));
        actions.always(2, this::finishOldest);
    }

    @Override
    public void stopping() {
        stopping = true;
        heal();
    }

    @Override
    public void recovered() {
        stopping = false;
    }

    @Override
    public void heal() {
        while (!sending.isEmpty()) {
            finishOldest();
        }
    }

    private void fetch(ModelPartition partition) {
        long offset = simulation.random.nextLong(partition.endOffset() + 1);
        simulation.note("fetch " + partition + " from " + offset);
        simulation.onAnswer(
                simulation.broker.hold(partition.topic.name, partition.index, offset, ofSeconds(1)),
                (result, error) -> {
                    if (error != null) {
                        Violation.check(stopping, "A fetch failed with %s", error);
                    } else if (stopping) {
                        result.lease().close();
                    } else {
                        sending.add(new Sending(result, Fetched.copy(result).batches()));
                    }
                });
    }

    private void finishOldest() {
        Sending oldest = sending.poll();
        if (oldest != null) {
            Violation.check(
                    Fetched.take(oldest.result()).batches().equals(oldest.copies()),
                    "An answer changed while it was being sent");
        }
    }
}
