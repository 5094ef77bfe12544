package io.tarry.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.store.file.DamagedFileException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Map;
import org.apache.kafka.common.utils.Utils;

/**
 * Sends fuzzed batches to one broker, which is replaced only occasionally because a start costs more than many batches.
 */
final class SharedBroker {
    private static final int BATCHES_PER_BROKER = 200;

    private SimulatedBroker broker = start();
    private int accepted;

    private static SimulatedBroker start() {
        var started = new SimulatedBroker();
        started.createTopic(
                "compacted", Map.of("cleanup.policy", "compact", "segment.ms", "1", "min.cleanable.dirty.ratio", "0"));
        started.createTopic("recoded", Map.of("compression.type", "lz4", "message.timestamp.type", "LogAppendTime"));
        return started;
    }

    /**
     * Sends a batch, and returns whether it was accepted. An accepted batch must be released, compacted and read back
     * without a failure.
     */
    boolean produce(ByteBuffer batch) throws DamagedFileException {
        broker.produce("compacted", ByteBuffer.wrap(Utils.toArray(batch)));
        broker.produce("recoded", ByteBuffer.wrap(Utils.toArray(batch)));
        if (!broker.produce(batch)) {
            return false;
        }
        broker.machine.advance(Duration.ofSeconds(1));
        assertThat(broker.hasFailed()).as("the broker has stopped").isFalse();
        if (++accepted % BATCHES_PER_BROKER == 0) {
            broker.machine.advance(Duration.ofDays(2));
            broker.records();
            assertThat(broker.hasFailed()).as("the broker has stopped").isFalse();
            broker.close();
            broker = start();
        }
        return true;
    }
}
