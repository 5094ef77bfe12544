package io.tarry.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.store.file.DamagedFileException;
import java.nio.ByteBuffer;
import java.time.Duration;

/** Sends batches to a broker that is replaced now and then, since a start costs more than many batches. */
final class SharedBroker {
    private static final int BATCHES_PER_BROKER = 200;

    private SimulatedBroker broker = new SimulatedBroker();
    private int accepted;

    /** Whatever is accepted must be released and read back without a failure. */
    boolean produce(ByteBuffer batch) throws DamagedFileException {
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
            broker = new SimulatedBroker();
        }
        return true;
    }
}
