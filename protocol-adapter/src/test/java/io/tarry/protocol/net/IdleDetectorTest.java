package io.tarry.protocol.net;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.protocol.net.IdleDetector.Status;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class IdleDetectorTest {
    @ParameterizedTest
    @CsvSource({"0, false, IDLE", "1, false, HEALTHY", "1, true, STALLED", "30000, true, HEALTHY"})
    void trickleKeepsAConnectionOpenOnlyIfItHoldsNoSharedMemory(int bytesPerCheck, boolean holds, Status expected) {
        var detector = new IdleDetector(600_000, 30_000);

        Status status = Status.HEALTHY;
        for (long ms = 0; ms < 700_000 && status == Status.HEALTHY; ms += detector.periodMs()) {
            detector.moved(bytesPerCheck);
            status = detector.check(holds);
        }

        assertThat(status).isEqualTo(expected);
    }
}
